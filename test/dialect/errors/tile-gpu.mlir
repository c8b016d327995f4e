// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{a thread's number has 5 to 10 bits, not 2}}
cuda_tile.testing$func @f(%a: !tile_gpu.tile<[32], f32, threads = [1, 2]>) {}

// -----

// expected-error @below {{each of [1, 1, 2, 4, 8] must be 0 or an index bit of its own}}
cuda_tile.testing$func @f(%a: !tile_gpu.tile<[32], f32, threads = [1, 1, 2, 4, 8]>) {}

// -----

// expected-error @below {{each of [1, 2, 4, 8, 32] must be 0 or an index bit of its own}}
cuda_tile.testing$func @f(%a: !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 32]>) {}

// -----

// expected-error @below {{a tile's extents are powers of two, unlike [24]}}
cuda_tile.testing$func @f(%a: !tile_gpu.tile<[24], f32, threads = [1, 2, 4, 8, 16]>) {}

// -----

// expected-error @below {{a buffer needs an offset inside it for each of 2 index bits, unlike [1]}}
cuda_tile.testing$func @f(%a: !tile_gpu.buffer<[4], f32, offsets = [1]>) {}

// -----

// expected-error @below {{the offsets [1, 2, 3] put two elements in one place}}
cuda_tile.testing$func @f(%a: !tile_gpu.buffer<[8], f32, offsets = [1, 2, 3]>) {}

// -----

cuda_tile.testing$func @f(%a: !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>, %b: !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>) {
  // expected-error @below {{needs one shape and layout for (!tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>, !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>, !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>)}}
  tile_gpu.map "remf"(%a, %b)
      : (!tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>, !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>) -> !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{knows no elementwise op "loop"}}
  tile_gpu.map "loop"(%a) : (!cuda_tile.tile<f32>) -> !cuda_tile.tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{needs 2 inputs for remf}}
  tile_gpu.map "remf"(%a) : (!cuda_tile.tile<f32>) -> !cuda_tile.tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<i8>) {
  // expected-error @below {{needs a signedness for exti}}
  tile_gpu.map "exti"(%a) : (!cuda_tile.tile<i8>) -> !cuda_tile.tile<i32>
}

// -----

cuda_tile.testing$func @f(%a: tile<i8>) {
  // expected-error @below {{cannot have 1 : i64 as its signedness}}
  tile_gpu.map "exti"(%a) {signedness = 1} : (!cuda_tile.tile<i8>) -> !cuda_tile.tile<i32>
}

// -----

cuda_tile.testing$func @f(%a: token) {
  // expected-error @below {{needs a tile in place of !cuda_tile.token}}
  tile_gpu.map "negf"(%a) : (!cuda_tile.token) -> !cuda_tile.tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>, %b: !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>) {
  loop iter_values(%x = %a) : !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]> {
    // expected-error @below {{gives (!tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>) where (!tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>) is needed}}
    continue %b : !tile_gpu.tile<[32], f32, threads = [16, 8, 4, 2, 1]>
  }
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{gives integers}}
  tile_gpu.iota : tile<4xf32>
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{has 3 values for 4 elements}}
  tile_gpu.table [1, 2, 3] : tile<4xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{cannot turn i8 into i16}}
  tile_gpu.rearrange %a [1] : (!cuda_tile.tile<2xi8>) -> !cuda_tile.tile<2xi16>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{needs a basis for each of the result's 2 index bits}}
  tile_gpu.rearrange %a [1] : (!cuda_tile.tile<2xi8>) -> !cuda_tile.tile<4xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{reads past the source's 2 elements}}
  tile_gpu.rearrange %a [2] : (!cuda_tile.tile<2xi8>) -> !cuda_tile.tile<2xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<2xi8>) {
  // expected-error @below {{needs one i32 in place of !cuda_tile.tile<2xi8>}}
  tile_gpu.rearrange %a [1] shift %a : (!cuda_tile.tile<2xi8>, !cuda_tile.tile<2xi8>) -> !cuda_tile.tile<2xi8>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{finds no axis 4 among 2 index bits}}
  tile_gpu.reduce %a along 4 : (!cuda_tile.tile<4xf32>) -> !cuda_tile.tile<2xf32> {
  ^body(%x: !cuda_tile.tile<f32>, %y: !cuda_tile.tile<f32>):
    tile_gpu.yield %x : !cuda_tile.tile<f32>
  }
}

// -----

cuda_tile.testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{gives 1 elements for each input}}
  tile_gpu.reduce %a along 3 : (!cuda_tile.tile<4xf32>) -> !cuda_tile.tile<2xf32> {
  ^body(%x: !cuda_tile.tile<f32>, %y: !cuda_tile.tile<f32>):
    tile_gpu.yield %x : !cuda_tile.tile<f32>
  }
}

// -----

cuda_tile.testing$func @f(%a: tile<4xf32>) {
  // expected-error @below {{needs an identity for each of 1 inputs}}
  tile_gpu.scan %a along 3 {identities = array<i64>} : (!cuda_tile.tile<4xf32>) -> !cuda_tile.tile<4xf32> {
  ^body(%x: !cuda_tile.tile<f32>, %y: !cuda_tile.tile<f32>):
    tile_gpu.yield %x : !cuda_tile.tile<f32>
  }
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{ends only a tile_gpu.reduce or a tile_gpu.scan}}
  tile_gpu.yield %a : !cuda_tile.tile<f32>
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>, %b: token) {
  // expected-error @below {{needs pointers in place of !cuda_tile.tile<f32>}}
  tile_gpu.store %a, %a after %b : (!cuda_tile.tile<f32>, !cuda_tile.tile<f32>, !cuda_tile.token) -> !cuda_tile.token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>, %b: tile<f32>, %c: token) {
  // expected-error @below {{cannot reach !cuda_tile.tile<f32> through !cuda_tile.tile<ptr<i8>>}}
  tile_gpu.store %a, %b after %c : (!cuda_tile.tile<ptr<i8>>, !cuda_tile.tile<f32>, !cuda_tile.token) -> !cuda_tile.token
}

// -----

cuda_tile.testing$func @f(%a: tile<ptr<i8>>, %b: tile<i8>) {
  // expected-error @below {{needs a token in place of !cuda_tile.tile<i8>}}
  tile_gpu.store %a, %b after %b : (!cuda_tile.tile<ptr<i8>>, !cuda_tile.tile<i8>, !cuda_tile.tile<i8>) -> !cuda_tile.token
}

// -----

cuda_tile.testing$func @f(%a: tile<i8>) {
  // expected-error @below {{needs a tile of i1 in place of !cuda_tile.tile<i8>}}
  tile_gpu.assert %a, "no" : (!cuda_tile.tile<i8>) -> ()
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{needs a buffer in place of !cuda_tile.tile<4xf32>}}
  tile_gpu.alloc : tile<4xf32>
}

// -----

cuda_tile.testing$func @f(%a: tile<4xf32>, %b: !tile_gpu.buffer<[32], f32, offsets = [1, 2, 4, 8, 16]>) {
  // expected-error @below {{has elements that do not fill !tile_gpu.buffer<[32], f32, offsets = [1, 2, 4, 8, 16]>}}
  tile_gpu.write %a to %b : (!cuda_tile.tile<4xf32>, !tile_gpu.buffer<[32], f32, offsets = [1, 2, 4, 8, 16]>) -> ()
}
