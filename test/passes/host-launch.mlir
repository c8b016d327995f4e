// RUN: tile-opt %s --split-input-file --verify-diagnostics --lower-to-nvvm | mlir-opt --split-input-file | FileCheck %s
// RUN: tile-opt %s --split-input-file --verify-diagnostics --verify-roundtrip --symbol-dce

// CHECK: llvm.func @put({{.*}} nvvm.reqntid = array<i32: 32, 1, 1>
// CHECK: llvm.func @wide({{.*}} nvvm.reqntid = array<i32: 256, 1, 1>
// CHECK: func.func @main(%[[N:.*]]: index, %[[OUT:.*]]: !llvm.ptr, %[[FLAG:.*]]: i1)
// CHECK: %[[BYTE:.*]] = arith.extui %[[FLAG]] : i1 to i8
// CHECK: gpu.launch_func @kernels::@put blocks in (%[[N]], %c1, %c1) threads in (%c32, %[[ONE:.*]], %[[ONE]])
// CHECK-SAME: args(%[[OUT]] : !llvm.ptr, %[[BYTE]] : i8)
// CHECK: scf.for
// CHECK: gpu.launch_func @kernels::@wide blocks in (%c1, %[[N]], %{{.*}}) threads in (%c256,
cuda_tile.module @kernels {
  entry @put(%out: tile<ptr<i1>>, %x: tile<i1>) {
    %done = store_ptr_tko weak %out, %x : tile<ptr<i1>>, tile<i1> -> token
    return
  }
  entry @wide() optimization_hints=<default = {num_worker_warps_per_cta = 8}> {
    return
  }
}
func.func @main(%n: index, %out: !llvm.ptr, %flag: i1) {
  %one = arith.constant 1 : index
  tile_gpu.launch @kernels::@put blocks in (%n, %one, %one) args(%out, %flag : !llvm.ptr, i1)
  scf.for %i = %one to %n step %one {
    tile_gpu.launch @kernels::@wide blocks in (%one, %n, %i)
  }
  return
}

// -----

func.func @main(%n: index) {
  // expected-error @+1 {{names @main, which is not an entry of a cuda_tile.module}}
  tile_gpu.launch @main blocks in (%n, %n, %n)
  return
}

// -----

cuda_tile.module @kernels { entry @k(%x: tile<f32>) { return } }
func.func @main(%n: index) {
  // expected-error @+1 {{gives @kernels::@k 0 arguments, but it takes 1}}
  tile_gpu.launch @kernels::@k blocks in (%n, %n, %n)
  return
}

// -----

cuda_tile.module @kernels { entry @k(%x: tile<ptr<f32>>) { return } }
func.func @main(%n: index, %array: memref<4xf32>) {
  // expected-error @+1 {{needs !llvm.ptr for argument 0 of @kernels::@k, a !cuda_tile.tile<ptr<f32>>, not memref<4xf32>}}
  tile_gpu.launch @kernels::@k blocks in (%n, %n, %n) args(%array : memref<4xf32>)
  return
}

// -----

cuda_tile.module @kernels { entry @k(%x: tile<tf32>) { return } }
func.func @main(%n: index, %x: f32) {
  // expected-error @+1 {{needs i32 for argument 0}}
  tile_gpu.launch @kernels::@k blocks in (%n, %n, %n) args(%x : f32)
  return
}
