// RUN: tile-opt --fuse-fma %s | FileCheck %s

cuda_tile.module @m {

// CHECK-LABEL: @either_side
// CHECK-NEXT: %[[A:.*]] = fma %arg0, %arg1, %arg2 rounding<zero>
// CHECK-NEXT: %[[MINUS_A:.*]] = negf %[[A]]
// CHECK-NEXT: %[[B:.*]] = fma %arg0, %arg2, %[[MINUS_A]]
// CHECK-NEXT: %[[MINUS_Y:.*]] = negf %arg1
// CHECK-NEXT: fma %[[MINUS_Y]], %arg2, %[[B]] flush_to_zero
// CHECK-NEXT: return
testing$func @either_side(%x: tile<f32>, %y: tile<f32>, %z: tile<f32>) -> tile<f32> {
  %xy = mulf %x, %y rounding<zero> : tile<f32>
  %a = addf %z, %xy rounding<zero> : tile<f32>
  %xz = mulf %x, %z : tile<f32>
  %b = subf %xz, %a : tile<f32>
  %yz = mulf %y, %z flush_to_zero : tile<f32>
  %c = subf %b, %yz flush_to_zero : tile<f32>
  return %c : tile<f32>
}

// CHECK-LABEL: @shared_or_unlike
// CHECK-NOT: fma
testing$func @shared_or_unlike(%x: tile<f32>) -> tile<f32> {
  %shared = mulf %x, %x : tile<f32>
  %a = addf %shared, %shared : tile<f32>
  %rounded = mulf %a, %x rounding<zero> : tile<f32>
  %flushed = mulf %a, %x flush_to_zero : tile<f32>
  %b = addf %rounded, %flushed : tile<f32>
  return %b : tile<f32>
}

}
