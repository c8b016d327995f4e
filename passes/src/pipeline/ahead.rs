//! The part of a loop that computes addresses, run for a later trip.

use super::stream::Stream;
use crate::rewrite::{Build, Integers};
use itertools::chain;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use tilec_dialect::{
    cuda_tile::{self, ComparisonPredicate, Number, Signedness, ops::For},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

/// The ops of a loop's body, and the values that it carries, on which some loads' addresses depend.
#[derive(Default)]
pub struct Slice {
    ops: FxHashSet<Id>,
    carried: BTreeSet<usize>,
}

/// A load whose token comes from outside the loop is not ordered after anything inside.
fn is_unordered<'c>(looping: For<'c>, load: ops::Load<'c>) -> bool {
    load.semantics().is_none() && !looping.operation().contains(load.token())
}

pub fn can_run_early<'c>(looping: For<'c>, load: ops::Load<'c>) -> bool {
    is_unordered(looping, load) && Slice::of(looping, [load]).is_some_and(|slice| !slice.contains(load.operation()))
}

impl Slice {
    /// `None` if some of it cannot run early.
    pub fn of<'c>(looping: For<'c>, loads: impl IntoIterator<Item = ops::Load<'c>>) -> Option<Self> {
        let body = looping.operation().bodies()[0];
        let (parameters, next) = (body.parameters(), body.terminator()?.inputs());
        let mut pending: Vec<_> = loads.into_iter().flat_map(|load| chain([load.pointer()], load.masks())).collect();
        let mut slice = Self::default();
        while let Some(value) = pending.pop() {
            if value.home() != body {
                continue;
            }
            let Some(op) = value.producer() else {
                let position = parameters[1..].iter().position(|parameter| *parameter == value);
                pending
                    .extend(position.filter(|&position| slice.carried.insert(position)).map(|position| next[position]));
                continue;
            };
            if !slice.ops.insert(op.id()) {
                continue;
            }
            pending.extend(op.inputs());
            match Op::of(op) {
                Some(Op::Map(_) | Op::Iota(_) | Op::Table(_) | Op::Rearrange(_)) => {}
                Some(Op::Read(read)) if read.earlier().is_none() => {}
                Some(Op::Load(load)) if is_unordered(looping, load) => {}
                Some(Op::Alloc(_)) => {
                    for write in value.uses().into_iter().filter_map(|(user, _)| ops::Write::of(user)) {
                        slice.ops.insert(write.operation().id());
                        pending.push(write.value());
                    }
                }
                None if op.full_name() == cuda_tile::ops::Constant::NAME => {}
                _ => return None,
            }
        }
        Some(slice)
    }

    pub fn contains(&self, op: OpRef) -> bool {
        self.ops.contains(&op.id())
    }
}

/// A trip is a list of values: its counter, whether the loop reaches it, and what the slice carries.
pub struct Ahead<'a, 'c> {
    looping: For<'c>,
    streams: &'a [Stream<'c>],
    rings: &'a [Value<'c>],
    slice: Slice,
}

impl<'a, 'c> Ahead<'a, 'c> {
    pub fn new(looping: For<'c>, streams: &'a [Stream<'c>], rings: &'a [Value<'c>]) -> Self {
        let slice = Slice::of(looping, streams.iter().map(|stream| stream.load)).expect("each load can run early");
        Self { looping, streams, rings, slice }
    }

    fn carried(&self, all: &[Value<'c>]) -> Vec<Value<'c>> {
        self.slice.carried.iter().map(|&position| all[position]).collect()
    }

    pub fn first_trip(&self, at: &Cursor<'c>) -> Vec<Value<'c>> {
        let sign = if self.looping.unsigned_cmp() { Signedness::Unsigned } else { Signedness::Signed };
        let (first, end) = (self.looping.lower_bound(), self.looping.upper_bound());
        let is_reached = at.compare(ComparisonPredicate::LessThan, first, end, sign);
        chain([first, is_reached], self.carried(&self.looping.init_values())).collect()
    }

    /// Starts the copies of `trip` into `slot`, and gives the trip after it.
    pub fn copy(&self, at: &Cursor<'c>, trip: &[Value<'c>], slot: Value<'c>) -> Vec<Value<'c>> {
        let body = self.looping.operation().bodies()[0];
        let (parameters, (counter, is_reached)) = (body.parameters(), (trip[0], trip[1]));
        let mut values = ValueMap::default();
        values.extend(&parameters[..1], &[counter]);
        values.extend(&self.carried(&parameters[1..]), &trip[2..]);
        let guarded_masks = |load: ops::Load<'c>, values: &ValueMap<'c>| {
            let mask = Shaped::of(load.pointer()).with_element(Number::I1.to_type(at.context));
            let guard =
                at.rearrange(is_reached, &LinearMap::new(vec![0; mask.index_bits()]), 0, mask.to_type(at.context));
            chain([guard], values.get_all(&load.masks())).collect::<Vec<_>>()
        };
        for op in body.ops().into_iter().filter(|&op| self.slice.contains(op)) {
            let Some(load) = ops::Load::of(op) else {
                at.copy(op, &mut values);
                continue;
            };
            let (result, done, masks) = (load.result().r#type(), load.done().r#type(), guarded_masks(load, &values));
            let (pointer, fallback) = (values.get(load.pointer()), values.get(load.fallback()));
            let guarded =
                ops::Load::build(load.location(), result, done, pointer, fallback, load.token(), &masks, None);
            values.extend(&op.outputs(), &at.insert(guarded).outputs());
        }
        for (&Stream { load, vector, .. }, &ring) in self.streams.iter().zip(self.rings) {
            let buffer = at.value(ops::Slot::build(at.location, ring.r#type(), ring, slot));
            let (pointer, masks) = (values.get(load.pointer()), guarded_masks(load, &values));
            at.insert(ops::AsyncCopy::build(load.location(), pointer, buffer, load.token(), &masks, vector.into()));
        }
        at.insert(ops::Commit::build(at.location));

        // The distance to the end is exact while the counter is below it, whereas the next counter can wrap.
        let (step, distance) = (self.looping.step(), at.subtract(self.looping.upper_bound(), counter));
        let goes_on =
            at.and(is_reached, at.compare(ComparisonPredicate::LessThan, step, distance, Signedness::Unsigned));
        let next = body.terminator().map(OperationExt::inputs).unwrap_or_default();
        chain([at.add(counter, step), goes_on], values.get_all(&self.carried(&next))).collect()
    }
}
