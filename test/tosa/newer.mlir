// What LLVM 22 lacks or refuses is checked, and nothing of it is lost.
// RUN: tile-opt %s --tosa-check-profile | FileCheck %s
// RUN: tile-opt %s --tosa-infer-target | tile-opt --tosa-check-profile | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt --tosa-check-profile | FileCheck %s
// RUN: tile-opt %s --pass-pipeline="builtin.module(tosa-check-profile)" | FileCheck %s
// RUN: not tile-opt %s --tosa-check-profile="profiles=pro_fp specification_version=1.0" 2>&1 | FileCheck %s --check-prefix=OLD

!blocks = tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>

// CHECK: extensions = [shape, mx_common, mx_fp4e2m1]
module attributes {tosa.target_env = #tosa.target_env<specification_version = "1.1.draft", level = "8k", profiles = [pro_fp], extensions = [shape, mx_common, mx_fp4e2m1]>} {
  func.func @main(%x: tensor<2x2xf32>, %bytes: tensor<2xi8>, %blocks: !blocks) {
    %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
    %four = "tosa.const_shape"() <{values = dense<4> : tensor<1xindex>}> : () -> !tosa.shape<1>
    // CHECK: "tosa.assert_equal_shape"
    // OLD: 'tosa.assert_equal_shape' op cannot run: it is used, which needs extension shape and version 1.1.draft
    "tosa.assert_equal_shape"(%four, %four) <{allow_broadcast = false}> : (!tosa.shape<1>, !tosa.shape<1>) -> ()
    // CHECK: "tosa.matmul"
    // OLD: 'tosa.matmul' op cannot run: a rank is not 3, which needs version 1.1.draft
    %product = "tosa.matmul"(%x, %x, %zero, %zero) : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2xf32>
    // CHECK: tosa.cast{{.*}}%arg1{{.*}} {input_unsigned = true}
    // OLD: 'tosa.cast' op cannot run: input_unsigned is true, which needs version 1.1.draft
    %floats = "tosa.cast"(%bytes) <{input_unsigned = true}> : (tensor<2xi8>) -> tensor<2xf32>
    // CHECK: "tosa.cast"(%arg2) : (tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>>)
    // OLD: needs extension mx_common and extension mx_fp4e2m1 and version 1.1.draft
    %plain = "tosa.cast"(%blocks) : (!blocks) -> tensor<32xf32>
    return
  }
}
