// RUN: tile-opt %s --split-input-file --verify-diagnostics

cuda_tile.testing$func @f(%a: token) {
  // expected-error @below {{joins two or more tokens}}
  join_tokens %a : token
}

// -----

// expected-error @below {{holds a 1-D tile, not !cuda_tile.tile<2x2xi8>}}
cuda_tile.global @g <i8: 0> : tile<2x2xi8>

// -----

// expected-error @below {{needs a power of two as its alignment, not 24}}
cuda_tile.global @g alignment = 24 <i8: 0> : tile<2xi8>

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{finds no global @missing}}
  get_global @missing : tile<ptr<i8>>
}

// -----

cuda_tile.module @m {
  global @g <i8: 0> : tile<2xi8>
  entry @k() {
    // expected-error @below {{points to f32, but @g holds i8}}
    get_global @g : tile<ptr<f32>>
  }
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{cannot allocate -1 elements}}
  alloca num_elem = -1, alignment = 4 : tile<ptr<i32>>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{needs a power of two from 8 up as its alignment, not 4}}
  alloca num_elem = 1, alignment = 4 : tile<ptr<i64>>
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{cannot reach i16 through pointers to i8}}
  load_ptr_tko weak %a : tile<ptr<i8>> -> tile<i16>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{is weak, so it cannot have the scope sys}}
  load_ptr_tko weak sys %a : tile<ptr<i8>> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{is relaxed, so it needs a scope}}
  load_ptr_tko relaxed %a : tile<ptr<i8>> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{has no scope 'planet'}}
  load_ptr_tko relaxed planet %a : tile<ptr<i8>> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{takes weak, relaxed or acquire as its memory_ordering_semantics, not release}}
  load_ptr_tko release sys %a : tile<ptr<i8>> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>, %b: tile<i1>) {
  // expected-error @below {{needs a padding value that is a !cuda_tile.tile<i8>}}
  load_ptr_tko weak %a, %b, %b : tile<ptr<i8>>, tile<i1>, tile<i1> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{takes pointers, then a mask, a padding value or both}}
  load_ptr_tko weak %a unmasked : tile<ptr<i8>> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>, %b: tile<i8>, %c: tile<2xi1>) {
  // expected-error @below {{needs one shape for !cuda_tile.tile<ptr<i8>> and !cuda_tile.tile<2xi1>}}
  store_ptr_tko weak %a, %b, %c : tile<ptr<i8>>, tile<i8>, tile<2xi1> -> token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>, %b: tile<i8>) {
  // expected-error @below {{can compare i32, i64, f32 or f64, but not i8}}
  atomic_cas_tko relaxed sys %a, %b, %b : tile<ptr<i8>>, tile<i8> -> tile<i8>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<f32>>, %b: tile<f32>) {
  // expected-error @below {{can max i32 or i64, but not f32}}
  atomic_rmw_tko relaxed sys %a, max, %b : tile<ptr<f32>>, tile<f32> -> tile<f32>, token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<f32>>) {
  // expected-error @below {{gives one tensor_view}}
  make_tensor_view %a, shape = [], strides = [] : tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<f32>>) {
  // expected-error @below {{has a shape or strides that disagree with '!cuda_tile.tensor_view<8xf32, strides=[1]>'}}
  make_tensor_view %a, shape = [9], strides = [1] : tensor_view<8xf32, strides=[1]>
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<f32>>) {
  // expected-error @below {{states an index type if, and only if, an extent or stride is an operand}}
  make_tensor_view %a, shape = [8], strides = [1] : tile<i32> -> tensor_view<8xf32, strides=[1]>
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{cannot view i8 as f32}}
  make_tensor_view %a, shape = [8], strides = [1] : tile<ptr<i8>> -> tensor_view<8xf32, strides=[1]>
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>) {
  // expected-error @below {{has 0 operands for 1 unknown extents}}
  "cuda_tile.make_tensor_view"(%a) <{operandSegmentSizes = array<i32: 1, 0, 0>}>
      : (!cuda_tile.tile<ptr<i8>>) -> !cuda_tile.tensor_view<?xi8, strides=[1]>
}

// -----

cuda_tile.testing$func @f(%a: tensor_view<8xf32, strides=[1]>) {
  // expected-error @below {{gives a view of tiles, not '!cuda_tile.tensor_view<8xf32, strides=[1]>'}}
  make_partition_view %a : tensor_view<8xf32, strides=[1]>
}

// -----

cuda_tile.testing$func @f(%a: tensor_view<f32>) {
  // expected-error @below {{takes !cuda_tile.tensor_view<f32> but gives a view of !cuda_tile.tensor_view<8xf32, strides=[1]>}}
  "cuda_tile.make_partition_view"(%a)
      : (!cuda_tile.tensor_view<f32>) -> !cuda_tile.partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>
}

// -----

cuda_tile.testing$func @f(%a: tile<i8>) {
  // expected-error @below {{takes a view, not '!cuda_tile.tile<i8>'}}
  get_tensor_shape %a : tile<i8> -> tile<i32>
}

// -----

cuda_tile.testing$func @f(%a: tensor_view<8xf32, strides=[1]>) {
  // expected-error @below {{gives a result for each of 1 axes, not 0}}
  "cuda_tile.get_tensor_shape"(%a) : (!cuda_tile.tensor_view<8xf32, strides=[1]>) -> ()
}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %b: tile<i32>) {
  // expected-error @below {{cannot reach !cuda_tile.tile<8xf32> through a view of [4] tiles of f32}}
  load_view_tko weak %a[%b] : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> tile<8xf32>, token
}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>) {
  // expected-error @below {{takes an index for each of 1 axes, not 0}}
  load_view_tko weak %a[] : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>> -> tile<4xf32>, token
}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %b: tile<2xi32>) {
  // expected-error @below {{needs an index of shape [] for axis 0, not !cuda_tile.tile<2xi32>}}
  load_view_tko weak %a[%b] : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<2xi32> -> tile<4xf32>, token
}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %b: tile<i32>) {
  // expected-error @below {{says of 2 axes whether they are in bounds, but has 1}}
  load_view_tko weak %a[%b] inbounds = [true, true]
      : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> tile<4xf32>, token
}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(1x1), tensor_view<1x1xi8, strides=[1,1]>>, %b: tile<i32>, %c: tile<i64>) {
  // expected-error @below {{needs one type for all indices}}
  load_view_tko weak %a[%b, %c]
      : partition_view<tile=(1x1), tensor_view<1x1xi8, strides=[1,1]>>, tile<i32>, tile<i64> -> tile<1x1xi8>, token
}

// -----

cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, %b: tile<i32>, %c: tile<4xf32>) {
  // expected-error @below {{needs a view of a multicast tensor}}
  multimem_store_view_tko weak %a, %c[%b]
      : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<4xf32>, tile<i32> -> token
}

// -----

cuda_tile.testing$func @f(%a: gather_scatter_view<tile=(4), tensor_view<8xf32, strides=[1]>, sparse_dim=0>, %b: tile<4xi32>, %c: tile<4xf32>) {
  // expected-error @below {{cannot go through a gather_scatter_view}}
  atomic_red_view_tko relaxed device %a[%b], addf, %c
      : tile<4xf32>, gather_scatter_view<tile=(4), tensor_view<8xf32, strides=[1]>, sparse_dim=0>, tile<4xi32> -> token
}
