//! `for` and `loop`: trips that are known, and values that need not be carried.

use super::{Rewriter, rewriter::only, whole_splat};
use crate::{
    cuda_tile::{Op, ops},
    ffi,
    ir::prelude::*,
};
use rustc_hash::FxHashSet;

/// The operands of a `for` that come before the values it carries.
const RANGE: usize = 3;

/// What `for` and `loop` have in common. A slot is the position of one carried value.
struct Loop<'c> {
    op: OpRef<'c>,
    body: BlockRef<'c>,
    initial: Vec<Value<'c>>,
    carried: Vec<Value<'c>>,
    continues: Vec<OpRef<'c>>,
    breaks: Vec<OpRef<'c>>,
}

pub fn simplify_for<'c>(rewriter: Rewriter<'c>, op: ops::For<'c>) -> Option<()> {
    let looping = Loop::new(rewriter.op, op.init_values());
    let signedness = op.signedness();
    let known = |value| whole_splat(value, signedness);
    let span = known(op.upper_bound()).zip(known(op.lower_bound())).map(|(upper, lower)| upper - lower);
    if op.lower_bound() == op.upper_bound() || span.is_some_and(|span| span <= 0) {
        rewriter.replace(rewriter.op, &looping.initial);
        return Some(());
    }
    if span.zip(known(op.step())).is_some_and(|(span, step)| span <= step) && looping.continues.len() == 1 {
        rewriter.replace_by_body(looping.body, &[&[op.lower_bound()], &looping.initial[..]].concat());
        return Some(());
    }

    let results = op.result_values();
    let is_fixed: Vec<bool> = (0..results.len()).map(|slot| looping.is_fixed(slot)).collect();
    let is_kept = |slot: usize| {
        !is_fixed[slot] && looping.fed_slots(slot).is_none_or(|fed| fed.into_iter().any(|slot| results[slot].is_used()))
    };
    let kept: Vec<bool> = (0..results.len()).map(is_kept).collect();
    kept.contains(&false).then(|| {
        for slot in (0..kept.len()).filter(|&slot| is_fixed[slot]) {
            rewriter.replace_uses(results[slot], looping.initial[slot]);
        }
        let initial = looping.keep_slots(rewriter, &kept);
        rewriter.keep_results(&[&rewriter.op.inputs()[..RANGE], &initial].concat(), &kept);
    })
}

pub fn simplify_loop(rewriter: Rewriter) -> Option<()> {
    let looping = Loop::new(rewriter.op, rewriter.op.inputs());
    if let ([], [exit]) = (&looping.continues[..], &looping.breaks[..])
        && exit.home() == looping.body
    {
        rewriter.replace_by_body(looping.body, &looping.initial);
        return Some(());
    }
    let is_carried = |slot| !looping.is_fixed(slot) && looping.fed_slots(slot).is_none();
    let carried: Vec<bool> = (0..looping.initial.len()).map(is_carried).collect();
    let given: Vec<bool> = rewriter.op.outputs().into_iter().map(ValueExt::is_used).collect();
    (carried.contains(&false) || given.contains(&false)).then(|| {
        looping.breaks.iter().for_each(|&exit| rewriter.set_inputs(exit, &only(&given, exit.inputs())));
        rewriter.keep_results(&looping.keep_slots(rewriter, &carried), &given);
    })
}

impl<'c> Loop<'c> {
    fn new(op: OpRef<'c>, initial: Vec<Value<'c>>) -> Self {
        let body = op.bodies()[0];
        let carried = body.parameters().split_off(body.argument_count() - initial.len());
        let mut looping = Self { op, body, initial, carried, continues: Vec::new(), breaks: Vec::new() };
        looping.find_exits(body);
        looping
    }

    fn find_exits(&mut self, block: BlockRef<'c>) {
        for op in block.ops() {
            match op.full_name() {
                ops::If::NAME => op.bodies().into_iter().for_each(|branch| self.find_exits(branch)),
                ops::Continue::NAME => self.continues.push(op),
                ops::Break::NAME => self.breaks.push(op),
                _ => {}
            }
        }
    }

    /// Whether every trip has the initial value.
    fn is_fixed(&self, slot: usize) -> bool {
        self.continues.iter().all(|exit| [self.carried[slot], self.initial[slot]].contains(&exit.inputs()[slot]))
    }

    /// The slots that this one feeds on later trips, itself among them, if it has no other consequence.
    fn fed_slots(&self, slot: usize) -> Option<Vec<usize>> {
        let (mut slots, mut pending, mut seen) = (Vec::new(), vec![self.carried[slot]], FxHashSet::default());
        while let Some(value) = pending.pop() {
            if !seen.insert(value.id()) {
                continue;
            }
            slots.extend(self.carried.iter().position(|&carried| carried == value));
            for (user, position) in value.uses() {
                let around = user.ancestors().next()?;
                match Op::of(user)? {
                    _ if self.continues.contains(&user) => pending.push(self.carried[position]),
                    Op::Yield(_) if ops::If::of(around).is_some() => pending.push(around.outputs()[position]),
                    Op::Yield(_) | Op::Continue(_) => pending.extend(self.pure_outputs(around)?),
                    _ => pending.extend(self.pure_outputs(user)?),
                }
            }
        }
        Some(slots)
    }

    fn pure_outputs(&self, op: OpRef<'c>) -> Option<Vec<Value<'c>>> {
        (op != self.op && ffi::is_memory_effect_free(op)).then(|| op.outputs())
    }

    /// Gives the initial values that are left. What read another slot reads its initial value, or is dead.
    fn keep_slots(&self, rewriter: Rewriter<'c>, kept: &[bool]) -> Vec<Value<'c>> {
        self.continues.iter().for_each(|&exit| rewriter.set_inputs(exit, &only(kept, exit.inputs())));
        let first = self.body.argument_count() - kept.len();
        for slot in (0..kept.len()).rev().filter(|&slot| !kept[slot]) {
            rewriter.replace_uses(self.carried[slot], self.initial[slot]);
            ffi::erase_parameter(self.body, first + slot);
        }
        only(kept, self.initial.clone())
    }
}
