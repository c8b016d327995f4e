//! Accesses that other threads may see in order, an element at a time.

use super::{index::Index, worker::Worker};
use crate::emit::{
    code::{Kind, Scalar},
    scalar,
};
use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    tile_gpu::{Access, Shaped, ops},
};

/// LLVM's numbers for orderings.
const RELAXED: u32 = 2;
const ACQUIRE: u32 = 4;
const RELEASE: u32 = 5;
const BOTH: u32 = 6;

/// LLVM's updates, by their numbers.
const UPDATES: [&str; 11] = ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"];

/// All threads of a CPU share one scope.
fn ordering(semantics: &str) -> u32 {
    match semantics.split('.').next() {
        Some("acquire") => ACQUIRE,
        Some("release") => RELEASE,
        Some("acq_rel") => BOTH,
        _ => RELAXED,
    }
}

impl<'c> Worker<'_, 'c> {
    /// Gives `op`'s first result what `transfer` returns for each active element's address, and `fallback` elsewhere.
    fn exchange(&self, op: OpRef<'c>, fallback: Value<'c>, transfer: impl Fn(Scalar<'c>, &Index<'c>) -> Scalar<'c>) {
        let access = Access::of(op).expect("the op is an access");
        self.each_element(op.output(), |index| {
            let active = || transfer(self.evaluate(access.pointer, index), index);
            let result = self.code.choose(self.is_active(&access, index), 1, active, || self.evaluate(fallback, index));
            self.define(op.output(), index, result);
        });
    }

    pub fn stop_launch(&self) {
        self.code.store(self.stop, Scalar::int(1), 1, &format!(", ordering = {RELAXED}"));
    }

    /// At the start of `body`. A loop that may be waiting for a block that has failed would otherwise never end.
    pub fn give_up_if_stopped(&self, body: BlockRef<'c>) {
        let is_ordered = |op| Access::of(op).is_some_and(|access| !access.is_weak);
        let open_loop = body.parent_operation().filter(|&op| cuda_tile::ops::Loop::of(op).is_some());
        if open_loop.is_some_and(|op| op.descendants().into_iter().any(is_ordered)) {
            let (code, goes_on, ends) = (&self.code, self.code.label([]), self.code.label([]));
            let stopped = code.load(self.stop, Kind::I32, 1, &format!(", ordering = {RELAXED}"));
            code.fork(code.equals(stopped, 0), (&goes_on, &[]), (&ends, &[]));
            code.arm(&ends, || code.effect("llvm.return", "", &[Scalar::int(0)], None));
            code.enter(&goes_on);
        }
    }

    pub fn ordered_load(&self, op: ops::Load<'c>) {
        let more = format!(", ordering = {}", ordering(op.semantics().unwrap_or_default()));
        self.exchange(op.operation(), op.fallback(), |address, _| {
            self.code.load(address, self.kind(op.result()), 1, &more)
        });
    }

    pub fn ordered_store(&self, op: ops::Store<'c>) {
        let more = format!(", ordering = {}", ordering(op.semantics().unwrap_or_default()));
        let access = Access::of(op.operation()).expect("the op is an access");
        self.each_element(op.value(), |index| {
            self.if_active(&access, index, |address| {
                self.code.store(address, self.evaluate(op.value(), index), 1, &more)
            })
        });
    }

    pub fn atomic(&self, op: ops::Atomic<'c>) {
        let (code, kind, order) = (&self.code, self.kind(op.value()), ordering(op.semantics()));
        self.exchange(op.operation(), op.fallback(), |address, index| {
            let value = self.evaluate(op.value(), index);
            let old = match UPDATES.iter().position(|&update| update == op.update()) {
                Some(update) => {
                    let (attributes, bits) = (format!("bin_op = {update}, ordering = {order}"), code.bits(value));
                    code.effect("llvm.atomicrmw", &attributes, &[address, bits], Some(bits.kind))
                        .expect("it has a result")
                }
                None if op.update() == "cas" => {
                    self.swap(address, self.evaluate(op.fallback(), index), value, order)[0]
                }
                None => {
                    let number = Shaped::of(op.value()).element().number();
                    self.update(address, kind, order, |old| scalar::sum(code, [old, value], number))
                }
            };
            code.bitcast(old, kind)
        });
    }

    /// The bits that were there, and whether they were those of `expected`.
    fn swap(&self, address: Scalar<'c>, expected: Scalar<'c>, new: Scalar<'c>, order: u32) -> [Scalar<'c>; 2] {
        let (code, failure) = (&self.code, if matches!(order, ACQUIRE | BOTH) { ACQUIRE } else { RELAXED });
        let attributes = format!("success_ordering = {order}, failure_ordering = {failure}");
        let operands = [address, code.bits(expected), code.bits(new)];
        let pair = code.effect("llvm.cmpxchg", &attributes, &operands, Some(operands[1].kind.flagged()));
        [(0, operands[1].kind), (1, Kind::I1)].map(|(at, kind)| code.member(pair.expect("it has a result"), at, kind))
    }

    /// Replaces an element by `change` of it, and gives its old bits.
    fn update(
        &self,
        address: Scalar<'c>,
        kind: Kind,
        order: u32,
        change: impl Fn(Scalar<'c>) -> Scalar<'c>,
    ) -> Scalar<'c> {
        let (code, bits) = (&self.code, Kind::int(kind.bits()));
        let (top, done) = (code.label([bits]), code.label([bits]));
        code.looping(&top, &[code.load(address, bits, 1, &format!(", ordering = {RELAXED}"))], false, || {
            let expected = top.parameters[0];
            let [found, is_done] = self.swap(address, expected, change(code.bitcast(expected, kind)), order);
            code.fork(is_done, (&done, &[found]), (&top, &[found]));
        });
        code.enter(&done);
        done.parameters[0]
    }
}
