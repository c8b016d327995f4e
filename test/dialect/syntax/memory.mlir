// RUN: %prints_as_written

// Accesses. A lone operand after the pointers of a load is a mask or a padding value, by its type.

cuda_tile.module @kernels {
  testing$func @pointers(%arg0: tile<4xptr<i32>>, %arg1: tile<4xi1>, %arg2: tile<4xi32>, %arg3: token, %arg4: tile<4xptr<i1>>) {
    %result, %result_token = load_ptr_tko weak %arg0, %arg1 : tile<4xptr<i32>>, tile<4xi1> -> tile<4xi32>, token
    %result_0, %result_token_1 = load_ptr_tko weak %arg0, %arg2 : tile<4xptr<i32>>, tile<4xi32> -> tile<4xi32>, token
    %result_2, %result_token_3 = load_ptr_tko weak %arg4, %arg1 : tile<4xptr<i1>>, tile<4xi1> -> tile<4xi1>, token
    %result_4, %result_token_5 = load_ptr_tko weak %arg4, %arg1 unmasked : tile<4xptr<i1>>, tile<4xi1> -> tile<4xi1>, token
    %result_6, %result_token_7 = load_ptr_tko acquire device %arg0, %arg1, %arg2 token=%arg3 : tile<4xptr<i32>>, tile<4xi1>, tile<4xi32> -> tile<4xi32>, token
    %0 = store_ptr_tko weak %arg0, %arg2 optimization_hints = <default = {latency = 3}> : tile<4xptr<i32>>, tile<4xi32> -> token
    %result_8, %result_token_9 = atomic_rmw_tko acq_rel sys %arg0, umin, %arg2, %arg1 : tile<4xptr<i32>>, tile<4xi32>, tile<4xi1> -> tile<4xi32>, token
    %result_10, %result_token_11 = atomic_cas_tko relaxed tl_blk %arg0, %arg2, %arg2 token=%arg3 : tile<4xptr<i32>>, tile<4xi32> -> tile<4xi32>, token
    %1 = alloca num_elem = 3, alignment = 8 global : tile<ptr<f64>>
    %2 = gdc_wait_tko token = %arg3 -> token
    %3 = memory_fence_alias_tko %2
    return
  }
  testing$func @padded_atomic(%arg0: partition_view<tile=(4), padding_value = zero, tensor_view<8xf32, strides=[1]>>, %arg1: tile<i32>, %arg2: tile<4xf32>) {
    %0 = atomic_red_view_tko relaxed device %arg0[%arg1], addf, %arg2 : tile<4xf32>, partition_view<tile=(4), padding_value = zero, tensor_view<8xf32, strides=[1]>>, tile<i32> -> token
    return
  }
  testing$func @views(%arg0: tile<ptr<f32>>, %arg1: tile<i32>, %arg2: tile<4xi32>, %arg3: token) {
    %tview = make_tensor_view %arg0, shape = [%arg1, 3], strides = [%arg1, 1] : tile<i32> -> tensor_view<?x3xf32, strides=[?,1]>
    %0:2 = get_tensor_shape %tview : tensor_view<?x3xf32, strides=[?,1]> -> tile<i64>
    %gsview = make_gather_scatter_view %tview : gather_scatter_view<tile=(4x2), tensor_view<?x3xf32, strides=[?,1]>, sparse_dim=0>
    %tile, %result_token = load_view_tko weak %gsview[%arg2, %arg1] : gather_scatter_view<tile=(4x2), tensor_view<?x3xf32, strides=[?,1]>, sparse_dim=0>, tile<4xi32>, tile<i32> -> tile<4x2xf32>, token
    %tview_0 = make_tensor_view %arg0, shape = [8], strides = [1] : tensor_view<8xf32, strides=[1]>
    %pview = make_partition_view %tview_0 : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>
    %tile_1, %result_token_2 = load_view_tko weak %pview[%arg1] token = %arg3 inbounds = [true] : partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> tile<4xf32>, token
    %1 = store_view_tko release sys %tile_1, %pview[%arg1] : tile<4xf32>, partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> token
    %2 = atomic_red_view_tko relaxed device %pview[%arg1], addf, %tile_1 : tile<4xf32>, partition_view<tile=(4), tensor_view<8xf32, strides=[1]>>, tile<i32> -> token
    %3:2 = get_tensor_shape %tview : tensor_view<?x3xf32, strides=[?,1]> -> tile<i64>, tile<i32>
    return
  }
  testing$func @multicast(%arg0: tile<ptr<f32, <multicast>>>, %arg1: tile<i32>, %arg2: token) {
    %tview = make_tensor_view %arg0, shape = [8], strides = [1] : tile<ptr<f32, <multicast>>> -> tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>
    %pview = make_partition_view %tview : partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
    %reduced_values, %result_token = multimem_load_reduce_view_tko weak %pview[%arg1] token = %arg2 reduction<max> : partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>, tile<i32>, token -> tile<4xf32>, token
    return
  }
}
