// RUN: tile-opt %s --convert-to-tile-gpu --divide-large-tiles | tile-opt | FileCheck %s

cuda_tile.module @kernels {
  // CHECK-LABEL: @independent
  // CHECK: for %
  // CHECK: tile_gpu.load {{.*}} -> (!cuda_tile.tile<8192xf32>,
  entry @independent(%from: tile<ptr<f32>>, %to: tile<ptr<f32>>, %i: tile<i32>) {
    %x = make_tensor_view %from, shape = [65536], strides = [1] : tensor_view<65536xf32, strides=[1]>
    %y = make_tensor_view %to, shape = [65536], strides = [1] : tensor_view<65536xf32, strides=[1]>
    %xs = make_partition_view %x : partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>
    %ys = make_partition_view %y : partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>
    %tile, %loaded = load_view_tko weak %xs[%i] : partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>, tile<i32> -> tile<65536xf32>, token
    %stored = store_view_tko weak %tile, %ys[%i] : tile<65536xf32>, partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>, tile<i32> -> token
    return
  }

  // The arrays may overlap, so the whole load has to come first.
  // CHECK-LABEL: @ordered
  // CHECK-NOT: for %
  // CHECK: tile_gpu.load {{.*}} -> (!cuda_tile.tile<65536xf32>,
  entry @ordered(%from: tile<ptr<f32>>, %to: tile<ptr<f32>>, %i: tile<i32>) {
    %x = make_tensor_view %from, shape = [65536], strides = [1] : tensor_view<65536xf32, strides=[1]>
    %y = make_tensor_view %to, shape = [65536], strides = [1] : tensor_view<65536xf32, strides=[1]>
    %xs = make_partition_view %x : partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>
    %ys = make_partition_view %y : partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>
    %tile, %loaded = load_view_tko weak %xs[%i] : partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>, tile<i32> -> tile<65536xf32>, token
    %stored = store_view_tko weak %tile, %ys[%i] token = %loaded : tile<65536xf32>, partition_view<tile=(65536), tensor_view<65536xf32, strides=[1]>>, tile<i32> -> token
    return
  }
}
