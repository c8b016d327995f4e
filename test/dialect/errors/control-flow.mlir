// RUN: tile-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{cannot have results}}
cuda_tile.entry @k() -> tile<i8> {}

// -----

// expected-error @below {{takes tiles of rank 0, not !cuda_tile.tile<2xi8>}}
cuda_tile.entry @k(%a: tile<2xi8>) {}

// -----

// expected-error @below {{each set of hints needs an architecture of its own}}
cuda_tile.entry @k() optimization_hints=<sm_90 = {}, sm_90 = {}> {}

// -----

// expected-error @below {{has a body that takes () in place of (!cuda_tile.tile<i8>)}}
"cuda_tile.entry"() <{sym_name = "k", function_type = (!cuda_tile.tile<i8>) -> ()}> ({
  cuda_tile.return
}) : () -> ()

// -----

// expected-error @below {{has 0 parameters but attributes for 1}}
"cuda_tile.entry"() <{sym_name = "k", function_type = () -> (), arg_attrs = [{}]}> ({
  cuda_tile.return
}) : () -> ()

// -----

cuda_tile.testing$func @f(%a: tile<i1>) {
  // expected-error @below {{has results, so it needs an else}}
  if %a -> (tile<i1>) { yield %a : tile<i1> }
}

// -----

cuda_tile.testing$func @f(%a: tile<i1>) {
  // expected-error @below {{has a branch that gives (!cuda_tile.tile<i1>) where () is needed}}
  if %a { yield %a : tile<i1> }
}

// -----

cuda_tile.testing$func @f(%a: tile<i1>, %b: tensor_view<8xf32, strides=[1]>) {
  // expected-error @below {{carries tiles and tokens, not !cuda_tile.tensor_view<8xf32, strides=[1]>}}
  if %a -> (tensor_view<8xf32, strides=[1]>) { return } else { return }
}

// -----

cuda_tile.testing$func @f(%a: tile<f32>) {
  // expected-error @below {{cannot count in !cuda_tile.tile<f32>}}
  for %i in (%a to %a, step %a) : tile<f32> {}
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{carries 1 values but states 0 types}}
  for %i in (%a to %a, step %a) : tile<i32> iter_values(%x = %a) {}
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>, %b: tile<i64>) {
  // expected-error @below {{needs one type for its bounds and its step}}
  "cuda_tile.for"(%a, %b, %a) ({ ^body: cuda_tile.continue })
      : (!cuda_tile.tile<i32>, !cuda_tile.tile<i64>, !cuda_tile.tile<i32>) -> ()
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{carries (!cuda_tile.tile<i32>) but gives ()}}
  "cuda_tile.for"(%a, %a, %a, %a) ({ ^body: cuda_tile.continue })
      : (!cuda_tile.tile<i32>, !cuda_tile.tile<i32>, !cuda_tile.tile<i32>, !cuda_tile.tile<i32>) -> ()
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  for %i in (%a to %a, step %a) : tile<i32> {
    // expected-error @below {{leaves only a loop, with nothing but ifs in between}}
    break
  }
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  for %i in (%a to %a, step %a) : tile<i32> {
    // expected-error @below {{leaves only an entry, with nothing but ifs and loops in between}}
    return
  }
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  loop {
    // expected-error @below {{gives (!cuda_tile.tile<i32>) where () is needed}}
    continue %a : tile<i32>
  }
}

// -----

cuda_tile.testing$func @f() {
  loop : tile<i32> {
    // expected-error @below {{gives () where (!cuda_tile.tile<i32>) is needed}}
    break
  }
}

// -----

cuda_tile.testing$func @f() {
  loop {
    // expected-error @below {{ends only an if, a reduce or a scan}}
    yield
  }
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{is not inside a for or a loop}}
  continue
}

// -----

cuda_tile.testing$func @f(%a: tile<i32>) {
  // expected-error @below {{has 2 conversions for 1 values}}
  print_tko "%d and %d", %a : tile<i32> -> token
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{has a % that starts no conversion in "100%"}}
  print_tko "100%" -> token
}

// -----

cuda_tile.testing$func @f() {
  // expected-error @below {{has a str that is not UTF-8}}
  print_tko "\FF" -> token
}

// -----

cuda_tile.module @m {
  // expected-error @below {{cannot stand directly in a module, which holds entries and globals}}
  %0 = make_token : token
}

// -----

cuda_tile.module @m {
  entry @k() {
    // expected-error @below {{cannot stand inside an entry}}
    %0 = arith.constant 1 : i32
  }
}

// -----

cuda_tile.module @m {
  // expected-error @below {{cannot have a zero byte in its name}}
  entry @"a\00b"() {}
}
