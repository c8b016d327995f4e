// RUN: tile-opt %s --convert-to-tile-gpu --assign-layouts | tile-opt | FileCheck %s
// RUN: tile-opt %S/Inputs/matmul.mlir --convert-to-tile-gpu --assign-layouts | tile-opt | FileCheck %s --check-prefix=MATMUL

// Four warps take a quarter of the sum each, and the store gets a layout of its own.
// MATMUL: attributes {tile_gpu.warps = 4 : i64}
// MATMUL: for {{.*}} -> (!tile_gpu.tile<[128, 128], f32, threads = [2, 4, 128, 256, 512, 64, 8192]>)
// MATMUL: tile_gpu.mma {{.*}} (!tile_gpu.tile<[128, 64], f16, threads = [2, 4, 64, 128, 256, 0, 4096]>, !tile_gpu.tile<[64, 128], f16, threads = [256, 512, 1, 2, 4, 64, 0]>,
// MATMUL: tile_gpu.store {{.*}} f16, threads = [8, 16, 32, 64, 128, 256, 512]>

cuda_tile.module @kernels {
  // Aligned pointers give each thread four floats in a row.
  // CHECK-LABEL: @aligned
  // CHECK: tile_gpu.store {{.*}} f32, threads = [4, 8, 16, 32, 64, 128, 256]>
  entry @aligned(%base: tile<ptr<f32>>) {
    %aligned = assume div_by<16>, %base : tile<ptr<f32>>
    %one = reshape %aligned : tile<ptr<f32>> -> tile<1xptr<f32>>
    %all = broadcast %one : tile<1xptr<f32>> -> tile<1024xptr<f32>>
    %index = iota : tile<1024xi32>
    %pointers = offset %all, %index : tile<1024xptr<f32>>, tile<1024xi32> -> tile<1024xptr<f32>>
    %zeros = constant <f32: 0.0> : tile<1024xf32>
    %done = store_ptr_tko weak %pointers, %zeros : tile<1024xptr<f32>>, tile<1024xf32> -> token
    return
  }

  // Without the promise, neighbouring lanes take neighbouring floats. The hint sets the warp count.
  // CHECK-LABEL: @unaligned
  // CHECK-SAME: tile_gpu.warps = 8
  // CHECK: tile_gpu.store {{.*}} f32, threads = [1, 2, 4, 8, 16, 32, 64, 128]>
  entry @unaligned(%base: tile<ptr<f32>>) optimization_hints=<default = {num_worker_warps_per_cta = 8}> {
    %one = reshape %base : tile<ptr<f32>> -> tile<1xptr<f32>>
    %all = broadcast %one : tile<1xptr<f32>> -> tile<1024xptr<f32>>
    %index = iota : tile<1024xi32>
    %pointers = offset %all, %index : tile<1024xptr<f32>>, tile<1024xi32> -> tile<1024xptr<f32>>
    %zeros = constant <f32: 0.0> : tile<1024xf32>
    %done = store_ptr_tko weak %pointers, %zeros : tile<1024xptr<f32>>, tile<1024xf32> -> token
    return
  }
}
