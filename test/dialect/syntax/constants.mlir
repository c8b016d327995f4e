// RUN: %prints_as_written

// Globals, and constants of each kind of number.

cuda_tile.module @kernels {
  global @counter <i64: 0> : tile<1xi64>
  global private constant @table alignment = 64 <f16: [5.000000e-01, -2.000000e+00]> : tile<2xf16>
  entry @constants() {
    %0 = get_global @table : tile<ptr<f16>>
    %cst_i1 = constant <i1: [true, false, false, true]> : tile<4xi1>
    %true = constant <i1: true> : tile<64x64xi1>
    %cst_i8 = constant <i8: [[-128, 127], [0, -1]]> : tile<2x2xi8>
    %cst_-9223372036854775808_i64 = constant <i64: -9223372036854775808> : tile<i64>
    %cst_f32 = constant <f32: [0x7FC00001, 0xFF800000, -0.000000e+00, 1.000000e-01]> : tile<4xf32>
    %cst_tf32 = constant <tf32: 1.500000e+00> : tile<2xtf32>
    %cst_f4E2M1FN = constant <f4E2M1FN: [5.000000e-01, -6.000000e+00]> : tile<2xf4E2M1FN>
    %cst_fnv8E5M3FNU = constant <fnv8E5M3FNU: [0xFF, 0.000000e+00, 1.125000e+00, 1.146880e+05]> : tile<4xfnv8E5M3FNU>
    return
  }
}
