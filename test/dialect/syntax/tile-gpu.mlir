// RUN: %prints_as_written

// Control flow carries the types and ops of `tile_gpu`.

cuda_tile.module @kernels {
  entry @staged(%arg0: tile<i32>) {
    %0 = tile_gpu.iota : !tile_gpu.tile<[32], i32, threads = [1, 2, 4, 8, 16]>
    %1 = tile_gpu.alloc at 128 : !tile_gpu.buffer<[32], f32, offsets = [1, 2, 4, 8, 16]>
    %2 = tile_gpu.map "itof"(%0) {rounding_mode = #cuda_tile.rounding<nearest_even>, signedness = #cuda_tile.signedness<signed>} : (!tile_gpu.tile<[32], i32, threads = [1, 2, 4, 8, 16]>) -> !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>
    %for = for %loopIdx in (%arg0 to %arg0, step %arg0) : tile<i32> iter_values(%iterArg0 = %2) -> (!tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>) {
      tile_gpu.write %iterArg0 to %1 : (!tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>, !tile_gpu.buffer<[32], f32, offsets = [1, 2, 4, 8, 16]>) -> ()
      tile_gpu.barrier
      %3 = tile_gpu.read %1 [16, 8, 4, 2, 1] : (!tile_gpu.buffer<[32], f32, offsets = [1, 2, 4, 8, 16]>) -> !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>
      continue %3 : !tile_gpu.tile<[32], f32, threads = [1, 2, 4, 8, 16]>
    }
    return
  }
}
