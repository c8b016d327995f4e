//! When values are live, on a line that numbers the ops in program order.

use crate::{kernel::Kernel, rewrite::is_loop};
use rustc_hash::FxHashMap;
use tilec_dialect::ir::prelude::*;

/// Positions on the line, both ends included.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: usize,
    pub last: usize,
}

impl Span {
    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    pub fn hull(self, other: Self) -> Self {
        Self { first: self.first.min(other.first), last: self.last.max(other.last) }
    }
}

pub struct Timeline(FxHashMap<Id, Span>);

impl Timeline {
    pub fn of(kernel: Kernel) -> Self {
        Self::within(kernel.entry.operation())
    }

    pub fn within(entry: OpRef) -> Self {
        let mut spans = FxHashMap::<Id, Span>::default();
        let ops: Vec<_> = std::iter::once(entry).chain(entry.descendants()).collect();
        for (first, op) in ops.into_iter().enumerate().rev() {
            let exits = op.bodies().into_iter().filter_map(|body| body.terminator());
            let last = exits.map(|exit| spans[&exit.id()].last).max().unwrap_or(first);
            spans.insert(op.id(), Span { first, last });
        }
        Self(spans)
    }

    /// From the op to the last op inside it.
    pub fn op(&self, op: OpRef) -> Span {
        self.0[&op.id()]
    }

    /// A value is needed to the end of each loop that uses it and does not define it.
    pub fn until<'c>(&self, value: Value<'c>, user: OpRef<'c>) -> Span {
        let first = match value.producer() {
            Some(producer) => self.op(producer).last,
            None => value.home().parent_operation().map_or(0, |owner| self.op(owner).first),
        };
        let outer_loops =
            user.ancestors().filter(is_loop).map(|looping| self.op(looping)).filter(|span| span.first > first);
        Span { first, last: outer_loops.last().map_or(self.op(user).first, |span| span.last) }
    }

    /// From a value's definition to its last use. The results of ops that are `see_through` count as the value.
    pub fn value<'c>(&self, value: Value<'c>, see_through: impl Fn(OpRef<'c>) -> bool) -> Option<Span> {
        let (mut pending, mut seen) = (vec![value], rustc_hash::FxHashSet::default());
        let mut span = None;
        while let Some(alias) = pending.pop() {
            for (user, _) in alias.uses() {
                let until = self.until(value, user);
                span = Some(span.map_or(until, |span: Span| span.hull(until)));
                if see_through(user) && seen.insert(user.id()) {
                    pending.push(user.output());
                }
            }
        }
        span
    }
}
