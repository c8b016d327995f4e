//! What the IR is: the `cuda_tile` and `tile_gpu` dialects, typed views of them, their verifiers and
//! Tile IR bytecode.

pub mod bytecode;
pub mod canonical;
pub mod cuda_tile;
mod error;
mod ffi;
mod generated;
mod input;
pub mod ir;
pub mod layout;
mod nesting;
pub mod ods;
pub mod opt;
mod output;
pub mod pass;
mod position;
pub mod stage;
pub mod tile_gpu;
pub mod upstream;
mod verify;

pub use error::{Error, capture};
pub use ffi::{context, load_dialects, root, set_location, tile_context};
pub use input::{as_module_text, keep_piped_input, piped_input, read};
pub use output::{Printing, print};
pub use position::{Position, debug_scope};
pub use verify::{check_type, verify};
