// RUN: not tile-opt %s --tosa-check-profile=level=8k 2>&1 | FileCheck %s --implicit-check-not=tosa.exp

// An option that names no profile leaves both.
func.func @computes(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = tosa.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK: memref<4xf32> is not a tensor
// CHECK: "profiles=pro_int,pro_fp level=8k
func.func @takes_memory(%x: memref<4xf32>) {
  return
}
