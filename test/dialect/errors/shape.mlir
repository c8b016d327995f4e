// RUN: tile-opt %s --split-input-file --verify-diagnostics

cuda_tile.testing$func @f() {
  // expected-error @below {{the number does not fit in 'i8'}}
  constant <i8: 300> : tile<i8>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{'true' is not a number of 'i16'}}
  constant <i16: true> : tile<i16>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{the number is outside the range of fnv8E5M3FNU}}
  constant <fnv8E5M3FNU: -1.0> : tile<fnv8E5M3FNU>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{a constant holds numbers, not pointers}}
  constant <ptr<i8>: 0> : tile<ptr<i8>>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{elements of 'i8' do not make a '!cuda_tile.tile<i16>'}}
  constant <i8: 1> : tile<i16>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{lists of shape [2] do not make a '!cuda_tile.tile<4xi8>'}}
  constant <i8: [1, 2]> : tile<4xi8>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{the items of this list differ in shape}}
  constant <i8: [[1, 2], [3]]> : tile<2x2xi8>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{needs elements whose type is a tile of numbers}}
  "cuda_tile.constant"() <{value = dense<1> : tensor<i8>}> : () -> !cuda_tile.tile<i8>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{holds !cuda_tile.tile<2xi8> but gives !cuda_tile.tile<i8>}}
  "cuda_tile.constant"() <{value = dense<1> : !cuda_tile.tile<2xi8>}> : () -> !cuda_tile.tile<i8>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{gives a 1-D tile, not [2, 2]}}
  iota : tile<2x2xi32>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{cannot count 1024 elements in i8}}
  iota : tile<1024xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{repeats only axes of extent 1, but has [2] and [8]}}
  broadcast %a : tile<2xi8> -> tile<8xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<1xi8>) {
  // expected-error @below {{needs one rank for [1] and [8, 8]}}
  broadcast %a : tile<1xi8> -> tile<8x8xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{cannot make 4 elements from 2}}
  reshape %a : tile<2xi8> -> tile<2x2xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{needs two or more axes}}
  permute %a [0] : tile<2xi8> -> tile<2xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x4xi8>) {
  // expected-error @below {{needs each of 2 axes once, not [1, 1]}}
  permute %a [1, 1] : tile<2x4xi8> -> tile<4x4xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x4xi8>) {
  // expected-error @below {{gives the shape [4, 2], not [2, 4]}}
  permute %a [1, 0] : tile<2x4xi8> -> tile<2x4xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>, %b: tile<i32>) {
  // expected-error @below {{needs a slice that fits in its tile, but has [2] and [4]}}
  extract %a[%b] : tile<2xi8> -> tile<4xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{takes an index for each of 1 axes, not 0}}
  insert %a, %a[] : tile<2xi8>, tile<2xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{finds no axis 1 in [2]}}
  cat %a, %a dim = 1 : tile<2xi8>, tile<2xi8> -> tile<4xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2x2xi16>) {
  // expected-error @below {{works on 1-D tiles}}
  pack %a : tile<2x2xi16> -> tile<8xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{is for elements that are not a byte wide; use bitcast}}
  unpack %a : tile<2xi8> -> tile<2xf8E5M2>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{needs one size in bytes for !cuda_tile.tile<2xi16> and !cuda_tile.tile<2xi8>}}
  unpack %a : tile<2xi8> -> tile<2xi16>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi32>) {
  // expected-error @below {{has 1 operands and 2 results}}
  %r:2 = reduce %a dim=0 identities=[0 : i32] : tile<2xi32> -> tile<i32>, tile<i32>
  (%x: tile<i32>, %y: tile<i32>) { yield %x : tile<i32> }
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi32>) {
  // expected-error @below {{has 1 operands and 0 identities}}
  reduce %a dim=0 identities=[] : tile<2xi32> -> tile<i32>
  (%x: tile<i32>, %y: tile<i32>) { yield %x : tile<i32> }
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi32>) {
  // expected-error @below {{cannot have 0 : i64 as an identity of i32}}
  reduce %a dim=0 identities=[0 : i64] : tile<2xi32> -> tile<i32>
  (%x: tile<i32>, %y: tile<i32>) { yield %x : tile<i32> }
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi32>) {
  // expected-error @below {{needs a body that takes two elements of each operand, not (!cuda_tile.tile<i32>)}}
  reduce %a dim=0 identities=[0 : i32] : tile<2xi32> -> tile<i32>
  (%x: tile<i32>) { yield %x : tile<i32> }
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi32>) {
  // expected-error @below {{needs a body that yields one element of each operand, not ()}}
  reduce %a dim=0 identities=[0 : i32] : tile<2xi32> -> tile<i32>
  (%x: tile<i32>, %y: tile<i32>) { yield }
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi32>) {
  scan %a dim=0 reverse=false identities=[0 : i32] : tile<2xi32> -> tile<2xi32>
  (%x: tile<i32>, %y: tile<i32>) {
    // expected-error @below {{has effects, so it cannot be in the body of a reduce or scan}}
    print_tko "step" -> token
    yield %x : tile<i32>
  }
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{needs a power of two as its divisor, not 12}}
  assume div_by<12>, %a : tile<i32>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{cannot say what divides !cuda_tile.tile<f32>}}
  assume div_by<4>, %a : tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{finds no axis 1 to run along}}
  assume div_by<4, every 2 along 1>, %a : tile<4xi32>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{cannot have runs of 0 on an axis of 4}}
  assume div_by<4, every 0 along 0>, %a : tile<4xi32>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{cannot say which elements of !cuda_tile.tile<4xf32> are equal}}
  assume same_elements<[2]>, %a : tile<4xf32>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xi32>) {
  // expected-error @below {{needs a run's length for each of 1 axes}}
  assume same_elements<[2, 2]>, %a : tile<4xi32>
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{cannot bound !cuda_tile.tile<ptr<i8>>}}
  assume bounded<0, ?>, %a : tile<ptr<i8>>
}

// -----

cuda_tile.testing$func @f(%a: tile<i16>) {
  // expected-error @below {{has the bound 40000, which no signed i16 reaches}}
  assume bounded<?, 40000>, %a : tile<i16>
}

// -----

cuda_tile.testing$func @f(%a: tile<i16>) {
  // expected-error @below {{has the lower bound 3 above the upper bound 2}}
  assume bounded<3, 2>, %a : tile<i16>
}
