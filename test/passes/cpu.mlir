// RUN: tile-opt %s --lower-to-cpu | mlir-opt | FileCheck %s
// RUN: tile-opt %s --lower-to-cpu=vectors=avx512 | FileCheck %s --check-prefix=WIDE
// RUN: tile-opt %S/Inputs/matmul.mlir --lower-to-cpu=vectors=avx512 | FileCheck %s --check-prefix=MATMUL
// RUN: not tile-opt %s --lower-to-cpu=vectors=mmx 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not tile-opt %s --convert-to-tile-gpu --lower-to-cpu 2>&1 | FileCheck %s --check-prefix=LATE

// Eight rows of two registers, for four steps along the depth.
// MATMUL: llvm.prefetch
// MATMUL-COUNT-32: llvm.intr.fmuladd({{.*}}) -> vector<32xf32>
// MATMUL-NOT: llvm.intr.fmuladd

// UNKNOWN: unknown kind of vectors 'mmx'; choose one of
// LATE: this kernel is already partly lowered for a GPU

// CHECK: func.func @host
func.func @host() {
  return
}

// CHECK: module @kernels {
cuda_tile.module @kernels {
  // One loop loads, computes and stores, with no call and no scratch memory.
  // CHECK: llvm.func @tilec_blocks_exp(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: i64, %{{.*}}: i64, %{{.*}}: !llvm.ptr) -> i32
  // CHECK: llvm.call @tilec_block_exp
  // CHECK: llvm.load {{.*}} -> vector<16xf32>
  // CHECK-NOT: llvm.store
  // CHECK: llvm.intr.fma
  // CHECK-NOT: llvm.call @
  // CHECK: llvm.store {{.*}} : vector<16xf32>
  // CHECK-NOT: llvm.store
  // CHECK: llvm.mlir.global external @tilec_scratch_bytes_exp("\00\00\00\00\00\00\00\00")
  // WIDE: llvm.store {{.*}} : vector<64xf32>
  entry @exp(%in: tile<ptr<f32>>, %out: tile<ptr<f32>>) {
    %offsets = iota : tile<1024xi32>
    %in_1 = reshape %in : tile<ptr<f32>> -> tile<1xptr<f32>>
    %in_all = broadcast %in_1 : tile<1xptr<f32>> -> tile<1024xptr<f32>>
    %from = offset %in_all, %offsets : tile<1024xptr<f32>>, tile<1024xi32> -> tile<1024xptr<f32>>
    %out_1 = reshape %out : tile<ptr<f32>> -> tile<1xptr<f32>>
    %out_all = broadcast %out_1 : tile<1xptr<f32>> -> tile<1024xptr<f32>>
    %to = offset %out_all, %offsets : tile<1024xptr<f32>>, tile<1024xi32> -> tile<1024xptr<f32>>
    %x, %done = load_ptr_tko weak %from : tile<1024xptr<f32>> -> tile<1024xf32>, token
    %y = exp %x : tile<1024xf32>
    store_ptr_tko weak %to, %y : tile<1024xptr<f32>>, tile<1024xf32> -> token
  }
}
