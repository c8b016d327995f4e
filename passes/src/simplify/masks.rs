//! Finds the first trips of a loop on which a mask is the same in every element.
//!
//! Causal attention keeps a score where `trip * 64 + iota(64) <= first_query + iota(128)`. That holds for the
//! whole tile while `trip * 64 + 63 <= first_query`, so only the last trips need the mask.

use super::loop_split::{Crossing, Split, constant, counter};
use tilec_dialect::{
    canonical::{number, source, whole_splat},
    cuda_tile::{
        ComparisonPredicate::LessThanOrEqual, IntegerOverflow, Number, Op, RoundingMode, Signedness::Signed, ops,
        types::Tile,
    },
    ir::prelude::*,
};

/// These keep the sums below far within 64 bits, and the search short.
const MAX_FACTOR: i64 = 1 << 20;
const MAX_OFFSET: i64 = 1 << 40;
const MAX_STEPS: usize = 64;

/// Each element is, modulo 2^32, `slope * counter`, plus the `terms`, plus a number from `least` to `most`.
#[derive(Default)]
struct Affine<'c> {
    slope: i64,
    /// Single elements from outside the loop, with their factors.
    terms: Vec<(i64, Value<'c>)>,
    least: i64,
    most: i64,
    steps: usize,
}

impl<'c> Affine<'c> {
    fn of(looping: ops::For<'c>, value: Value<'c>) -> Option<Self> {
        let mut sum = Self::default();
        sum.add(looping, 1, value).map(|()| sum)
    }

    fn add(&mut self, looping: ops::For<'c>, factor: i64, value: Value<'c>) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS || factor.abs() > MAX_FACTOR {
            return None;
        }
        let count = element_count(value)?;
        if let Some(known) = known(value) {
            return self.add_range(factor * known, factor * known);
        } else if value == counter(looping) {
            self.slope += factor;
            return Some(());
        } else if count == 1 && !looping.operation().contains(value) {
            self.terms.push((factor, value));
            return Some(());
        }
        match source(value)? {
            Op::Iota(_) => self.add_range(0, factor * (count - 1)),
            Op::Reshape(_) | Op::Broadcast(_) | Op::Permute(_) | Op::Assume(_) => {
                self.add(looping, factor, value.producer()?.inputs()[0])
            }
            Op::AddI(op) => self.add(looping, factor, op.lhs()).and_then(|()| self.add(looping, factor, op.rhs())),
            Op::SubI(op) => self.add(looping, factor, op.lhs()).and_then(|()| self.add(looping, -factor, op.rhs())),
            Op::MulI(op) => match known(op.rhs()) {
                Some(scale) => self.add(looping, factor * scale, op.lhs()),
                None => self.add(looping, factor * known(op.lhs())?, op.rhs()),
            },
            _ => None,
        }
    }

    fn add_range(&mut self, one_end: i64, other_end: i64) -> Option<()> {
        self.least += one_end.min(other_end);
        self.most += one_end.max(other_end);
        (self.least.abs().max(self.most.abs()) <= MAX_OFFSET).then_some(())
    }
}

/// A constant integer, also where it has been spread over a tile.
fn known(mut value: Value) -> Option<i64> {
    while matches!(source(value), Some(Op::Reshape(_) | Op::Broadcast(_))) {
        value = value.producer()?.inputs()[0];
    }
    whole_splat(value, Signed).map(|known| known as i64)
}

fn element_count(value: Value) -> Option<i64> {
    Some(Tile::of(value.r#type())?.shape().iter().product())
}

/// Whether a mask picks the elements of a tile. One that only guards accesses costs too little to be worth a split.
fn selects(mask: Value, depth: usize) -> bool {
    mask.uses().into_iter().any(|(user, position)| match Op::of(user) {
        Some(Op::Select(_)) => position == 0 && element_count(mask) > Some(1),
        Some(Op::Reshape(_) | Op::Broadcast(_) | Op::AndI(_) | Op::OrI(_) | Op::XOrI(_)) => {
            depth > 0 && selects(user.output(), depth - 1)
        }
        _ => false,
    })
}

struct Mask<'c> {
    test: ops::CmpI<'c>,
    crossing: Crossing,
    rising: Affine<'c>,
    fixed: Affine<'c>,
}

impl<'c> Mask<'c> {
    fn of(looping: ops::For<'c>, test: ops::CmpI<'c>) -> Option<Self> {
        if test.signedness() != Signed || number(test.lhs()) != Some(Number::I32) || !selects(test.result(), 6) {
            return None;
        }
        let (lhs, rhs) = (Affine::of(looping, test.lhs())?, Affine::of(looping, test.rhs())?);
        let crossing = Crossing::of(test.comparison_predicate(), lhs.slope > 0)?;
        let (rising, fixed) = if lhs.slope > 0 { (lhs, rhs) } else { (rhs, lhs) };
        (rising.slope > 0 && fixed.slope == 0).then_some(Self { test, crossing, rising, fixed })
    }

    /// The counter below which every rising element is below every fixed one, or `first` if one of them may wrap.
    fn boundary(&self, wide: Wide<'c>, first: Value<'c>) -> Value<'c> {
        let (Self { rising, fixed, .. }, at, tile) = (self, wide.at, wide.tile);
        let (rising_base, fixed_base) = (wide.sum(&rising.terms), wide.sum(&fixed.terms));
        let margin = fixed.least - rising.most - i64::from(!self.crossing.is_inclusive) + rising.slope;
        let room = wide.plus(wide.plus(fixed_base, wide.times(rising_base, -1)), wide.constant(margin));
        let slope = wide.constant(rising.slope);
        let boundary = at.value(ops::DivI::build(at.location, tile, room, slope, Signed, RoundingMode::NegativeInf));

        let lowest = wide.plus(wide.times(first, rising.slope), rising_base);
        let bounds = [
            (wide.constant(i64::from(i32::MIN) - rising.least), lowest),
            (fixed_base, wide.constant(i64::from(i32::MAX) - fixed.most)),
        ];
        let flag = Tile::new(at.context, &[], Number::I1.to_type(at.context)).into();
        bounds.into_iter().fold(boundary, |boundary, (lesser, greater)| {
            let fits = at.value(ops::CmpI::build(at.location, flag, LessThanOrEqual, lesser, greater, Signed));
            at.value(ops::Select::build(at.location, tile, fits, boundary, first))
        })
    }
}

pub fn split<'c>(at: Cursor<'c>, looping: ops::For<'c>, comparisons: &[ops::CmpI<'c>]) -> Option<Split<'c>> {
    let masks: Vec<_> = comparisons.iter().filter_map(|&test| Mask::of(looping, test)).collect();
    if masks.is_empty() || looping.signedness() != Signed {
        return None;
    }
    let wide = Wide { at, tile: Tile::new(at.context, &[], Number::I64.to_type(at.context)).into() };
    let (first, end) = (wide.widened(looping.lower_bound()), wide.widened(looping.upper_bound()));
    let earlier = |end, mask: &Mask<'c>| {
        at.value(ops::MinI::build(at.location, wide.tile, end, mask.boundary(wide, first), Signed))
    };
    let boundary = at.value(ops::MaxI::build(at.location, wide.tile, masks.iter().fold(end, earlier), first, Signed));
    Some(Split {
        boundary: at.value(ops::TruncI::build(at.location, looping.step().r#type(), boundary, IntegerOverflow::None)),
        early: masks.iter().map(|mask| (mask.test, mask.crossing.early_result)).collect(),
        are_opposite_later: false,
    })
}

/// Builds arithmetic on `tile<i64>`.
#[derive(Clone, Copy)]
struct Wide<'c> {
    at: Cursor<'c>,
    tile: Type<'c>,
}

impl<'c> Wide<'c> {
    fn constant(self, value: i64) -> Value<'c> {
        constant(self.at, self.tile, value as u64)
    }

    fn widened(self, single: Value<'c>) -> Value<'c> {
        let (at, scalar) = (self.at, Tile::new(self.at.context, &[], Number::I32.to_type(self.at.context)));
        let scalar = at.value(ops::Reshape::build(at.location, scalar.into(), single));
        at.value(ops::ExtI::build(at.location, self.tile, scalar, Signed))
    }

    fn plus(self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        self.at.value(ops::AddI::build(self.at.location, self.tile, lhs, rhs, IntegerOverflow::None))
    }

    fn times(self, value: Value<'c>, factor: i64) -> Value<'c> {
        let factor = self.constant(factor);
        self.at.value(ops::MulI::build(self.at.location, self.tile, value, factor, IntegerOverflow::None))
    }

    fn sum(self, terms: &[(i64, Value<'c>)]) -> Value<'c> {
        let add = |sum, &(factor, term): &(i64, Value<'c>)| self.plus(sum, self.times(self.widened(term), factor));
        terms.iter().fold(self.constant(0), add)
    }
}
