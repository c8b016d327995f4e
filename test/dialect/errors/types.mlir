// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a tile's extents are powers of two, unlike [6]}}
cuda_tile.testing$func @f(%a: tile<6xf32>) {}

// -----

// expected-error @below {{a tile holds at most 16777216 elements, unlike [8192, 4096]}}
cuda_tile.testing$func @f(%a: tile<8192x4096xi8>) {}

// -----

// expected-error @below {{a tile cannot hold index}}
cuda_tile.testing$func @f(%a: tile<4xindex>) {}

// -----

// expected-error @below {{a tile cannot hold ui8}}
cuda_tile.testing$func @f(%a: tile<4xui8>) {}

// -----

// expected-error @below {{memory cannot hold !cuda_tile.ptr<f32>}}
cuda_tile.testing$func @f(%a: tile<ptr<ptr<f32>>>) {}

// -----

// expected-error @below {{'vessel' is not a type}}
cuda_tile.testing$func @f(%a: vessel<4>) {}

// -----

// expected-error @below {{a tensor of rank 2 cannot have 1 strides}}
cuda_tile.testing$func @f(%a: tensor_view<8x8xf32, strides=[1]>) {}

// -----

// expected-error @below {{a tensor's extents and strides are positive or ?}}
cuda_tile.testing$func @f(%a: tensor_view<8xf32, strides=[-9223372036854775808]>) {}

// -----

// expected-error @below {{the number does not fit in 64 bits}}
cuda_tile.testing$func @f(%a: tensor_view<8xf32, strides=[9223372036854775808]>) {}

// -----

// expected-error @below {{a view is made of a tensor_view, not '!cuda_tile.tile<8xf32>'}}
cuda_tile.testing$func @f(%a: partition_view<tile=(4), tile<8xf32>>) {}

// -----

// expected-error @below {{a tensor of rank 1 has no tiles of rank 2}}
cuda_tile.testing$func @f(%a: partition_view<tile=(4x4), tensor_view<8xf32, strides=[1]>>) {}

// -----

// expected-error @below {{a tensor of rank 0 cannot be cut into tiles}}
cuda_tile.testing$func @f(%a: partition_view<tile=(), tensor_view<f32>>) {}

// -----

// expected-error @below {{the dim_map [1] does not name each of 1 axes once}}
cuda_tile.testing$func @f(%a: partition_view<tile=(4), tensor_view<8xf32, strides=[1]>, dim_map=[1]>) {}

// -----

// expected-error @below {{'one' is not a choice here}}
cuda_tile.testing$func @f(%a: partition_view<tile=(4), padding_value = one, tensor_view<8xf32, strides=[1]>>) {}

// -----

// expected-error @below {{i32 has no value nan to pad with}}
cuda_tile.testing$func @f(%a: partition_view<tile=(4), padding_value = nan, tensor_view<8xi32, strides=[1]>>) {}

// -----

// expected-error @below {{the view needs 1 positive 32-bit traversal strides}}
cuda_tile.testing$func @f(%a: strided_view<tile=(4), traversal_strides=[0], tensor_view<8xf32, strides=[1]>>) {}

// -----

// expected-error @below {{a view of rank 1 has no sparse_dim 1}}
cuda_tile.testing$func @f(%a: gather_scatter_view<tile=(4), tensor_view<8xf32, strides=[1]>, sparse_dim=1>) {}

// -----

// expected-error @below {{cannot take !cuda_tile.tile<f4E2M1FN>, which is half a byte}}
cuda_tile.testing$func @f(%a: tile<f4E2M1FN>) {}
