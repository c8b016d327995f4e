// RUN: %prints_as_written

// One op of each form that computes.

cuda_tile.module @kernels {
  testing$func @floats(%arg0: tile<4xf32>, %arg1: tile<4xi32>) {
    %0 = addf %arg0, %arg0 rounding<zero> flush_to_zero : tile<4xf32>
    %1 = fma %arg0, %arg0, %arg0 : tile<4xf32>
    %2 = maxf %arg0, %arg0 flush_to_zero propagate_nan : tile<4xf32>
    %3 = exp %arg0 rounding<approx> : tile<4xf32>
    %4 = pow %arg0, %arg0 : tile<4xf32>
    %5 = fpowi %arg0, %arg1 : tile<4xf32>, tile<4xi32>
    %6 = cmpf less_than unordered %arg0, %arg0 : tile<4xf32> -> tile<4xi1>
    %7 = select %6, %arg0, %arg0 : tile<4xi1>, tile<4xf32>
    %8 = ftof %arg0 rounding<nearest_away> : tile<4xf32> -> tile<4xtf32>
    %9 = ftoi %arg0 unsigned saturating : tile<4xf32> -> tile<4xi8>
    return
  }
  testing$func @integers(%arg0: tile<4xi32>) {
    %0 = addi %arg0, %arg0 overflow<no_wrap> : tile<4xi32>
    %1 = divi %arg0, %arg0 signed rounding<negative_inf> : tile<4xi32>
    %2 = cmpi not_equal %arg0, %arg0, unsigned : tile<4xi32> -> tile<4xi1>
    %3 = itof %arg0 signed : tile<4xi32> -> tile<4xbf16>
    %4 = pack %arg0 : tile<4xi32> -> tile<16xi8>
    %assume = assume div_by<8, every 2 along 0>, %arg0 : tile<4xi32>
    %assume_assume = assume bounded<-1, ?>, %assume : tile<4xi32>
    %assume_assume_assume = assume same_elements<[2]>, %assume_assume : tile<4xi32>
    return
  }
  testing$func @shapes(%arg0: tile<2x4xi8>, %arg1: tile<i32>, %arg2: tile<2x2xi32>) {
    %0 = permute %arg0 [1, 0] : tile<2x4xi8> -> tile<4x2xi8>
    %1 = mmai %arg0, %0, %arg2 signed unsigned : tile<2x4xi8>, tile<4x2xi8>, tile<2x2xi32>
    %2 = extract %arg0[%arg1, %arg1] : tile<2x4xi8> -> tile<1x4xi8>
    %3 = insert %2, %arg0[%arg1, %arg1] : tile<1x4xi8>, tile<2x4xi8>
    %4 = cat %2, %2 dim = 1 : tile<1x4xi8>, tile<1x4xi8> -> tile<1x8xi8>
    %reduce:2 = reduce %arg0, %arg0 dim=1 identities=[0 : i8, -1 : i8] : tile<2x4xi8>, tile<2x4xi8> -> tile<2xi8>, tile<2xi8>
    (%reduce_lhs0: tile<i8>, %reduce_rhs0: tile<i8>, %reduce_lhs1: tile<i8>, %reduce_rhs1: tile<i8>) {
      yield %reduce_lhs0, %reduce_rhs1 : tile<i8>, tile<i8>
    }
    %5 = scan %arg0 dim=0 reverse=true identities=[0 : i8] : tile<2x4xi8> -> tile<2x4xi8>
    (%arg3: tile<i8>, %arg4: tile<i8>) {
      yield %arg4 : tile<i8>
    }
    return
  }
}
