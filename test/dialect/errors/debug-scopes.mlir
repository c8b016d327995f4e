// Each error is reported at the place in the front end's source.

// RUN: split-file %s %t
// RUN: cat %t/scopes %t/block | not tile-opt 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: cat %t/scopes %t/name | not tile-opt 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: cat %t/scopes %t/outside | not tile-opt 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: cat %t/scopes %t/global | not tile-opt 2>&1 | FileCheck %s --check-prefix=GLOBAL

//--- scopes
#file = #cuda_tile.di_file<"k.py" in "src">
#unit = #cuda_tile.di_compile_unit<file = #file>
#k = #cuda_tile.di_subprogram<file = #file, line = 1, name = "k", linkageName = "k", compileUnit = #unit>
#block = #cuda_tile.di_lexical_block<scope = #k, file = #file, line = 2>
#in_k = #cuda_tile.di_loc<loc("k.py":1:4) in #k>
#in_block = #cuda_tile.di_loc<loc("k.py":2:8) in #block>

//--- block
// BLOCK: k.py:2:8: error: 'cuda_tile.entry' op needs a subprogram as its debug scope
entry @k() {} loc(#in_block)

//--- name
// NAME: k.py:1:4: error: 'cuda_tile.entry' op is called "other", but its debug scope says "k"
entry @other() {} loc(#in_k)

//--- outside
// OUTSIDE: k.py:2:8: error: 'cuda_tile.return' op has a debug scope that is not within that of its entry
entry @k() { return loc(#in_block) }

//--- global
// GLOBAL: k.py:1:4: error: 'cuda_tile.global' op cannot have a debug scope
global @g <i8: 0> : tile<1xi8> loc(#in_k)
