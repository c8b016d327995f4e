// What cuTile Python seldom or never writes comes back from bytecode as it was.
// RUN: tile-opt --no-implicit-module %s | grep . > %t
// RUN: tile-translate --mlir-to-cudatilebc %s | tile-translate --cudatilebc-to-mlir | grep . | diff %t -

!many = !cuda_tile.partition_view<tile=(4), tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>>
!rows = !cuda_tile.gather_scatter_view<tile=(4x2), padding_value = nan, tensor_view<?x3xf32, strides=[?,1]>, sparse_dim=0>
!windows = !cuda_tile.strided_view<tile=(4x2), traversal_strides=[3,1], tensor_view<?x3xf32, strides=[?,1]>, dim_map=[1, 0]>

cuda_tile.module @kernels {
  global private constant @table alignment = 64 <f16: [0.5, -2.0]> : tile<2xf16>
  entry @numbers(%n: tile<i32>) optimization_hints=<sm_90 = {occupancy = 2}> {
    %table = get_global @table : tile<ptr<f16>>
    %few = constant <i1: [true, false, false, true]> : tile<4xi1>
    %more = constant <i1: [1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1]> : tile<16xi1>
    %all = constant <i1: true> : tile<64xi1>
    %tensor = constant <tf32: [1.5, -3.0]> : tile<2xtf32>
    %half_bytes = constant <f4E2M1FN: [0.5, -6.0]> : tile<2xf4E2M1FN>
    %unsigned = constant <fnv8E5M3FNU: 1.125> : tile<4xfnv8E5M3FNU>
    %wide = constant <f64: [-0.0, 2.5]> : tile<2xf64>
    %least = reduce %wide dim=0 identities=[-1.0 : f64] : tile<2xf64> -> tile<f64> (%a: tile<f64>, %b: tile<f64>) {
      yield %b : tile<f64>
    }
    %iota = iota : tile<4xi32>
    %runs = assume div_by<8, every 2 along 0>, %iota : tile<4xi32>
    %same = assume same_elements<[1]>, %runs : tile<4xi32>
    %bounded = assume bounded<-1, ?>, %same : tile<4xi32>
    %sums = scan %iota dim=0 reverse=true identities=[-1 : i32] : tile<4xi32> -> tile<4xi32> (%a: tile<i32>, %b: tile<i32>) {
      yield %a : tile<i32>
    }
    %part = extract %iota[%n] : tile<4xi32> -> tile<2xi32>
    %whole = insert %part, %sums[%n] : tile<2xi32>, tile<4xi32>
    %power = fpowi %wide, %part : tile<2xf64>, tile<2xi32>
    %bytes = pack %iota : tile<4xi32> -> tile<16xi8>
    %nibbles = unpack %bytes : tile<16xi8> -> tile<32xi4>
    for unsigned %i in (%n to %n, step %n) : tile<i32> {}
    loop { return }
  }
  entry @memory(%p: tile<ptr<f32>>, %m: tile<ptr<f32, <multicast>>>, %n: tile<i32>) {
    %scratch = alloca num_elem = 3, alignment = 8 global : tile<ptr<f64>>
    %0 = gdc_wait_tko -> token
    %1 = gdc_launch_dependents_tko token = %0 -> token
    %2 = memory_fence_alias_tko %1
    %iota = iota : tile<4xi32>
    %matrix = make_tensor_view %p, shape = [%n, 3], strides = [%n, 1] : tile<i32> -> tensor_view<?x3xf32, strides=[?,1]>
    %rows = make_gather_scatter_view %matrix : !rows
    %tile, %3 = load_view_tko acquire sys %rows[%iota, %n] token = %2 : !rows, tile<4xi32>, tile<i32> -> tile<4x2xf32>, token
    %windows = make_strided_view %matrix : !windows
    %4 = store_view_tko weak %tile, %windows[%n, %n] inbounds = [false, true] : tile<4x2xf32>, !windows, tile<i32> -> token
    %5 = atomic_red_view_tko relaxed device %windows[%n, %n], addf, %tile : tile<4x2xf32>, !windows, tile<i32> -> token
    %vector = make_tensor_view %m, shape = [8], strides = [1]
        : tile<ptr<f32, <multicast>>> -> tensor_view<8xf32, strides=[1], #cuda_tile.ptr_attr<multicast>>
    %many = make_partition_view %vector : !many
    %sum, %6 = multimem_load_reduce_view_tko weak %many[%n] token = %5 : !many, tile<i32>, token -> tile<4xf32>, token
    %7 = multimem_store_view_tko weak %many, %sum[%n] : !many, tile<4xf32>, tile<i32> -> token
    %8 = multimem_reduce_view_tko relaxed sys %many, %sum[%n] : !many, tile<4xf32>, tile<i32> -> token
  }
}
