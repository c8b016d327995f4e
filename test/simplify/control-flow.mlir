// RUN: tile-opt --canonicalize %s | FileCheck %s

cuda_tile.module @m {

// CHECK-LABEL: @known_branches
// CHECK-NEXT: print_tko "taken"
// CHECK-NEXT: return %arg0
// CHECK-NEXT: }
testing$func @known_branches(%x: tile<i32>, %y: tile<i32>) -> tile<i32> {
  %true = constant <i1: true> : tile<i1>
  %false = constant <i1: false> : tile<i1>
  assert %true, "holds" : tile<i1>
  if %false { print_tko "skipped" -> token }
  if %true {
    print_tko "taken" -> token
    return %x : tile<i32>
  }
  print_tko "unreachable" -> token
  return %y : tile<i32>
}

// CHECK-LABEL: @results_of_a_branch
// CHECK-NEXT: %[[PICKED:.*]] = select %arg0, %arg1, %arg2
// CHECK-NEXT: if %arg0 {
// CHECK-NEXT: print_tko
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: return %arg1, %[[PICKED]]
testing$func @results_of_a_branch(%c: tile<i1>, %x: tile<i32>, %y: tile<i32>) -> (tile<i32>, tile<i32>) {
  %same, %unused, %picked = if %c -> (tile<i32>, tile<i32>, tile<i32>) {
    print_tko "then" -> token
    %sum = addi %x, %y : tile<i32>
    yield %x, %sum, %x : tile<i32>, tile<i32>, tile<i32>
  } else {
    yield %x, %y, %y : tile<i32>, tile<i32>, tile<i32>
  }
  return %same, %picked : tile<i32>, tile<i32>
}

// From -1 to 1 is no trip if unsigned, and one trip of step 2 if signed.
// CHECK-LABEL: @known_trips
// CHECK-NEXT: %[[FIRST:.*]] = constant <i32: -1>
// CHECK-NEXT: %[[SUM:.*]] = addi %arg0, %[[FIRST]]
// CHECK-NEXT: return %[[SUM]]
testing$func @known_trips(%x: tile<i32>) -> tile<i32> {
  %first = constant <i32: -1> : tile<i32>
  %end = constant <i32: 1> : tile<i32>
  %step = constant <i32: 2> : tile<i32>
  %0 = for unsigned %i in (%first to %end, step %step) : tile<i32> iter_values(%v = %x) -> (tile<i32>) {
    print_tko "never" -> token
    continue %i : tile<i32>
  }
  %1 = for %i in (%first to %end, step %step) : tile<i32> iter_values(%v = %0) -> (tile<i32>) {
    %sum = addi %v, %i : tile<i32>
    continue %sum : tile<i32>
  }
  return %1 : tile<i32>
}

// %fixed never changes, and %idle feeds only itself. %step has no used result, but feeds %sum.
// CHECK-LABEL: @carried_values
// CHECK-NEXT: %[[LOOP:.*]]:2 = for {{.*}} iter_values(%[[STEP:.*]] = %arg0, %[[SUM:.*]] = %arg1)
// CHECK-NEXT: addi %[[STEP]], %arg1
// CHECK-NEXT: addi %[[SUM]], %[[STEP]]
// CHECK-NEXT: continue
// CHECK: return %arg1, %[[LOOP]]#1
testing$func @carried_values(%x: tile<i32>, %y: tile<i32>) -> (tile<i32>, tile<i32>) {
  %r:4 = for %i in (%x to %y, step %y) : tile<i32> iter_values(%fixed = %y, %idle = %x, %step = %x, %sum = %y)
      -> (tile<i32>, tile<i32>, tile<i32>, tile<i32>) {
    %0 = muli %idle, %sum : tile<i32>
    %1 = addi %step, %fixed : tile<i32>
    %2 = addi %sum, %step : tile<i32>
    continue %fixed, %0, %1, %2 : tile<i32>, tile<i32>, tile<i32>, tile<i32>
  }
  return %r#0, %r#3 : tile<i32>, tile<i32>
}

// CHECK-LABEL: @an_early_continue_counts
// CHECK: for {{.*}} iter_values
// CHECK: continue %loopIdx
testing$func @an_early_continue_counts(%c: tile<i1>, %x: tile<i32>) -> tile<i32> {
  %zero = constant <i32: 0> : tile<i32>
  %one = constant <i32: 1> : tile<i32>
  %r = for %i in (%zero to %one, step %one) : tile<i32> iter_values(%v = %x) -> (tile<i32>) {
    if %c { continue %i : tile<i32> }
    continue %v : tile<i32>
  }
  return %r : tile<i32>
}

// The first loop runs once. The second may never end, so it stays with what decides that.
// CHECK-LABEL: @open_loops
// CHECK-NEXT: loop iter_values(%{{[^,]*}} = %arg0) : tile<i32> {
// CHECK: break{{$}}
testing$func @open_loops(%x: tile<i32>, %y: tile<i32>) {
  %once = loop iter_values(%v = %x) : tile<i32> -> tile<i32> { break %v : tile<i32> }
  %r = loop iter_values(%v = %once, %idle = %y) : tile<i32>, tile<i32> -> tile<i32> {
    %done = cmpi equal %v, %y, signed : tile<i32> -> tile<i1>
    if %done { break %idle : tile<i32> }
    %0 = addi %v, %v : tile<i32>
    %1 = muli %idle, %v : tile<i32>
    continue %0, %1 : tile<i32>, tile<i32>
  }
}

}
