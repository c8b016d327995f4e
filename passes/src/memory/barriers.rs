//! Puts a barrier before each access that depends on one that other threads may not have finished.

use super::shared_range;
use crate::{kernel::Kernel, rewrite::flows};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use tilec_dialect::{
    Error, cuda_tile,
    ir::prelude::*,
    tile_gpu::{Access, Op, Shaped, ops, types},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Effect {
    Read,
    /// A write or an ordered access of a single element, which the first thread does alone.
    FirstThread,
    Write,
}

impl Effect {
    fn conflicts(self, later: Self) -> bool {
        self != later || self == Self::Write
    }

    fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Write }
    }
}

/// What has happened since the last barrier, on some path.
#[derive(Clone, Default, PartialEq)]
struct Pending {
    shared: FxHashSet<(Range<u32>, Effect)>,
    /// For a token, the accesses to global memory that it stands for.
    tokens: FxHashMap<Id, Effect>,
}

impl Pending {
    fn mark(&mut self, token: Id, effect: Effect) {
        self.tokens.entry(token).and_modify(|known| *known = known.and(effect)).or_insert(effect);
    }

    fn include(&mut self, other: &Self) {
        self.shared.extend(other.shared.iter().cloned());
        other.tokens.iter().for_each(|(&token, &effect)| self.mark(token, effect));
    }

    /// Gives each target what its source has, all at once.
    fn hand_over(&mut self, pairs: &[(Value, Value)]) {
        let effects: Vec<_> =
            pairs.iter().filter_map(|(source, target)| Some((target.id(), *self.tokens.get(&source.id())?))).collect();
        pairs.iter().for_each(|(_, target)| _ = self.tokens.remove(&target.id()));
        effects.into_iter().for_each(|(token, effect)| self.mark(token, effect));
    }
}

pub fn insert_barriers(kernel: Kernel) -> Result<(), Error> {
    Walker { kernel, next_trip: FxHashMap::default(), after: FxHashMap::default() }
        .walk(kernel.body(), Pending::default())
}

struct Walker<'c> {
    kernel: Kernel<'c>,
    /// For a loop, the state at the top of its body.
    next_trip: FxHashMap<Id, Pending>,
    /// For a loop or a branch, the state when it is left.
    after: FxHashMap<Id, Pending>,
}

impl<'c> Walker<'c> {
    fn walk(&mut self, block: BlockRef<'c>, mut pending: Pending) -> Result<(), Error> {
        use cuda_tile::Op::*;
        for op in block.ops() {
            let handed = flows(op).into_iter().flat_map(|flow| flow.sources.into_iter().zip(flow.targets));
            pending.hand_over(&handed.collect::<Vec<_>>());
            let innermost_loop = || op.ancestors().find(crate::rewrite::is_loop).unwrap_or(op);
            match cuda_tile::Op::of(op) {
                Some(For(_) | Loop(_)) => {
                    self.start_trip(op, &pending);
                    loop {
                        let start = self.next_trip[&op.id()].clone();
                        self.walk(op.bodies()[0], start.clone())?;
                        if self.next_trip[&op.id()] == start {
                            break;
                        }
                    }
                    pending = self.after.get(&op.id()).cloned().unwrap_or_default();
                }
                Some(If(_)) => {
                    self.after
                        .insert(op.id(), if op.bodies().len() < 2 { pending.clone() } else { Pending::default() });
                    op.bodies().into_iter().try_for_each(|body| self.walk(body, pending.clone()))?;
                    pending = self.after[&op.id()].clone();
                }
                Some(Continue(_)) => self.start_trip(innermost_loop(), &pending),
                Some(Break(_)) => self.leave(innermost_loop(), &pending),
                Some(Yield(_)) => op.ancestors().take(1).for_each(|branch| self.leave(branch, &pending)),
                _ => self.run(op, &mut pending)?,
            }
        }
        Ok(())
    }

    fn start_trip(&mut self, looping: OpRef<'c>, pending: &Pending) {
        self.next_trip.entry(looping.id()).or_default().include(pending);
        if looping.full_name() == cuda_tile::ops::For::NAME {
            self.leave(looping, pending);
        }
    }

    fn leave(&mut self, op: OpRef<'c>, pending: &Pending) {
        self.after.entry(op.id()).or_default().include(pending);
    }

    fn run(&self, op: OpRef<'c>, pending: &mut Pending) -> Result<(), Error> {
        let is_token = |value: &Value| cuda_tile::types::Token::of(value.r#type()).is_some();
        let awaited: Vec<_> = op.inputs().into_iter().filter(is_token).collect();
        let global = global_effect(op);
        let buffers = op.inputs().into_iter().filter(|input| types::Buffer::of(input.r#type()).is_some());
        let ranges: Vec<_> = buffers.map(shared_range).collect::<Result<_, _>>()?;
        // What is asynchronous must be clear of earlier accesses when it starts, and counts as an access from
        // its wait on. In between, the pipeline touches only other slots.
        let (starts, ends) = match Op::of(op) {
            Some(Op::Read(_) | Op::Await(_)) => (Some(Effect::Read), Some(Effect::Read)),
            Some(Op::Write(_) | Op::TensorMap(_) | Op::OpenSignals(_) | Op::CloseSignals(_)) => {
                (Some(Effect::Write), Some(Effect::Write))
            }
            Some(Op::AsyncCopy(_) | Op::TensorCopy(_)) => (Some(Effect::Write), None),
            Some(Op::Wait(_)) => (None, Some(Effect::Write)),
            Some(Op::Mma(_)) => (Some(Effect::Read), None),
            Some(Op::MmaWait(_)) => (None, Some(Effect::Read)),
            _ => (None, None),
        };

        let mut earlier = awaited.iter().filter_map(|token| pending.tokens.get(&token.id()));
        let races_in_global = global.is_some_and(|effect| earlier.any(|earlier| earlier.conflicts(effect)));
        let overlaps =
            |other: &Range<u32>| ranges.iter().any(|range| other.start < range.end && range.start < other.end);
        let races_in_shared = starts.is_some_and(|effect| {
            pending.shared.iter().any(|(other, earlier)| overlaps(other) && earlier.conflicts(effect))
        });
        if races_in_global || races_in_shared {
            self.kernel.before(op).insert(ops::Barrier::build(op.location()));
            *pending = Pending::default();
        }

        if op.full_name() == ops::Barrier::NAME {
            *pending = Pending::default();
        }
        pending
            .shared
            .extend(ends.into_iter().flat_map(|effect| ranges.iter().map(move |range| (range.clone(), effect))));
        if let Some(done) = op.outputs().into_iter().find(is_token) {
            pending.hand_over(&awaited.into_iter().map(|token| (token, done)).collect::<Vec<_>>());
            global.into_iter().for_each(|effect| pending.mark(done.id(), effect));
        }
        Ok(())
    }
}

fn global_effect(op: OpRef) -> Option<Effect> {
    match (Access::of(op), Op::of(op), cuda_tile::Op::of(op)) {
        (Some(access), ..) if access.is_weak && !access.writes => Some(Effect::Read),
        (Some(access), ..) if Shaped::of(access.pointer).index_bits() == 0 => Some(Effect::FirstThread),
        (Some(_), ..)
        | (.., Some(cuda_tile::Op::GdcLaunchDependentsTko(_) | cuda_tile::Op::MemoryFenceAliasTko(_))) => {
            Some(Effect::Write)
        }
        (_, Some(Op::Wait(_) | Op::Await(_)), _) => Some(Effect::Read),
        (_, Some(Op::Print(_)), _) => Some(Effect::FirstThread),
        _ => None,
    }
}
