// RUN: tile-opt %s --split-input-file --verify-diagnostics --tosa-check-profile="profiles=pro_int" -o /dev/null

func.func @runs(%x: tensor<1x2x2x3xi8>) -> tensor<1x4x2x3xi8> {
  %by = tosa.const_shape {values = dense<[0, 0, 1, 1, 0, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %with = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.pad %x, %by, %with : (tensor<1x2x2x3xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x4x2x3xi8>
  return %0 : tensor<1x4x2x3xi8>
}

// -----

// expected-error@below {{1 of 4 ops cannot run on "profiles=pro_int level=8k specification_version=1.0"}}
module {
  func.func @every_reason(%x: tensor<1x1x1x1xbf16>, %zero: tensor<1xbf16>) {
    // expected-error@below {{it has input bf16, acc_type f32, which needs profile pro_fp and extension bf16; input_zp is not a constant, which needs extension dynamic; output_zp is not a constant, which needs extension dynamic; stride is 9000, over level 8k's 8192, which needs level none}}
    %0 = tosa.avg_pool2d %x, %zero, %zero {acc_type = f32, kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 9000, 1>} : (tensor<1x1x1x1xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<1x1x1x1xbf16>
    return
  }
}

// -----

// expected-error@below {{no target allows (foreign op): 3 (1 arith.addf, 1 math.sqrt, 1 tensor.empty)}}
module {
  func.func @other_dialects(%x: tensor<2xf32>) {
    // expected-error@below {{'arith.addf' op cannot run: it is an op from outside TOSA}}
    %0 = arith.addf %x, %x : tensor<2xf32>
    // expected-error@below {{'math.sqrt' op cannot run}}
    %1 = math.sqrt %x : tensor<2xf32>
    // expected-error@below {{'tensor.empty' op cannot run}}
    %2 = tensor.empty() : tensor<2xf32>
    return
  }
}

// -----

// expected-error@below {{3 of 6 ops}}
module {
  // expected-error@below {{tensor<?xi32> has a dynamic extent, which needs version 1.1.draft}}
  func.func @unknown_shapes(%x: tensor<?xi32>) {
    // expected-error@below {{tensor<?xi32> has a dynamic extent, which needs level none, or version 1.1.draft; tensor<*xi32> is unranked, which needs level none}}
    %0 = tosa.abs %x : (tensor<?xi32>) -> tensor<*xi32>
    // expected-error@below {{tensor<*xi32> is unranked}}
    %1 = tosa.clz %0 : (tensor<*xi32>) -> tensor<*xi32>
    %2 = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
    return
  }
}

// -----

// expected-error@below {{3 of 4 ops}}
module {
  // expected-error@below {{tensor<2xf64> has an element type that TOSA lacks, which no target allows}}
  tosa.variable @wide : tensor<2xf64>
  // expected-error@below {{it is on i8, which needs extension variable; tensor<?xi8> has a dynamic extent}}
  tosa.variable @open : tensor<?xi8>
  // expected-error@below {{it has no body to run}}
  func.func private @elsewhere()
}

// -----

// expected-error@below {{2 of 4 ops}}
module {
  // expected-error@below {{has an element type that TOSA lacks}}
  func.func @quantized(%x: tensor<2x!quant.uniform<i8:f32, 0.5>>) {
    // expected-error@below {{has an element type that TOSA lacks}}
    %0 = tosa.identity %x : (tensor<2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x!quant.uniform<i8:f32, 0.5>>
    return
  }
}

// -----

func.func @malformed(%x: tensor<2xi64>, %y: tensor<3xi64>) {
  // expected-error@below {{broadcast-compatible}}
  %0 = tosa.add %x, %y : (tensor<2xi64>, tensor<3xi64>) -> tensor<3xi64>
  return
}
