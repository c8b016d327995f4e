//! Integer ops on bit patterns.

use crate::cuda_tile::{
    ComparisonPredicate, Number, Op, RoundingMode,
    Signedness::{self, Signed, Unsigned},
};
use std::{cmp::Ordering, ops::RangeInclusive};

pub fn value(bits: u64, number: Number, signedness: Signedness) -> i128 {
    let unused = 64 - number.bits();
    if signedness == Signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
}

/// Wraps around.
pub fn bits(value: i128, number: Number) -> u64 {
    value as u64 & u64::MAX >> (64 - number.bits())
}

pub fn range(number: Number, signedness: Signedness) -> RangeInclusive<i128> {
    let count = 1i128 << number.bits();
    if signedness == Signed { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
}

pub fn holds(predicate: ComparisonPredicate, order: Ordering) -> bool {
    match predicate {
        ComparisonPredicate::Equal => order.is_eq(),
        ComparisonPredicate::NotEqual => order.is_ne(),
        ComparisonPredicate::LessThan => order.is_lt(),
        ComparisonPredicate::LessThanOrEqual => order.is_le(),
        ComparisonPredicate::GreaterThan => order.is_gt(),
        ComparisonPredicate::GreaterThanOrEqual => order.is_ge(),
    }
}

/// The result, before it wraps around.
pub fn evaluate(op: Op, number: Number, arguments: &[u64]) -> Option<i128> {
    let (&a, &b) = arguments.first().zip(arguments.last())?;
    let read = |signedness| [a, b].map(|bits| value(bits, number, signedness));
    let [left, right] = read(Unsigned);
    let shift = || (b < number.bits().into()).then_some(b);
    Some(match op {
        Op::AddI(_) => left + right,
        Op::SubI(_) => left - right,
        Op::MulI(_) => a.wrapping_mul(b).into(),
        Op::MulhiI(_) => ((u128::from(a) * u128::from(b)) >> number.bits()) as i128,
        Op::DivI(op) => quotient(read(op.signedness()), op.rounding(), range(number, op.signedness()))?,
        Op::RemI(op) => {
            let [left, right] = read(op.signedness());
            left - right * quotient([left, right], RoundingMode::Zero, range(number, op.signedness()))?
        }
        Op::NegI(_) => -left,
        Op::AbsI(_) => read(Signed)[0].abs(),
        Op::MaxI(op) => read(op.signedness()).into_iter().max()?,
        Op::MinI(op) => read(op.signedness()).into_iter().min()?,
        Op::ShLI(_) => left << shift()?,
        Op::ShRI(op) => read(op.signedness())[0] >> shift()?,
        Op::AndI(_) => left & right,
        Op::OrI(_) => left | right,
        Op::XOrI(_) => left ^ right,
        Op::ExtI(op) => read(op.signedness())[0],
        Op::TruncI(_) => left,
        Op::CmpI(op) => {
            let [left, right] = read(op.signedness());
            holds(op.comparison_predicate(), left.cmp(&right)).into()
        }
        _ => return None,
    })
}

fn quotient([left, right]: [i128; 2], rounding: RoundingMode, range: RangeInclusive<i128>) -> Option<i128> {
    let toward_zero = left.checked_div(right)?;
    let lost = (left % right).signum() * right.signum();
    let rounded = match rounding {
        RoundingMode::NegativeInf => toward_zero + lost.min(0),
        RoundingMode::PositiveInf => toward_zero + lost.max(0),
        _ => toward_zero,
    };
    range.contains(&rounded).then_some(rounded)
}
