//! What the IR is: the `cuda_tile` and `tile_gpu` dialects, typed views of them, their verifiers and
//! Tile IR bytecode.

mod bytecode;
pub mod cuda_tile;
mod error;
mod ffi;
mod generated;
mod input;
pub mod ir;
pub mod layout;
pub mod ods;
pub mod opt;
pub mod pass;
mod position;
pub mod tile_gpu;
pub mod upstream;
mod verify;

pub use error::{Error, capture};
pub use ffi::{context, root};
pub use input::read;
pub use position::Position;
pub use verify::verify;
