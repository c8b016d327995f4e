// y += a * x, for vectors of any length. Each block takes 1,024 elements:
//   tile-run axpy.mlir --grid=3 -- 1.5 x.npy y.npy:result.npy 3000
cuda_tile.module @examples {
  entry @axpy(%a: tile<f32>, %x: tile<ptr<f32>>, %y: tile<ptr<f32>>, %length: tile<i32>) {
    %block, %block_y, %block_z = get_tile_block_id : tile<i32>
    %x_vector = make_tensor_view %x, shape = [%length], strides = [1] : tile<i32> -> tensor_view<?xf32, strides=[1]>
    %y_vector = make_tensor_view %y, shape = [%length], strides = [1] : tile<i32> -> tensor_view<?xf32, strides=[1]>
    %x_tiles = make_partition_view %x_vector : partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>
    %y_tiles = make_partition_view %y_vector : partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>

    %x_tile, %x_read = load_view_tko weak %x_tiles[%block]
      : partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>, tile<i32> -> tile<1024xf32>, token
    %y_tile, %y_read = load_view_tko weak %y_tiles[%block]
      : partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>, tile<i32> -> tile<1024xf32>, token

    %a_vector = reshape %a : tile<f32> -> tile<1xf32>
    %a_tile = broadcast %a_vector : tile<1xf32> -> tile<1024xf32>
    %product = mulf %a_tile, %x_tile : tile<1024xf32>
    %sum = addf %product, %y_tile : tile<1024xf32>

    %y_written = store_view_tko weak %sum, %y_tiles[%block] token = %y_read
      : tile<1024xf32>, partition_view<tile=(1024), tensor_view<?xf32, strides=[1]>>, tile<i32> -> token
    return
  }
}
