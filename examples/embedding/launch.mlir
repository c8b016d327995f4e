// A kernel, and host code that launches it. `--lower-to-nvvm` gives the launch its block size.
cuda_tile.module @kernels {
  entry @fill(%out: tile<ptr<f32>>, %value: tile<f32>, %length: tile<i32>) {
    %block, %block_y, %block_z = get_tile_block_id : tile<i32>
    %vector = make_tensor_view %out, shape = [%length], strides = [1] : tile<i32> -> tensor_view<?xf32, strides=[1]>
    %tiles = make_partition_view %vector : partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>
    %one = reshape %value : tile<f32> -> tile<1xf32>
    %all = broadcast %one : tile<1xf32> -> tile<1024xf32>
    %written = store_view_tko weak %all, %tiles[%block]
      : tile<1024xf32>, partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>, tile<i32> -> token
    return
  }
}

func.func @fill_on_gpu(%out: !llvm.ptr, %value: f32, %length: i32) {
  %one = arith.constant 1 : index
  %last = arith.constant 1023 : index
  %bits = arith.constant 10 : index
  %count = arith.index_cast %length : i32 to index
  %padded = arith.addi %count, %last : index
  %blocks = arith.shrui %padded, %bits : index
  tile_gpu.launch @kernels::@fill blocks in (%blocks, %one, %one) args(%out, %value, %length : !llvm.ptr, f32, i32)
  return
}
