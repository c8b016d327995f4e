// RUN: tile-opt %s --canonicalize --cse --loop-invariant-code-motion | FileCheck %s

cuda_tile.module @kernels {
  // CHECK-LABEL: @dead_code
  // CHECK-NEXT: load_ptr_tko acquire
  // CHECK-NEXT: atomic_rmw_tko
  // CHECK-NEXT: loop {
  // CHECK-NEXT: }
  // CHECK-NEXT: return
  entry @dead_code(%p: tile<ptr<i32>>, %n: tile<i32>) {
    divi %n, %n signed : tile<i32>
    load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    load_ptr_tko acquire device %p : tile<ptr<i32>> -> tile<i32>, token
    atomic_rmw_tko relaxed device %p, add, %n : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    for %i in (%n to %n, step %n) : tile<i32> {}
    loop {}
  }

  // An `if` that only leaves is not dead.
  // CHECK-LABEL: @early_exits
  // CHECK: if %arg0 {
  // CHECK-NEXT: continue
  // CHECK: if %arg0 {
  // CHECK-NEXT: break
  // CHECK: if %arg0 {
  // CHECK-NEXT: return
  entry @early_exits(%c: tile<i1>) {
    loop {
      if %c { continue }
      if %c { break }
      if %c { return }
    }
  }

  // CHECK-LABEL: @loads_merge_only_between_stores
  // CHECK-NEXT: %[[BEFORE:.*]], %{{.*}} = load_ptr_tko
  // CHECK-NEXT: store_ptr_tko
  // CHECK-NEXT: %[[AFTER:.*]], %{{.*}} = load_ptr_tko
  // CHECK-NEXT: print_tko "%d %d %d", %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
  entry @loads_merge_only_between_stores(%p: tile<ptr<i32>>, %n: tile<i32>) {
    %a, %0 = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    %b, %1 = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    store_ptr_tko weak %p, %n : tile<ptr<i32>>, tile<i32> -> token
    %c, %2 = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
    print_tko "%d %d %d", %a, %b, %c : tile<i32>, tile<i32>, tile<i32> -> token
  }

  // CHECK-LABEL: @only_arithmetic_is_hoisted
  // CHECK: muli
  // CHECK-NEXT: for
  // CHECK-NEXT: divi
  // CHECK-NEXT: load_ptr_tko
  // CHECK-NEXT: tile_gpu.read
  entry @only_arithmetic_is_hoisted(%p: tile<ptr<i32>>, %n: tile<i32>, %end: tile<i32>) {
    %buffer = tile_gpu.alloc : !tile_gpu.buffer<[], i32, offsets = []>
    for %i in (%n to %end, step %n) : tile<i32> {
      %a = muli %n, %n : tile<i32>
      %b = divi %n, %n signed : tile<i32>
      %c, %0 = load_ptr_tko weak %p : tile<ptr<i32>> -> tile<i32>, token
      %d = tile_gpu.read %buffer [] : (!tile_gpu.buffer<[], i32, offsets = []>) -> !cuda_tile.tile<i32>
      print_tko "%d %d %d %d", %a, %b, %c, %d : tile<i32>, tile<i32>, tile<i32>, tile<i32> -> token
    }
  }
}
