//! `libtilec_c.so`: the C API of `include/tilec-c`, which documents it, and the plugin for `mlir-opt`.

// Every function here rests on one promise: that the caller keeps to the headers.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn)]

mod border;
mod compile;
mod cuda_tile;
mod registration;
#[cfg(mlir_from_clang)]
mod trait_names;
