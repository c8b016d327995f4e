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

fn is_used_by(buffer: Value, name: &str) -> bool {
    let uses = |user: OpRef| user.full_name() == name || (is_alias(user) && is_used_by(user.output(), name));
    buffer.uses().into_iter().any(|(user, _)| uses(user))
}

pub fn is_read_by_warpgroups(buffer: Value) -> bool {
    is_used_by(root(buffer), ops::Mma::NAME)
}

pub fn is_read_by_threads(buffer: Value) -> bool {
    is_used_by(root(buffer), ops::Read::NAME)
}
