// RUN: tile-opt --canonicalize %s | FileCheck %s

cuda_tile.module @m {

// CHECK-LABEL: @rounds_as_told
// CHECK-DAG: %[[UP:.*]] = constant <f32: 0.333333343>
// CHECK-DAG: %[[DOWN:.*]] = constant <f32: 0.333333313>
// CHECK: %[[ROUGH:.*]] = divf {{.*}} rounding<approx>
// CHECK: return %[[UP]], %[[DOWN]], %[[ROUGH]]
testing$func @rounds_as_told() -> (tile<f32>, tile<f32>, tile<f32>) {
  %one = constant <f32: 1.0> : tile<f32>
  %three = constant <f32: 3.0> : tile<f32>
  %up = divf %one, %three rounding<positive_inf> : tile<f32>
  %down = divf %one, %three rounding<zero> : tile<f32>
  %rough = divf %one, %three rounding<approx> : tile<f32>
  return %up, %down, %rough : tile<f32>, tile<f32>, tile<f32>
}

// CHECK-LABEL: @undefined_results_stay
// CHECK: divi
// CHECK: remi
// CHECK: shli
testing$func @undefined_results_stay() -> (tile<i8>, tile<i8>, tile<i8>) {
  %least = constant <i8: -128> : tile<i8>
  %minus_one = constant <i8: -1> : tile<i8>
  %zero = constant <i8: 0> : tile<i8>
  %0 = divi %least, %minus_one signed : tile<i8>
  %1 = remi %least, %zero unsigned : tile<i8>
  %2 = shli %least, %minus_one : tile<i8>
  return %0, %1, %2 : tile<i8>, tile<i8>, tile<i8>
}

// CHECK-LABEL: @constants_do_not_grow
// CHECK-DAG: constant <i32: [15, 25]> : tile<2xi32>
// CHECK-DAG: constant <i32: 25> : tile<4096xi32>
// CHECK: iota
// CHECK-NEXT: muli
// CHECK-NEXT: broadcast
testing$func @constants_do_not_grow() -> (tile<2xi32>, tile<4096xi32>, tile<2xi32>, tile<8x2xi32>) {
  %list = constant <i32: [3, 5]> : tile<2xi32>
  %five = constant <i32: 5> : tile<2xi32>
  %0 = muli %list, %five : tile<2xi32>
  %single = constant <i32: 5> : tile<1xi32>
  %many = broadcast %single : tile<1xi32> -> tile<4096xi32>
  %1 = muli %many, %many : tile<4096xi32>
  %iota = iota : tile<2xi32>
  %2 = muli %iota, %five : tile<2xi32>
  %row = reshape %list : tile<2xi32> -> tile<1x2xi32>
  %3 = broadcast %row : tile<1x2xi32> -> tile<8x2xi32>
  return %0, %1, %2, %3 : tile<2xi32>, tile<4096xi32>, tile<2xi32>, tile<8x2xi32>
}

// Adding +0 turns -0 into +0, and flushing changes subnormals.
// CHECK-LABEL: @floats
// CHECK: %[[QUARTER:.*]] = constant <f32: 2.500000e-01>
// CHECK: %[[SUM:.*]] = addf %arg0,
// CHECK-NEXT: %[[FLUSHED:.*]] = mulf %[[SUM]], %{{.*}} flush_to_zero
// CHECK-NEXT: %[[SCALED:.*]] = mulf %[[FLUSHED]], %[[QUARTER]]
// CHECK-NEXT: return %[[SCALED]]
testing$func @floats(%x: tile<f32>) -> tile<f32> {
  %zero = constant <f32: 0.0> : tile<f32>
  %one = constant <f32: 1.0> : tile<f32>
  %four = constant <f32: 4.0> : tile<f32>
  %0 = subf %x, %zero : tile<f32>
  %1 = mulf %one, %0 : tile<f32>
  %2 = negf %1 : tile<f32>
  %3 = negf %2 : tile<f32>
  %4 = addf %3, %zero : tile<f32>
  %5 = mulf %4, %one flush_to_zero : tile<f32>
  %6 = divf %5, %four : tile<f32>
  return %6 : tile<f32>
}

// CHECK-LABEL: @integers
// CHECK-NEXT: %[[WIDE:.*]] = exti %arg0 unsigned : tile<i8> -> tile<i64>
// CHECK-NEXT: return %[[WIDE]], %arg0
testing$func @integers(%x: tile<i8>) -> (tile<i64>, tile<i8>) {
  %zero = subi %x, %x : tile<i8>
  %0 = addi %zero, %x : tile<i8>
  %1 = exti %0 unsigned : tile<i8> -> tile<i16>
  %2 = exti %1 signed : tile<i16> -> tile<i64>
  %3 = trunci %2 : tile<i64> -> tile<i8>
  return %2, %3 : tile<i64>, tile<i8>
}

// CHECK-LABEL: @selects
// CHECK-NEXT: %[[PICKED:.*]] = select %arg0, %arg2, %arg1
// CHECK-NEXT: return %[[PICKED]], %arg2
testing$func @selects(%c: tile<i1>, %x: tile<i8>, %y: tile<i8>, %z: tile<i8>) -> (tile<i8>, tile<i8>) {
  %true = constant <i1: true> : tile<i1>
  %not = xori %c, %true : tile<i1>
  %inner = select %c, %z, %x : tile<i1>, tile<i8>
  %0 = select %not, %inner, %y : tile<i1>, tile<i8>
  %same = cmpi equal %x, %y, signed : tile<i8> -> tile<i1>
  %1 = select %same, %x, %y : tile<i1>, tile<i8>
  return %0, %1 : tile<i8>, tile<i8>
}

// CHECK-LABEL: @shapes
// CHECK-NEXT: %[[TURNED:.*]] = permute %arg0 [2, 1, 0]
// CHECK-NEXT: return %arg0, %[[TURNED]], %arg1
testing$func @shapes(%x: tile<2x4x8xi8>, %y: tile<2x4x8xi8>) -> (tile<2x4x8xi8>, tile<8x4x2xi8>, tile<2x4x8xi8>) {
  %flat = reshape %x : tile<2x4x8xi8> -> tile<64xi8>
  %0 = reshape %flat : tile<64xi8> -> tile<2x4x8xi8>
  %1 = permute %x [1, 2, 0] : tile<2x4x8xi8> -> tile<4x8x2xi8>
  %2 = permute %1 [1, 0, 2] : tile<4x8x2xi8> -> tile<8x4x2xi8>
  %zero = constant <i32: 0> : tile<i32>
  %one = constant <i32: 1> : tile<i32>
  %both = cat %x, %y dim = 1 : tile<2x4x8xi8>, tile<2x4x8xi8> -> tile<2x8x8xi8>
  %3 = extract %both[%zero, %one, %zero] : tile<2x8x8xi8> -> tile<2x4x8xi8>
  return %0, %2, %3 : tile<2x4x8xi8>, tile<8x4x2xi8>, tile<2x4x8xi8>
}

// CHECK-LABEL: @slices_of_a_broadcast
// CHECK-NEXT: broadcast %arg0 : tile<1x4xi8> -> tile<8x4xi8>
// CHECK-NEXT: broadcast %arg0 : tile<1x4xi8> -> tile<2x4xi8>
// CHECK-NEXT: extract {{.*}} -> tile<2x2xi8>
testing$func @slices_of_a_broadcast(%x: tile<1x4xi8>, %i: tile<i32>, %j: tile<i32>) -> (tile<2x4xi8>, tile<2x2xi8>) {
  %all = broadcast %x : tile<1x4xi8> -> tile<8x4xi8>
  %0 = extract %all[%i, %j] : tile<8x4xi8> -> tile<2x4xi8>
  %1 = extract %all[%i, %j] : tile<8x4xi8> -> tile<2x2xi8>
  return %0, %1 : tile<2x4xi8>, tile<2x2xi8>
}

// CHECK-LABEL: @only_implied_assumptions_go
// CHECK-NEXT: assume div_by<8>
// CHECK-NEXT: assume bounded<0, ?>
// CHECK-NEXT: assume div_by<16>
// CHECK-NEXT: assume bounded<-5, 99>
// CHECK-NEXT: return
testing$func @only_implied_assumptions_go(%x: tile<i32>) -> tile<i32> {
  %0 = assume div_by<8>, %x : tile<i32>
  %1 = assume bounded<0, ?>, %0 : tile<i32>
  %2 = assume div_by<4>, %1 : tile<i32>
  %3 = assume div_by<16>, %2 : tile<i32>
  %4 = assume bounded<-5, ?>, %3 : tile<i32>
  %5 = assume bounded<-5, 99>, %4 : tile<i32>
  return %5 : tile<i32>
}

// CHECK-LABEL: @tokens
// CHECK-NEXT: %[[STORED:.*]] = store_ptr_tko
// CHECK-NEXT: %{{.*}}, %[[ACQUIRED:.*]] = load_ptr_tko acquire
// CHECK-NEXT: join_tokens %[[STORED]], %[[ACQUIRED]] :
testing$func @tokens(%p: tile<ptr<i32>>, %x: tile<i32>) -> token {
  %fresh = make_token : token
  %stored = store_ptr_tko weak %p, %x : tile<ptr<i32>>, tile<i32> -> token
  %unused, %loaded = load_ptr_tko weak %p token=%stored : tile<ptr<i32>> -> tile<i32>, token
  %flag, %acquired = load_ptr_tko acquire device %p : tile<ptr<i32>> -> tile<i32>, token
  %all = join_tokens %fresh, %stored, %loaded, %acquired : token
  return %all : token
}

}
