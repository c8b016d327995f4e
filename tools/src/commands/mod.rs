//! The main of each tool. They are in the library so that the wheel holds them, and LLVM, once.

pub mod tile_opt;
pub mod tile_run;
pub mod tile_translate;
pub mod tilec;
