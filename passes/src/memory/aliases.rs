//! A buffer's slots and views, which all name its memory.

use tilec_dialect::{
    ir::prelude::*,
    tile_gpu::{Op, ops},
};

pub fn is_alias(op: OpRef) -> bool {
    matches!(Op::of(op), Some(Op::Slot(_) | Op::View(_)))
}

/// The result of the `alloc` that `buffer` comes from.
pub fn root(buffer: Value) -> Value {
    buffer.producer().filter(|&op| is_alias(op)).map_or(buffer, |op| root(op.inputs()[0]))
}

pub fn is_read_by_warpgroups(buffer: Value) -> bool {
    fn is_read(buffer: Value) -> bool {
        let reads = |user: OpRef| user.full_name() == ops::Mma::NAME || (is_alias(user) && is_read(user.output()));
        buffer.uses().into_iter().any(|(user, _)| reads(user))
    }
    is_read(root(buffer))
}
