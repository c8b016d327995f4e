// RUN: tile-opt %s --convert-to-tile-gpu --assign-layouts --stage-in-shared --allocate-shared --insert-barriers \
// RUN:   | FileCheck %s --implicit-check-not=tile_gpu.barrier

cuda_tile.module @kernels {
  // CHECK-LABEL: @store_then_load
  // CHECK: tile_gpu.store
  // CHECK: tile_gpu.barrier
  // CHECK-NEXT: tile_gpu.load
  entry @store_then_load(%p: tile<ptr<i32>>, %q: tile<ptr<i32>>, %x: tile<i32>) {
    %stored = store_ptr_tko weak %p, %x : tile<ptr<i32>>, tile<i32> -> token
    %y, %loaded = load_ptr_tko weak %p token=%stored : tile<ptr<i32>> -> tile<i32>, token
    %unordered = store_ptr_tko weak %q, %y : tile<ptr<i32>>, tile<i32> -> token
    return
  }

  // The load of one trip follows the store of the trip before.
  // CHECK-LABEL: @across_trips
  // CHECK: for %
  // CHECK: tile_gpu.barrier
  // CHECK-NEXT: tile_gpu.load
  // CHECK: tile_gpu.barrier
  // CHECK-NEXT: tile_gpu.store
  entry @across_trips(%p: tile<ptr<i32>>, %first: tile<i32>, %end: tile<i32>, %step: tile<i32>) {
    %start = make_token : token
    %last = for %i in (%first to %end, step %step) : tile<i32> iter_values(%before = %start) -> (token) {
      %x, %loaded = load_ptr_tko weak %p token=%before : tile<ptr<i32>> -> tile<i32>, token
      %sum = addi %x, %i : tile<i32>
      %stored = store_ptr_tko weak %p, %sum token=%loaded : tile<ptr<i32>>, tile<i32> -> token
      continue %stored : token
    }
    return
  }

  // One thread runs the atomic, and the others read its result.
  // CHECK-LABEL: @one_atomic
  // CHECK: %[[OLD:.*]], %{{.*}} = tile_gpu.atomic "add"
  // CHECK: tile_gpu.write %[[OLD]]
  // CHECK-NEXT: tile_gpu.barrier
  // CHECK-NEXT: tile_gpu.read
  entry @one_atomic(%p: tile<ptr<i32>>, %x: tile<i32>) {
    %old, %added = atomic_rmw_tko relaxed device %p, add, %x : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    %is_first = cmpi equal %old, %x, signed : tile<i32> -> tile<i1>
    assert %is_first, "not first" : tile<i1>
    return
  }
}
