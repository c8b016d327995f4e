//! `assume` and `assert`, where they say nothing new.

use super::{Rewriter, splat};
use crate::{
    cuda_tile::{attributes::*, ops},
    ir::prelude::*,
};

pub fn fold_assume<'c>(op: ops::Assume<'c>) -> Option<Value<'c>> {
    let before = |later: &ops::Assume<'c>| ops::Assume::of(later.value().producer()?);
    let is_known = splat(op.value()).is_some()
        || std::iter::successors(Some(op), before).skip(1).any(|earlier| implies(earlier.predicate(), op.predicate()));
    is_known.then(|| op.value())
}

fn implies(known: Attribute, stated: Attribute) -> bool {
    if let Some((known, stated)) = DivBy::of(known).zip(DivBy::of(stated)) {
        known.divisor() >= stated.divisor() && (known.every(), known.along()) == (stated.every(), stated.along())
    } else if let Some((known, stated)) = Bounded::of(known).zip(Bounded::of(stated)) {
        known.lb() >= stated.lb() && known.ub().unwrap_or(i64::MAX) <= stated.ub().unwrap_or(i64::MAX)
    } else if let Some((known, stated)) = SameElements::of(known).zip(SameElements::of(stated)) {
        known.values().iter().zip(stated.values()).all(|(known, stated)| known % stated == 0)
    } else {
        false
    }
}

pub fn drop_true_assert(rewriter: Rewriter, op: ops::Assert) -> Option<()> {
    (splat(op.condition())? == 1).then(|| rewriter.erase(rewriter.op))
}
