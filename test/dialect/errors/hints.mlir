// RUN: tile-opt %s -Wunsupported-hints --split-input-file --verify-diagnostics
// RUN: grep -v "// expected" %s > %t
// RUN: not tile-opt %t -Werr-hints --split-input-file
// RUN: tile-opt %t --split-input-file -o %t.out 2>&1 | count 0

// expected-warning @below {{there are hints for sm_5, which is no known architecture}}
cuda_tile.entry @k() optimization_hints=<sm_5 = {occupancy = 1}> {}

// -----

// expected-warning @below {{the hint latency for default means nothing to cuda_tile.entry}}
cuda_tile.entry @k() optimization_hints=<default = {latency = 1}> {}

// -----

// expected-warning @below {{the hint occupancy for sm_90 is an integer from 1 to 32}}
cuda_tile.entry @k() optimization_hints=<sm_90 = {occupancy = 0}> {}

// -----

// expected-warning @below {{the hint num_worker_warps_per_cta for sm_90 is a power of two}}
cuda_tile.entry @k() optimization_hints=<sm_90 = {num_worker_warps_per_cta = 6}> {}

// -----

// expected-warning @below {{the hint num_cta_in_cga for sm_80 is an integer from 1 to 1}}
cuda_tile.entry @k() optimization_hints=<sm_80 = {num_cta_in_cga = 2}> {}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %b: tile<i32>) {
  // expected-warning @below {{the hint allow_tma for default is true or false}}
  load_view_tko weak %a[%b] optimization_hints = <default = {allow_tma = 1}>
      : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> tile<4xf32>, token
}
