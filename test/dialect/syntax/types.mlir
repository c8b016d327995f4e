// RUN: %prints_as_written

// Every type, with and without its optional parts.

cuda_tile.module @kernels {
  testing$func @tiles(%arg0: tile<i1>, %arg1: tile<2x1x8xbf16>, %arg2: tile<4xptr<tf32>>, %arg3: tile<2xfnv8E5M3FNU>, %arg4: tile<8xi4>, %arg5: token) {
    return
  }
  testing$func @kinds(%arg0: tile<ptr<f32, <multicast>>>, %arg1: tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<unicast>>) {
    return
  }
  testing$func @tensors(%arg0: tensor_view<f64>, %arg1: tensor_view<?x3xi8, strides=[?,1]>) -> tensor_view<f64> {
    return %arg0 : tensor_view<f64>
  }
  testing$func @partition(%arg0: partition_view<tile=(2x4), padding_value = neg_inf, tensor_view<?x?xf16, strides=[1,?]>, dim_map=[1, 0]>) {
    return
  }
  testing$func @strided(%arg0: strided_view<tile=(4), traversal_strides=[3], padding_value = zero, tensor_view<8xf32, strides=[1]>>) {
    return
  }
  testing$func @gather(%arg0: gather_scatter_view<tile=(4), tensor_view<8xf32, strides=[1]>, sparse_dim=0>) {
    return
  }
}
