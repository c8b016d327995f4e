//! Elementwise ops that give an operand back, or that have a cheaper form.

use super::{Rewriter, float, integer, number, source, splat};
use crate::{
    cuda_tile::{ComparisonPredicate, Number, Op, RoundingMode, Signedness, ops},
    ir::prelude::*,
};
use std::cmp::Ordering;

pub fn fold<'c>(rewriter: Rewriter<'c>, op: Op<'c>) -> Option<Value<'c>> {
    match (op, &rewriter.op.inputs()[..]) {
        (Op::Select(op), _) => select(rewriter, op),
        (Op::Offset(op), _) => (splat(op.offset())? == 0).then(|| op.ptr()),
        (_, &[input]) => unary(rewriter, op, input),
        (_, &[lhs, rhs]) if number(lhs)?.is_float() => float_binary(rewriter, op, lhs, rhs),
        (_, &[lhs, rhs]) => integer_binary(rewriter, op, lhs, rhs),
        _ => None,
    }
}

fn unary<'c>(rewriter: Rewriter<'c>, op: Op<'c>, input: Value<'c>) -> Option<Value<'c>> {
    let is_like_result = |value: &Value| value.r#type() == rewriter.op.output().r#type();
    if matches!(op, Op::Bitcast(_) | Op::PtrToPtr(_)) && is_like_result(&input) {
        return Some(input);
    }
    let inner = source(input)?;
    let original = || inner.operation().inputs()[0];
    match (op, inner) {
        (Op::NegF(_), Op::NegF(_))
        | (Op::NegI(_), Op::NegI(_))
        | (Op::TruncI(_), Op::ExtI(_))
        | (Op::PtrToInt(_), Op::IntToPtr(_))
        | (Op::IntToPtr(_), Op::PtrToInt(_))
        | (Op::Unpack(_), Op::Pack(_))
        | (Op::Pack(_), Op::Unpack(_)) => Some(original()).filter(is_like_result),
        (Op::AbsF(_), Op::AbsF(_)) | (Op::Ceil(_) | Op::Floor(_), Op::Ceil(_) | Op::Floor(_)) => Some(input),
        (Op::Bitcast(_), Op::Bitcast(_)) | (Op::PtrToPtr(_), Op::PtrToPtr(_)) | (Op::AbsF(_), Op::NegF(_)) => {
            Some(rewriter.with_inputs(&[original()]))
        }
        (Op::ExtI(outer), Op::ExtI(inner))
            if inner.signedness() == outer.signedness() || inner.signedness() == Signedness::Unsigned =>
        {
            let wide = ops::ExtI::build(rewriter.location, outer.to().r#type(), inner.from(), inner.signedness());
            Some(rewriter.value(wide))
        }
        _ => None,
    }
}

fn integer_binary<'c>(rewriter: Rewriter<'c>, op: Op<'c>, lhs: Value<'c>, rhs: Value<'c>) -> Option<Value<'c>> {
    let filled = |bits: u64| Some(rewriter.constant(rewriter.op.output().r#type(), &[bits]));
    if lhs == rhs {
        return match op {
            Op::AndI(_) | Op::OrI(_) | Op::MinI(_) | Op::MaxI(_) => Some(lhs),
            Op::SubI(_) | Op::XOrI(_) => filled(0),
            Op::CmpI(op) => filled(integer::holds(op.comparison_predicate(), Ordering::Equal).into()),
            _ => None,
        };
    }
    let commutes = matches!(op, Op::AddI(_) | Op::MulI(_) | Op::AndI(_) | Op::OrI(_) | Op::XOrI(_));
    let (other, constant) = if commutes && splat(lhs).is_some() { (rhs, lhs) } else { (lhs, rhs) };
    let (bits, all_ones) = (splat(constant)?, integer::bits(-1, number(constant)?));
    match (op, bits) {
        (Op::AddI(_) | Op::SubI(_) | Op::OrI(_) | Op::XOrI(_) | Op::ShLI(_) | Op::ShRI(_), 0) => Some(other),
        (Op::MulI(_) | Op::DivI(_), 1) => Some(other),
        (Op::MulI(_) | Op::AndI(_), 0) => Some(constant),
        (Op::RemI(_), 1) => filled(0),
        (Op::AndI(_), _) if bits == all_ones => Some(other),
        (Op::OrI(_), _) if bits == all_ones => Some(constant),
        (Op::XOrI(_), _) if bits == all_ones => negated(other),
        _ => None,
    }
}

/// The value whose bits this one inverts.
fn negated(value: Value<'_>) -> Option<Value<'_>> {
    let (op, all_ones) = (ops::XOrI::of(value.producer()?)?, Some(integer::bits(-1, number(value)?)));
    [(op.lhs(), op.rhs()), (op.rhs(), op.lhs())].into_iter().find(|pair| splat(pair.1) == all_ones).map(|pair| pair.0)
}

fn float_binary<'c>(rewriter: Rewriter<'c>, op: Op<'c>, lhs: Value<'c>, rhs: Value<'c>) -> Option<Value<'c>> {
    let commutes = matches!(op, Op::AddF(_) | Op::MulF(_));
    let (other, constant) = if commutes && splat(lhs).is_some() { (rhs, lhs) } else { (lhs, rhs) };
    let (bits, number) = (splat(constant)?, number(constant)?);
    let value = float::widened(bits, number)?;
    // Two zeros of opposite signs add up to +0, or to -0 if rounded down.
    let adds_nothing = |term: f64, mode| term == 0.0 && term.is_sign_positive() == (mode == RoundingMode::NegativeInf);
    let is_neutral = match op {
        Op::AddF(op) => adds_nothing(value, op.rounding_mode()),
        Op::SubF(op) => adds_nothing(-value, op.rounding_mode()),
        Op::MulF(_) => value == 1.0,
        Op::DivF(op) if !matches!(op.rounding_mode(), RoundingMode::Approx | RoundingMode::Full) => {
            let (tile, mode, flushes) = (op.result().r#type(), op.rounding_mode(), op.flush_to_zero());
            let factor = rewriter.constant(tile, &[float::exact_reciprocal(bits, number)?]);
            return Some(rewriter.value(ops::MulF::build(rewriter.location, tile, lhs, factor, mode, flushes)));
        }
        _ => false,
    };
    // A constant that is left is a NaN, whose bits the GPU may change.
    (is_neutral && !float::flushes(op) && splat(other).is_none()).then_some(other)
}

fn select<'c>(rewriter: Rewriter<'c>, op: ops::Select<'c>) -> Option<Value<'c>> {
    let (condition, if_true, if_false) = (op.cond(), op.val_if_true(), op.val_if_false());
    if if_true == if_false {
        return Some(if_true);
    }
    if let Some(bits) = splat(condition) {
        return Some(if bits == 1 { if_true } else { if_false });
    }
    if let Some(opposite) = negated(condition) {
        return Some(rewriter.with_inputs(&[opposite, if_false, if_true]));
    }
    let on_same_condition =
        |value: Value<'c>| ops::Select::of(value.producer()?).filter(|inner| inner.cond() == condition);
    if let Some(inner) = on_same_condition(if_true) {
        return Some(rewriter.with_inputs(&[condition, inner.val_if_true(), if_false]));
    }
    if let Some(inner) = on_same_condition(if_false) {
        return Some(rewriter.with_inputs(&[condition, if_true, inner.val_if_false()]));
    }
    if let Some(Op::CmpI(test)) = source(condition)
        && [[if_true, if_false], [if_false, if_true]].contains(&[test.lhs(), test.rhs()])
    {
        return match test.comparison_predicate() {
            ComparisonPredicate::Equal => Some(if_false),
            ComparisonPredicate::NotEqual => Some(if_true),
            _ => None,
        };
    }
    let (location, tile) = (rewriter.location, if_true.r#type());
    match (number(if_true)?, splat(if_true)?, splat(if_false)?) {
        (Number::I1, 1, 0) => Some(condition),
        (Number::I1, 0, 1) => Some(rewriter.value(ops::XOrI::build(location, tile, condition, if_false))),
        (wide, 1, 0) if !wide.is_float() => {
            Some(rewriter.value(ops::ExtI::build(location, tile, condition, Signedness::Unsigned)))
        }
        _ => None,
    }
}
