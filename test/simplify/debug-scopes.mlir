// Plain positions reach bytecode only once they have a scope.
// DEFINE: %{through_bytecode} = tile-translate --mlir-to-cudatilebc | tile-opt --mlir-print-debuginfo
// RUN: tile-opt --synthesize-debug-info-scopes --mlir-print-debuginfo %s | %{through_bytecode} | FileCheck %s
// RUN: cat %s | %{through_bytecode} | not grep add.jl

// CHECK: iota : tile<2xi32> loc(#[[OP:.*]])
// CHECK-DAG: #[[FILE:.*]] = #cuda_tile.di_file<"add.jl" in "src">
// CHECK-DAG: #[[POSITION:.*]] = loc("src/add.jl":7:5)
// CHECK-DAG: #[[SCOPE:.*]] = #cuda_tile.di_subprogram<file = #[[FILE]], line = 6, name = "add", linkageName = "add",
// CHECK-DAG: #[[OP]] = #cuda_tile.di_loc<#[[POSITION]] in #[[SCOPE]]>
cuda_tile.module @m {
  entry @add() {
    %0 = iota : tile<2xi32> loc("numbers"("src/add.jl":7:5))
  } loc("src/add.jl":6:1)
}
