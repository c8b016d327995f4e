// RUN: tile-opt %s --split-input-file --verify-diagnostics

cuda_tile.testing$func @f(%a: tile<f16>) {
  // expected-error @below {{can flush f32 to zero, but not f16}}
  addf %a, %a flush_to_zero : tile<f16>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{takes nearest_even, zero, negative_inf or positive_inf as its rounding_mode, not approx}}
  mulf %a, %a rounding<approx> : tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<f64>) {
  // expected-error @below {{has rounding<full> for f32, but not for f64}}
  divf %a, %a rounding<full> : tile<f64>
}

// -----

cuda_tile.testing$func @f(%a: tile<bf16>) {
  // expected-error @below {{has rounding<approx> for f32, but not for bf16}}
  tanh %a rounding<approx> : tile<bf16>
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{rounds an unsigned quotient to zero or positive_inf, not negative_inf}}
  divi %a, %a unsigned rounding<negative_inf> : tile<i32>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>, %b: tile<i64>) {
  // expected-error @below {{takes an exponent of at most 32 bits}}
  fpowi %a, %b : tile<f32>, tile<i64>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{needs one shape for !cuda_tile.tile<4xi32> and !cuda_tile.tile<2xi1>}}
  cmpi equal %a, %a, signed : tile<4xi32> -> tile<2xi1>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi1>, %b: tile<2xf4E2M1FN>) {
  // expected-error @below {{cannot pick elements of f4E2M1FN}}
  select %a, %b, %b : tile<2xi1>, tile<2xf4E2M1FN>
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{takes i32 to a type that is wider, unlike i16}}
  exti %a signed : tile<i32> -> tile<i16>
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{takes i32 to a type that is narrower, unlike i32}}
  trunci %a : tile<i32> -> tile<i32>
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{takes i32 to a type that is equally wide, unlike f16}}
  bitcast %a : tile<i32> -> tile<f16>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{converts f32 to itself}}
  ftof %a : tile<f32> -> tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{rounds f32 to f8E5M2 by nearest_even, not zero}}
  ftof %a rounding<zero> : tile<f32> -> tile<f8E5M2>
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{cannot give f8E8M0FNU; convert to f32 first}}
  itof %a signed : tile<i32> -> tile<f8E8M0FNU>
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{rounds to nearest_even, not zero}}
  itof %a signed rounding<zero> : tile<i32> -> tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x4xf32>) {
  // expected-error @below {{adds MxK times KxN to MxN, after at most one batch axis, but has [2, 4], [2, 4] and [2, 4]}}
  mmaf %a, %a, %a : tile<2x4xf32>, tile<2x4xf32>, tile<2x4xf32>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x2xf16>, %b: tile<2x2xf32>) {
  // expected-error @below {{needs one element type for !cuda_tile.tile<2x2xf16> and !cuda_tile.tile<2x2xf32>}}
  mmaf %a, %b, %b : tile<2x2xf16>, tile<2x2xf32>, tile<2x2xf32>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x2xbf16>, %b: tile<2x2xf16>) {
  // expected-error @below {{adds products of bf16 in f32, not f16}}
  mmaf %a, %a, %b : tile<2x2xbf16>, tile<2x2xbf16>, tile<2x2xf16>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x2xf8E5M2>, %b: tile<2x2xf32>, %c: tile<2x2xf8E4M3FN>) {
  // expected-error @below {{cannot scale f8E5M2 by f8E4M3FN}}
  mmaf_scaled %a, %a, %b, %c, %c
      : tile<2x2xf8E5M2>, tile<2x2xf8E5M2>, tile<2x2xf32>, tile<2x2xf8E4M3FN>, tile<2x2xf8E4M3FN>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x2xf8E5M2>, %b: tile<2x2xf32>, %c: tile<2x2xf8E8M0FNU>) {
  // expected-error @below {{needs one f8E8M0FNU for each 32 elements of f8E5M2, not 2 for 2}}
  mmaf_scaled %a, %a, %b, %c, %c
      : tile<2x2xf8E5M2>, tile<2x2xf8E5M2>, tile<2x2xf32>, tile<2x2xf8E8M0FNU>, tile<2x2xf8E8M0FNU>
}
