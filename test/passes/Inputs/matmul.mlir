// c[128x128] = a[128x?] @ b[?x128], in steps of 64. Rows are aligned to 16 bytes.
cuda_tile.module @kernels {
  entry @matmul(%a: tile<ptr<f16>>, %b: tile<ptr<f16>>, %c: tile<ptr<f16>>, %depth: tile<i32>) {
    %a16 = assume div_by<16>, %a : tile<ptr<f16>>
    %b16 = assume div_by<16>, %b : tile<ptr<f16>>
    %c16 = assume div_by<16>, %c : tile<ptr<f16>>
    %size = assume bounded<0, ?>, %depth : tile<i32>
    %k = assume div_by<8>, %size : tile<i32>
    %a_all = make_tensor_view %a16, shape = [128, %k], strides = [%k, 1] : tile<i32> -> tensor_view<128x?xf16, strides=[?,1]>
    %b_all = make_tensor_view %b16, shape = [%k, 128], strides = [128, 1] : tile<i32> -> tensor_view<?x128xf16, strides=[128,1]>
    %c_all = make_tensor_view %c16, shape = [128, 128], strides = [128, 1] : tensor_view<128x128xf16, strides=[128,1]>
    %a_tiles = make_partition_view %a_all : partition_view<tile=(128x64), padding_value = zero, tensor_view<128x?xf16, strides=[?,1]>>
    %b_tiles = make_partition_view %b_all : partition_view<tile=(64x128), padding_value = zero, tensor_view<?x128xf16, strides=[128,1]>>
    %c_tiles = make_partition_view %c_all : partition_view<tile=(128x128), tensor_view<128x128xf16, strides=[128,1]>>
    %counts:2 = get_index_space_shape %a_tiles : partition_view<tile=(128x64), padding_value = zero, tensor_view<128x?xf16, strides=[?,1]>> -> tile<i32>
    %zero = constant <i32: 0> : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %zeros = constant <f32: 0.0> : tile<128x128xf32>
    %total = for %step in (%zero to %counts#1, step %one) : tile<i32> iter_values(%sum = %zeros) -> (tile<128x128xf32>) {
      %left, %t0 = load_view_tko weak %a_tiles[%zero, %step] : partition_view<tile=(128x64), padding_value = zero, tensor_view<128x?xf16, strides=[?,1]>>, tile<i32> -> tile<128x64xf16>, token
      %right, %t1 = load_view_tko weak %b_tiles[%step, %zero] : partition_view<tile=(64x128), padding_value = zero, tensor_view<?x128xf16, strides=[128,1]>>, tile<i32> -> tile<64x128xf16>, token
      %next = mmaf %left, %right, %sum : tile<128x64xf16>, tile<64x128xf16>, tile<128x128xf32>
      continue %next : tile<128x128xf32>
    }
    %narrow = ftof %total : tile<128x128xf32> -> tile<128x128xf16>
    %t2 = store_view_tko weak %narrow, %c_tiles[%zero, %zero] : tile<128x128xf16>, partition_view<tile=(128x128), tensor_view<128x128xf16, strides=[128,1]>>, tile<i32> -> token
    return
  }
}
