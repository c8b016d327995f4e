//! Ops that rearrange elements, and chains of them.

use super::{Rewriter, source, splat};
use crate::{
    cuda_tile::{Op, ops, types::Tile},
    ir::prelude::*,
};

pub fn fold<'c>(rewriter: Rewriter<'c>, op: Op<'c>) -> Option<Value<'c>> {
    if !matches!(op, Op::Reshape(_) | Op::Broadcast(_) | Op::Permute(_) | Op::Extract(_) | Op::Insert(_)) {
        return None;
    }
    let (input, tile) = (rewriter.op.inputs()[0], rewriter.op.output().r#type());
    match (op, source(input)) {
        (Op::Permute(op), _) if op.permutation().is_sorted() => Some(input),
        (Op::Permute(outer), Some(Op::Permute(inner))) => {
            let axes: Vec<_> = outer.permutation().iter().map(|&axis| inner.permutation()[axis as usize]).collect();
            Some(rewriter.value(ops::Permute::build(rewriter.location, tile, inner.source(), &axes)))
        }
        (Op::Permute(_), _) => None,
        _ if input.r#type() == tile => Some(input),
        (Op::Reshape(_), Some(Op::Reshape(inner))) => Some(rewriter.with_inputs(&[inner.source()])),
        (Op::Broadcast(_), Some(Op::Broadcast(inner))) => Some(rewriter.with_inputs(&[inner.source()])),
        (Op::Extract(op), Some(Op::Cat(joined))) if joined.lhs().r#type() == tile => {
            let half = splat(op.indices()[joined.dim() as usize])?;
            [joined.lhs(), joined.rhs()].get(half as usize).copied()
        }
        (Op::Extract(op), Some(Op::Insert(inner))) if inner.indices() == op.indices() => {
            Some(inner.source()).filter(|slice| slice.r#type() == tile)
        }
        (Op::Extract(_), Some(Op::Broadcast(inner))) => {
            let (from, to) = (Tile::of(inner.source().r#type())?.shape(), Tile::of(tile)?.shape());
            let whole = Tile::of(input.r#type())?.shape();
            // Slices differ only along an axis that is cut and was not repeated.
            let are_alike = (0..to.len()).all(|axis| from[axis] == 1 || to[axis] == whole[axis]);
            are_alike.then(|| rewriter.value(ops::Broadcast::build(rewriter.location, tile, inner.source())))
        }
        _ => None,
    }
}
