// RUN: tile-opt --loop-split %s | FileCheck %s
// RUN: tile-opt --loop-split=split-threshold=3 %s | FileCheck %s --check-prefix=LARGE
// RUN: not tile-opt --loop-split=split-threshold=few %s 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: split-threshold is a count, not "few"

cuda_tile.module @m {

// CHECK-LABEL: @small_branch
// CHECK: %[[END:.*]] = mini %arg2, %arg1 signed
// CHECK-NEXT: %[[START:.*]] = maxi %arg2, %arg0 signed
// CHECK-NEXT: for %{{.*}} in (%arg0 to %[[END]],
// CHECK-NOT: print_tko
// CHECK: for %{{.*}} in (%[[START]] to %arg1,
// CHECK-NOT: if
// CHECK: print_tko
// LARGE-LABEL: @small_branch
// LARGE-NOT: mini
entry @small_branch(%first: tile<i32>, %end: tile<i32>, %limit: tile<i32>) {
  %one = constant <i32: 1> : tile<i32>
  for %i in (%first to %end, step %one) : tile<i32> {
    %late = cmpi greater_than_or_equal %i, %limit, signed : tile<i32> -> tile<i1>
    if %late { print_tko "late" -> token }
  }
}

// CHECK-LABEL: @left_whole
// CHECK-NOT: mini
// LARGE-LABEL: @left_whole
entry @left_whole(%first: tile<i32>, %end: tile<i32>, %limit: tile<i32>) {
  for %i in (%first to %end, step %end) : tile<i32> {
    %other_sign = cmpi less_than %i, %limit, unsigned : tile<i32> -> tile<i1>
    if %other_sign { print_tko "a" -> token }
    %moving = muli %i, %i : tile<i32>
    %varies = cmpi less_than %i, %moving, signed : tile<i32> -> tile<i1>
    if %varies { print_tko "b" -> token }
  }
  for %i in (%first to %end, step %end) : tile<i32> {
    %early = cmpi less_than %i, %limit, signed : tile<i32> -> tile<i1>
    if %early { print_tko "c" -> token }
  } {cuda_tile.loop_split = 0}
}

}
