use super::Op;
use crate::ir::prelude::*;

/// What the ops that reach global memory through pointers have in common.
pub struct Access<'c> {
    pub pointer: Value<'c>,
    pub masks: Vec<Value<'c>>,
    pub token: Value<'c>,
    /// The tile that comes back, else the one that goes out, else the buffer that is filled.
    pub data: Value<'c>,
    pub is_weak: bool,
    pub writes: bool,
    /// Whether one instruction may move several elements.
    pub in_vectors: bool,
}

impl<'c> Access<'c> {
    pub fn of(op: OpRef<'c>) -> Option<Self> {
        let (pointer, masks, token, data, is_weak, writes) = match Op::of(op)? {
            Op::Load(op) => (op.pointer(), op.masks(), op.token(), op.result(), op.semantics().is_none(), false),
            Op::Store(op) => (op.pointer(), op.masks(), op.token(), op.value(), op.semantics().is_none(), true),
            Op::Atomic(op) => (op.pointer(), op.masks(), op.token(), op.result(), false, true),
            Op::AsyncCopy(op) => (op.pointer(), op.masks(), op.token(), op.buffer(), true, false),
            Op::Multimem(op) => (op.pointer(), op.masks(), op.token(), op.result(), false, true),
            _ => return None,
        };
        let in_vectors = is_weak || op.full_name() == super::ops::Multimem::NAME;
        Some(Self { pointer, masks, token, data, is_weak, writes, in_vectors })
    }
}
