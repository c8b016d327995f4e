// RUN: not tile-opt %s --tosa-check-profile 2>&1 | FileCheck %s

// CHECK: memref<4xf32> is not a tensor
func.func @takes_memory(%x: memref<4xf32>) {
  return
}
