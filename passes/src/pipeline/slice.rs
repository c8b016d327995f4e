//! The part of a loop's body that addresses depend on, which can run for a later trip.

use crate::rewrite::{Build, Integers, constant_bits, is_loop};
use itertools::chain;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use tilec_dialect::{
    cuda_tile::{self, ComparisonPredicate, Number, Signedness, ops::For},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

pub struct Slice<'c> {
    looping: For<'c>,
    ops: FxHashSet<Id>,
    /// The positions of the carried values that it needs.
    carried: BTreeSet<usize>,
}

/// One trip of a loop, as a slice sees it.
#[derive(Clone)]
pub struct Trip<'c> {
    pub counter: Value<'c>,
    pub is_reached: Value<'c>,
    pub carried: Vec<Value<'c>>,
}

impl<'c> Trip<'c> {
    pub fn from_values(values: &[Value<'c>]) -> Self {
        Self { counter: values[0], is_reached: values[1], carried: values[2..].to_vec() }
    }

    pub fn into_values(self) -> Vec<Value<'c>> {
        chain([self.counter, self.is_reached], self.carried).collect()
    }
}

/// An access whose token comes from outside the loop is not ordered after anything inside.
pub fn is_unordered<'c>(looping: For<'c>, load: ops::Load<'c>) -> bool {
    load.semantics().is_none() && !looping.operation().contains(load.token())
}

/// Whether every trip runs to the end of the body.
pub fn has_whole_trips(looping: For) -> bool {
    let own = |op: &OpRef| op.ancestors().find(is_loop).is_some_and(|outer| outer.id() == looping.operation().id());
    let inside = looping.operation().descendants().into_iter();
    inside.filter(|op| op.full_name() == cuda_tile::ops::Continue::NAME).filter(own).count() == 1
}

impl<'c> Slice<'c> {
    /// What `roots` depend on, or `None` if some of that cannot run early.
    pub fn of(looping: For<'c>, roots: impl IntoIterator<Item = Value<'c>>) -> Option<Self> {
        let body = looping.operation().bodies()[0];
        let (parameters, next) = (body.parameters(), body.terminator()?.inputs());
        let mut pending: Vec<_> = roots.into_iter().collect();
        let mut slice = Self { looping, ops: FxHashSet::default(), carried: BTreeSet::new() };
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
                Some(Op::Map(_) | Op::Iota(_) | Op::Table(_) | Op::Rearrange(_) | Op::Window(_) | Op::Slot(_)) => {}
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

    /// Its loads that something waits for. Nothing waits for their copies in `run`.
    pub fn awaited_loads(&self) -> Vec<ops::Load<'c>> {
        let own = self.looping.operation().bodies()[0].ops().into_iter().filter(|&op| self.contains(op));
        own.filter_map(ops::Load::of).filter(|load| load.done().is_used()).collect()
    }

    pub fn carries_values(&self) -> bool {
        !self.carried.is_empty()
    }

    fn picked(&self, all: &[Value<'c>]) -> Vec<Value<'c>> {
        self.carried.iter().map(|&position| all[position]).collect()
    }

    pub fn first_trip(&self, at: &Cursor<'c>) -> Trip<'c> {
        let (counter, end) = (self.looping.lower_bound(), self.looping.upper_bound());
        let is_reached = at.compare(ComparisonPredicate::LessThan, counter, end, self.looping.signedness());
        Trip { counter, is_reached, carried: self.picked(&self.looping.init_values()) }
    }

    /// `values` is what `run` gave for `trip`.
    pub fn next_trip(&self, at: &Cursor<'c>, trip: &Trip<'c>, values: &ValueMap<'c>) -> Trip<'c> {
        // With a larger step the next counter can wrap, but the distance to the end cannot.
        let (step, end) = (self.looping.step(), self.looping.upper_bound());
        let has_more = match constant_bits(step) {
            Some(1) => {
                at.compare(ComparisonPredicate::LessThan, at.add(trip.counter, step), end, self.looping.signedness())
            }
            _ => at.compare(ComparisonPredicate::LessThan, step, at.subtract(end, trip.counter), Signedness::Unsigned),
        };
        let next = self.looping.operation().bodies()[0].terminator().map(OperationExt::inputs).unwrap_or_default();
        let carried = values.get_all(&self.picked(&next));
        Trip { counter: at.add(trip.counter, step), is_reached: at.and(trip.is_reached, has_more), carried }
    }

    /// Copies the slice for `trip`. Its loads read nothing if the loop ends before that trip.
    pub fn run(&self, at: &Cursor<'c>, trip: &Trip<'c>) -> ValueMap<'c> {
        let body = self.looping.operation().bodies()[0];
        let mut values = ValueMap::default();
        values.extend(&body.parameters()[..1], &[trip.counter]);
        values.extend(&self.picked(&body.parameters()[1..]), &trip.carried);
        for op in body.ops().into_iter().filter(|&op| self.contains(op)) {
            let Some(load) = ops::Load::of(op) else {
                at.copy(op, &mut values);
                continue;
            };
            let mask = Shaped::of(load.pointer()).with_element(Number::I1.to_type(at.context));
            let guard =
                at.rearrange(trip.is_reached, &LinearMap::new(vec![0; mask.index_bits()]), 0, mask.to_type(at.context));
            let masks: Vec<_> = chain([guard], values.get_all(&load.masks())).collect();
            let (result, done) = (load.result().r#type(), load.done().r#type());
            let (pointer, fallback) = (values.get(load.pointer()), values.get(load.fallback()));
            let guarded =
                ops::Load::build(load.location(), result, done, pointer, fallback, load.token(), &masks, None);
            values.extend(&op.outputs(), &at.insert(guarded).outputs());
        }
        values
    }
}
