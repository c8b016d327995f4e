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

/// The ops that use `buffer` itself or one of its aliases, but for those that make them.
pub fn users(buffer: Value) -> Vec<OpRef> {
    buffer
        .uses()
        .into_iter()
        .flat_map(|(user, _)| if is_alias(user) { users(user.output()) } else { vec![user] })
        .collect()
}

pub fn is_read_by_warpgroups(buffer: Value) -> bool {
    users(root(buffer)).iter().any(|user| user.full_name() == ops::Mma::NAME)
}

pub fn is_read_by_threads(buffer: Value) -> bool {
    users(root(buffer)).iter().any(|user| user.full_name() == ops::Read::NAME)
}
