//! The `cuda_tile` dialect: Tile IR as front ends write it.

mod dense;
mod hints;
mod number;

pub use crate::generated::cuda_tile::*;
pub use dense::{Dense, scalar, scalar_bits};
pub use number::Number;

/// An extent or stride of a `tensor_view` that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

impl ops::For<'_> {
    /// How the counter is compared with the bounds.
    pub fn signedness(self) -> Signedness {
        if self.unsigned_cmp() { Signedness::Unsigned } else { Signedness::Signed }
    }
}
