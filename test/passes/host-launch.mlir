// MLIR checks a launch against a gpu.module, so the input is verified only once it is lowered.
// RUN: tile-opt %s --mlir-very-unsafe-disable-verifier-on-parsing --lower-to-nvvm | mlir-opt | FileCheck %s

// CHECK: llvm.func @put({{.*}} nvvm.reqntid = array<i32: 32, 1, 1>
// CHECK: gpu.launch_func @kernels::@put
module attributes {gpu.container_module} {
  cuda_tile.module @kernels {
    entry @put(%out: tile<ptr<i32>>, %x: tile<i32>) {
      %done = store_ptr_tko weak %out, %x : tile<ptr<i32>>, tile<i32> -> token
      return
    }
  }
  func.func @main(%out: !llvm.ptr<1>, %x: i32) {
    %one = arith.constant 1 : index
    %warp = arith.constant 32 : index
    gpu.launch_func @kernels::@put blocks in (%one, %one, %one) threads in (%warp, %one, %one) args(%out : !llvm.ptr<1>, %x : i32)
    return
  }
}
