// RUN: tile-opt %s --convert-to-tile-gpu | tile-opt | FileCheck %s

cuda_tile.module @kernels {
  // A transpose and a reshape after it are one map between index bits.
  // CHECK-LABEL: @shapes
  // CHECK: %[[IOTA:.*]] = tile_gpu.iota : tile<32xi32>
  // CHECK: tile_gpu.rearrange %[[IOTA]] [8, 16, 1, 2, 4] : {{.*}} -> !cuda_tile.tile<2x16xi32>
  // CHECK-NOT: tile_gpu.rearrange
  entry @shapes() {
    %line = iota : tile<32xi32>
    %matrix = reshape %line : tile<32xi32> -> tile<4x8xi32>
    %turned = permute %matrix [1, 0] : tile<4x8xi32> -> tile<8x4xi32>
    %flat = reshape %turned : tile<8x4xi32> -> tile<2x16xi32>
    %done = print_tko "%d", %flat : tile<2x16xi32> -> token
    return
  }

  // CHECK-LABEL: @slices
  // CHECK: tile_gpu.rearrange %{{.*}} [1, 2] {start = 12 : i64}
  // CHECK: tile_gpu.rearrange %{{.*}} [1, 2] shift %
  entry @slices(%which: tile<i32>) {
    %line = iota : tile<16xi32>
    %three = constant <i32: 3> : tile<i32>
    %last = extract %line[%three] : tile<16xi32> -> tile<4xi32>
    %some = extract %line[%which] : tile<16xi32> -> tile<4xi32>
    %done = print_tko "%d %d", %last, %some : tile<4xi32>, tile<4xi32> -> token
    return
  }

  // CHECK-LABEL: @elementwise
  // CHECK: tile_gpu.map "addf"(%arg0, %arg0) {flush_to_zero, rounding_mode = #cuda_tile.rounding<zero>}
  entry @elementwise(%x: tile<f32>) {
    %sum = addf %x, %x rounding<zero> flush_to_zero : tile<f32>
    %done = print_tko "%f", %sum : tile<f32> -> token
    return
  }

  // A view has a mask for each axis that is not promised to be in bounds.
  // CHECK-LABEL: @view
  // CHECK-NOT: make_tensor_view
  // CHECK: constant <f32: 0xFF800000>
  // CHECK: tile_gpu.load %{{[^ ]*}} or %{{[^ ]*}} after %{{[^ ]*}} if(%{{[^,]*}}) :
  entry @view(%base: tile<ptr<f32>>, %n: tile<i32>) {
    %all = make_tensor_view %base, shape = [%n, %n], strides = [%n, 1] : tile<i32> -> tensor_view<?x?xf32, strides=[?,1]>
    %tiles = make_partition_view %all : partition_view<tile=(2x4), padding_value = neg_inf, tensor_view<?x?xf32, strides=[?,1]>>
    %tile, %loaded = load_view_tko weak %tiles[%n, %n] inbounds = [true, false] : partition_view<tile=(2x4), padding_value = neg_inf, tensor_view<?x?xf32, strides=[?,1]>>, tile<i32> -> tile<2x4xf32>, token
    %done = print_tko "%f", %tile : tile<2x4xf32> -> token
    return
  }
}
