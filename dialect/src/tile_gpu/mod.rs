//! The `tile_gpu` dialect: the few ops that all of Tile IR comes down to, and tiles with layouts.

mod access;
mod shaped;

pub use crate::generated::tile_gpu::*;
pub use access::Access;
pub use shaped::{Element, Shaped};
