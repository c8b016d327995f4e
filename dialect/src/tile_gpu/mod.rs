//! The `tile_gpu` dialect: the few ops that all of Tile IR comes down to, and tiles with layouts.

mod access;
mod shaped;

pub use crate::generated::tile_gpu::*;
pub use access::Access;
pub use shaped::{Element, Shaped};

impl<'c> ops::Map<'c> {
    /// The map as the op that it names. Its attributes are that op's; its operands and types may not be.
    pub fn scalar_op(self) -> Option<crate::cuda_tile::Op<'c>> {
        crate::cuda_tile::Op::named(self.function(), self.operation())
    }
}

impl<'c> ops::Launch<'c> {
    pub fn entry(self) -> Option<crate::cuda_tile::ops::Entry<'c>> {
        crate::ffi::find_symbol(self.operation(), self.kernel()).and_then(crate::cuda_tile::ops::Entry::of)
    }
}
