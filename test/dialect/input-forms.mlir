// Kernels without a module, as tileirdisasm prints them, and as editors save them.

// RUN: tile-opt %s | FileCheck %s
// RUN: %python %S/Inputs/resave.py %s utf-8-sig %t.bom && tile-opt %t.bom | FileCheck %s
// RUN: %python %S/Inputs/resave.py %s utf-16 %t.wide && not tile-opt %t.wide 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: error: {{.*}}.wide: the text is UTF-16; save it as UTF-8

// RUN: not tile-opt %t.missing 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: cannot open input file '{{.*}}.missing'

// A failed run leaves the output file alone.
// RUN: tile-opt %s -o %t.out && echo nonsense | not tile-opt -o %t.out && FileCheck %s < %t.out

// CHECK: cuda_tile.module @kernels {
// CHECK-NEXT: entry @power(%arg0: tile<f32>) {
// CHECK-NEXT: pow %arg0, %arg0 : tile<f32>
// CHECK-NEXT: return
#before = loc("power.py":1:0)
entry @power(%x: tile<f32>) {
  fpowf %x, %x : tile<f32> loc(#after)
} loc(#before)
#after = loc("power.py":2:4)
