//! The folders and patterns of `--canonicalize`. None changes a defined result, but for the payload of a NaN.
//!
//! A folder gives the value that stands for an op's one result. A pattern rewrites the op itself. Each gives `None`
//! only if it has changed nothing.

mod branches;
mod constants;
mod float;
mod identities;
mod integer;
mod loops;
mod ordering;
mod promises;
mod rewriter;
mod shapes;

use crate::{
    cuda_tile::{Dense, Number, Op, ops, types::Tile},
    ir::prelude::*,
};
pub(crate) use rewriter::Rewriter;

pub use branches::take_branch;
pub use constants::evaluate;

pub(crate) fn simplify(rewriter: Rewriter) -> bool {
    let Some(op) = Op::of(rewriter.op) else { return false };
    let rewritten = match op {
        Op::Constant(_) => None,
        Op::If(op) => branches::simplify(rewriter, op),
        Op::For(op) => loops::simplify_for(rewriter, op),
        Op::Loop(_) => loops::simplify_loop(rewriter),
        Op::Assert(op) => promises::drop_true_assert(rewriter, op),
        Op::JoinTokens(op) => ordering::simplify_join(rewriter, op),
        Op::LoadPtrTko(op) => ordering::drop_load(rewriter, op.memory_ordering_semantics(), op.token()),
        Op::LoadViewTko(op) => ordering::drop_load(rewriter, op.memory_ordering_semantics(), op.token()),
        _ => fold(rewriter, op).map(|value| rewriter.replace(rewriter.op, &[value])),
    };
    rewritten.is_some()
}

fn fold<'c>(rewriter: Rewriter<'c>, op: Op<'c>) -> Option<Value<'c>> {
    match op {
        Op::Assume(op) => promises::fold_assume(op),
        _ => (constants::fold(rewriter, op))
            .or_else(|| shapes::fold(rewriter, op))
            .or_else(|| identities::fold(rewriter, op)),
    }
}

fn elements(value: Value<'_>) -> Option<Dense<'_>> {
    Some(ops::Constant::of(value.producer()?)?.value())
}

/// The bits of a constant whose elements are all equal.
pub fn splat(value: Value) -> Option<u64> {
    elements(value)?.splat()
}

/// The type of the elements, if the value is a tile of numbers.
pub fn number(value: Value) -> Option<Number> {
    Number::of(Tile::of(value.r#type())?.element())
}

/// The value of a constant whose elements are one integer.
pub fn whole_splat(value: Value, signedness: crate::cuda_tile::Signedness) -> Option<i128> {
    Some(integer::value(splat(value)?, number(value)?, signedness))
}

/// The op that gives a value.
pub fn source(value: Value<'_>) -> Option<Op<'_>> {
    Op::of(value.producer()?)
}
