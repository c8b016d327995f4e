// RUN: tile-opt %s --split-collectives | tile-opt | FileCheck %s

!row = !tile_gpu.tile<[256], i32, threads = [1, 2, 4, 8, 16, 32]>

cuda_tile.module @kernels {
  // Sums commute, so everything in a warp goes first, and one value crosses for each warp.
  // CHECK-LABEL: @commuting
  // CHECK: tile_gpu.reduce %{{.*}} along 223 {{.*}} -> !tile_gpu.tile<[2], i32, threads = [0, 0, 0, 0, 0, 1]>
  // CHECK: tile_gpu.rearrange {{.*}} -> !tile_gpu.tile<[2], i32, threads = [0, 0, 0, 0, 0, 0]>
  // CHECK: tile_gpu.reduce %{{.*}} along 1
  entry @commuting() attributes {tile_gpu.warps = 2} {
    %row = tile_gpu.iota : !row
    %sum = tile_gpu.reduce %row along 255 : (!row) -> !cuda_tile.tile<i32> {
    ^bb0(%element: !cuda_tile.tile<i32>, %total: !cuda_tile.tile<i32>):
      %next = tile_gpu.map "addi"(%element, %total) : (!cuda_tile.tile<i32>, !cuda_tile.tile<i32>) -> !cuda_tile.tile<i32>
      tile_gpu.yield %next : !cuda_tile.tile<i32>
    }
    %token = make_token : token
    %done = tile_gpu.print "%d"(%sum) after %token : (!cuda_tile.token, !cuda_tile.tile<i32>) -> !cuda_tile.token
    return
  }

  // Keeping the last element does not commute, so only neighbours merge.
  // CHECK-LABEL: @ordered
  // CHECK: tile_gpu.reduce %{{.*}} along 31
  // CHECK: tile_gpu.reduce %{{.*}} along 7
  entry @ordered() attributes {tile_gpu.warps = 2} {
    %row = tile_gpu.iota : !row
    %last = tile_gpu.reduce %row along 255 : (!row) -> !cuda_tile.tile<i32> {
    ^bb0(%element: !cuda_tile.tile<i32>, %total: !cuda_tile.tile<i32>):
      tile_gpu.yield %element : !cuda_tile.tile<i32>
    }
    %token = make_token : token
    %done = tile_gpu.print "%d"(%last) after %token : (!cuda_tile.token, !cuda_tile.tile<i32>) -> !cuda_tile.token
    return
  }
}
