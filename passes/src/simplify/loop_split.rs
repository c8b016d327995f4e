//! Cuts a `for` in two at the trip where comparisons with its counter change their results.

use super::masks;
use melior::ir::attribute::IntegerAttribute;
use tilec_dialect::{
    canonical::{number, splat, take_branch},
    cuda_tile::{
        ComparisonPredicate::{self, *},
        Dense, IntegerOverflow, Number,
        Signedness::{Signed, Unsigned},
        ops,
    },
    ir::prelude::*,
};

/// The threshold for an op and everything in it.
const HINT: &str = "cuda_tile.loop_split";
/// Each split doubles a body, and with it every loop around it.
const MAX_OPS: usize = 2000;

pub struct Split<'c> {
    /// Trips whose counter is below this are early, and the others late.
    pub boundary: Value<'c>,
    /// Comparisons, with their results on early trips.
    pub early: Vec<(ops::CmpI<'c>, bool)>,
    /// Whether they have the opposite results on late trips.
    pub are_opposite_later: bool,
}

/// `threshold` is the fewest ops in a branch that is worth a split, and 0 for never.
pub fn split_loops<'c>(context: &'c Context, root: OpRef<'c>, threshold: usize) {
    let loops: Vec<_> = root.descendants().into_iter().filter_map(ops::For::of).collect();
    // Inner loops go first, because a split erases the loop and all inside it.
    for looping in loops.into_iter().rev() {
        let (at, inside) = (Cursor::before(context, looping.operation()), looping.operation().descendants());
        if inside.len() > MAX_OPS || number(looping.step()).is_none_or(|counter| counter == Number::I1) {
            continue;
        }
        let comparisons: Vec<_> = inside.into_iter().filter_map(ops::CmpI::of).collect();
        let is_worthwhile = |test: &&ops::CmpI| decides_large_branch(**test, threshold);
        let of_branch = comparisons.iter().filter(is_worthwhile).find_map(|&test| at_comparison(at, looping, test));
        let of_masks =
            || (threshold_at(looping.operation(), threshold) > 0).then(|| masks::split(at, looping, &comparisons))?;
        if let Some(split) = of_branch.or_else(of_masks) {
            apply(at, looping, &split);
        }
    }
}

fn threshold_at(op: OpRef, default: usize) -> usize {
    let hinted = std::iter::once(op).chain(op.ancestors()).find(|op| op.has_attribute(HINT));
    let hint = hinted.and_then(|op| op.attribute(HINT).and_then(IntegerAttribute::try_from).ok());
    hint.and_then(|hint| usize::try_from(hint.value()).ok()).unwrap_or(default)
}

fn decides_large_branch(test: ops::CmpI, default: usize) -> bool {
    test.result().uses().into_iter().filter(|&(user, _)| ops::If::of(user).is_some()).any(|(branching, _)| {
        let size = |branch: BlockRef| branch.ops().into_iter().map(|op| 1 + op.descendants().len()).sum::<usize>();
        let largest = branching.bodies().into_iter().map(size).max().unwrap_or(0);
        (1..=largest).contains(&threshold_at(branching, default))
    })
}

pub fn counter(looping: ops::For<'_>) -> Value<'_> {
    looping.operation().bodies()[0].parameters()[0]
}

/// How a comparison of a rising side with a fixed one behaves.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub early_result: bool,
    /// Whether the trips on which the sides are equal are early.
    pub is_inclusive: bool,
}

impl Crossing {
    pub fn of(predicate: ComparisonPredicate, lhs_rises: bool) -> Option<Self> {
        let (is_less, holds_if_equal) = match predicate {
            LessThan => (true, false),
            LessThanOrEqual => (true, true),
            GreaterThan => (false, false),
            GreaterThanOrEqual => (false, true),
            Equal | NotEqual => return None,
        };
        let early_result = is_less == lhs_rises;
        Some(Self { early_result, is_inclusive: early_result == holds_if_equal })
    }
}

pub fn constant<'c>(at: Cursor<'c>, tile: Type<'c>, bits: u64) -> Value<'c> {
    at.value(ops::Constant::build(at.location, tile, Dense::new(at.context, tile, &[bits])))
}

/// For a comparison of the counter with a value from outside the loop.
fn at_comparison<'c>(at: Cursor<'c>, looping: ops::For<'c>, test: ops::CmpI<'c>) -> Option<Split<'c>> {
    let (lhs_rises, sign, scalar) = (test.lhs() == counter(looping), looping.signedness(), looping.step().r#type());
    let (rising, limit) = if lhs_rises { (test.lhs(), test.rhs()) } else { (test.rhs(), test.lhs()) };
    let crossing = Crossing::of(test.comparison_predicate(), lhs_rises)?;
    if rising != counter(looping) || test.signedness() != sign {
        return None;
    }
    let mut boundary = if looping.operation().contains(limit) { constant(at, scalar, splat(limit)?) } else { limit };
    if crossing.is_inclusive {
        // No counter reaches the largest integer, so that serves where one more would wrap.
        let largest = u64::MAX >> (64 - number(limit)?.bits() + u32::from(sign == Signed));
        let (below_largest, one) = (constant(at, scalar, largest - 1), constant(at, scalar, 1));
        let capped = at.value(ops::MinI::build(at.location, scalar, boundary, below_largest, sign));
        boundary = at.value(ops::AddI::build(at.location, scalar, capped, one, IntegerOverflow::None));
    }
    Some(Split { boundary, early: vec![(test, crossing.early_result)], are_opposite_later: true })
}

fn apply<'c>(at: Cursor<'c>, looping: ops::For<'c>, split: &Split<'c>) {
    let (op, sign, scalar) = (looping.operation(), looping.signedness(), looping.step().r#type());
    let end = at.value(ops::MinI::build(at.location, scalar, split.boundary, looping.upper_bound(), sign));
    let start = at.value(ops::MaxI::build(at.location, scalar, split.boundary, looping.lower_bound(), sign));
    let start = if splat(looping.step()) == Some(1) { start } else { next_trip(at, looping, start) };

    let first = at.copy(op, &mut ValueMap::default());
    first.set_input(1, end);
    op.set_input(0, start);
    let first_carried = op.operand_count() - op.result_count();
    first.outputs().into_iter().zip(first_carried..).for_each(|(result, position)| op.set_input(position, result));

    let early_result = |original: OpRef| Some(split.early.iter().find(|(test, _)| test.operation() == original)?.1);
    let twins = op.descendants().into_iter().zip(first.descendants());
    let known: Vec<_> = twins.filter_map(|(late, early)| Some((early, late, early_result(late)?))).collect();
    decide(at.context, first, known.iter().map(|&(early, _, result)| (early, result)));
    if split.are_opposite_later {
        decide(at.context, op, known.iter().map(|&(_, late, result)| (late, !result)));
    }
}

/// The first counter from `start` on, or a value that ends the loop. No step of this wraps.
fn next_trip<'c>(at: Cursor<'c>, looping: ops::For<'c>, start: Value<'c>) -> Value<'c> {
    let (location, step, scalar) = (at.location, looping.step(), start.r#type());
    let minus = |lhs, rhs| at.value(ops::SubI::build(location, scalar, lhs, rhs, IntegerOverflow::None));
    let modulo_step = |distance| at.value(ops::RemI::build(location, scalar, distance, step, Unsigned));
    let gap = modulo_step(minus(step, modulo_step(minus(start, looping.lower_bound()))));
    let end = at.value(ops::MaxI::build(location, scalar, looping.upper_bound(), start, looping.signedness()));
    let advance = at.value(ops::MinI::build(location, scalar, gap, minus(end, start), Unsigned));
    at.value(ops::AddI::build(location, scalar, start, advance, IntegerOverflow::None))
}

/// Replaces comparisons by their results, and then takes the branches in the loop's own block that they decide.
fn decide<'c>(context: &'c Context, looping: OpRef<'c>, tests: impl Iterator<Item = (OpRef<'c>, bool)>) {
    for (test, result) in tests {
        test.replace_with(&[constant(Cursor::before(context, test), test.output().r#type(), result.into())]);
    }
    // From the last one up, since taking a branch may erase what follows it.
    for branching in looping.bodies()[0].ops().into_iter().rev().filter_map(ops::If::of) {
        if let Some(result) = splat(branching.condition()) {
            take_branch(context, branching, result == 1);
        }
    }
}
