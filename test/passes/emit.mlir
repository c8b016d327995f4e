// RUN: tile-opt %s --lower-to-nvvm="gpu-name=sm_86 libdevice=math.bc" | mlir-opt | FileCheck %s
// RUN: tile-opt %S/Inputs/matmul.mlir --lower-to-nvvm | FileCheck %s --check-prefix=MATMUL
// RUN: not tile-opt %s --lower-to-nvvm=gpu-name=sm_1 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not tile-opt %s --emit-nvvm 2>&1 | FileCheck %s --check-prefix=EARLY

// MATMUL: cp.async.cg.shared.global
// MATMUL-COUNT-32: nvvm.ldmatrix
// MATMUL-COUNT-128: nvvm.mma.sync
// MATMUL-NOT: nvvm.mma.sync
// MATMUL: st.global.v4.b32
// MATMUL: llvm.mlir.global internal @__tilec_shared_matmul() {addr_space = 3 : i32{{.*}} !llvm.array<65536 x i8>

// UNKNOWN: unknown GPU 'sm_1'; choose one of
// EARLY: run --assign-layouts first

// CHECK: module attributes {gpu.container_module}
// CHECK: func.func @host
func.func @host() {
  return
}

// CHECK: gpu.module @kernels [#nvvm.target<O = 3, chip = "sm_86"
// CHECK-SAME: "--enable-extended-smem=true"
// CHECK-SAME: link = ["math.bc"]
cuda_tile.module @kernels {
  // CHECK: llvm.func @sine(%[[OUT:.*]]: !llvm.ptr<1>, %[[X:.*]]: f32, %{{.*}}: i8)
  // CHECK-SAME: attributes {gpu.kernel, nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>}
  // CHECK: llvm.call @__nv_sinf(%[[X]])
  // CHECK-NOT: llvm.call
  // CHECK: st.global.b32
  entry @sine(%out: tile<ptr<f32>>, %x: tile<f32>, %wanted: tile<i1>) {
    %first = sin %x : tile<f32>
    %again = sin %x : tile<f32>
    %sum = addf %first, %again : tile<f32>
    %done = store_ptr_tko weak %out, %sum, %wanted : tile<ptr<f32>>, tile<f32>, tile<i1> -> token
    return
  }
}
