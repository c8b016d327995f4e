//! Blocks and the branches between them.

use super::{Code, Hoisting, Kind, Scalar};
use itertools::{Itertools, chain};
use melior::ir::Block;
use tilec_dialect::ir::prelude::*;

/// A block, and the values that branches hand to it.
#[derive(Clone)]
pub struct Label<'c> {
    block: BlockRef<'c>,
    pub parameters: Vec<Scalar<'c>>,
}

/// Blocks that a value dominates.
#[derive(Clone, Copy)]
pub struct Scope(usize, Id);

impl<'c> Code<'_, 'c> {
    pub fn scope(&self) -> Scope {
        let scopes = self.scopes.borrow();
        Scope(scopes.len() - 1, scopes[scopes.len() - 1].0)
    }

    /// Whether what was built in `scope` can be used here.
    pub fn is_within(&self, Scope(depth, first_block): Scope) -> bool {
        self.scopes.borrow().get(depth).is_some_and(|&(block, _)| block == first_block)
    }

    /// A block that takes values of the kinds and widths of `values`.
    fn label_like(&self, values: &[Scalar<'c>]) -> Label<'c> {
        let mut label = self.label([]);
        let parameter = |value: &Scalar<'c>| {
            let kind = if value.width() > 1 { value.kind.vector(value.width()) } else { value.kind };
            value.rebased(label.block.add_argument(self.llvm_type(kind), self.location.get()))
        };
        label.parameters = values.iter().map(parameter).collect();
        label
    }

    pub fn label(&self, kinds: impl IntoIterator<Item = Kind>) -> Label<'c> {
        let block = self.entry.parent_region().expect("the function has a body").append_block(Block::new(&[]));
        self.blocks_in_loop.borrow_mut().insert(block.id());
        let parameter = |kind| Scalar::new(block.add_argument(self.llvm_type(kind), self.location.get()), kind);
        Label { block, parameters: kinds.into_iter().map(parameter).collect() }
    }

    /// Goes on in the block of `label`.
    pub fn enter(&self, label: &Label<'c>) {
        self.block.set(label.block);
    }

    pub fn jump(&self, to: &Label<'c>, arguments: &[Scalar<'c>]) -> OpRef<'c> {
        let branch = self.builder("llvm.br", "", &self.values(arguments), None).add_successors(&[&to.block]);
        self.block.get().append_operation(branch.build().expect("a branch has no results"))
    }

    pub fn fork(&self, condition: Scalar<'c>, yes: (&Label<'c>, &[Scalar<'c>]), no: (&Label<'c>, &[Scalar<'c>])) {
        let segments = format!("operandSegmentSizes = array<i32: 1, {}, {}>", yes.1.len(), no.1.len());
        let operands = self.values(&[&[condition], yes.1, no.1].concat());
        let branch =
            self.builder("llvm.cond_br", &segments, &operands, None).add_successors(&[&yes.0.block, &no.0.block]);
        self.block.get().append_operation(branch.build().expect("a branch has no results"));
    }

    /// Builds code from `label` on that does not always run, so that later code cannot use its values.
    pub fn arm<T>(&self, label: &Label<'c>, build: impl FnOnce() -> T) -> T {
        self.enter(label);
        self.scopes.borrow_mut().push((label.block.id(), Default::default()));
        let built = build();
        self.scopes.borrow_mut().pop();
        built
    }

    /// Keeps what `build` computes where it is, even if a loop around it does not change it.
    pub fn in_place<T>(&self, build: impl FnOnce() -> T) -> T {
        let outer = self.hoisting.take();
        let built = build();
        self.hoisting.set(outer);
        built
    }

    /// Enters a loop at `top`, and builds its body. Only a loop with none inside may hoist.
    pub fn looping<T>(&self, top: &Label<'c>, initial: &[Scalar<'c>], hoists: bool, build: impl FnOnce() -> T) -> T {
        let entrance = self.jump(top, initial);
        let scope = self.scopes.borrow().len() - 1;
        if hoists {
            self.blocks_in_loop.replace([top.block.id()].into_iter().collect());
        }
        self.in_place(|| {
            self.hoisting.set(hoists.then_some(Hoisting { entrance, scope }));
            self.arm(top, build)
        })
    }

    pub fn either(
        &self,
        condition: Scalar<'c>,
        yes: impl FnOnce() -> Vec<Scalar<'c>>,
        no: impl FnOnce() -> Vec<Scalar<'c>>,
    ) -> Vec<Scalar<'c>> {
        if let Some(known) = condition.known() {
            return if known == 1 { yes() } else { no() };
        }
        let (first, second) = (self.label([]), self.label([]));
        self.fork(condition, (&first, &[]), (&second, &[]));
        let join = self.arm(&first, || {
            let results = yes();
            let join = self.label_like(&results);
            self.jump(&join, &results);
            join
        });
        self.arm(&second, || self.jump(&join, &no()));
        self.enter(&join);
        join.parameters
    }

    /// Like `either`, for one result of `width` lanes.
    pub fn choose(
        &self,
        condition: Scalar<'c>,
        width: usize,
        yes: impl FnOnce() -> Scalar<'c>,
        no: impl FnOnce() -> Scalar<'c>,
    ) -> Scalar<'c> {
        self.either(condition, || vec![self.spread(yes(), width)], || vec![self.spread(no(), width)])[0]
    }

    pub fn branch(&self, condition: Scalar<'c>, yes: impl FnOnce(), no: impl FnOnce()) {
        self.either(condition, without_results(yes), without_results(no));
    }

    /// `condition`, with a note that it mostly holds.
    pub fn likely(&self, condition: Scalar<'c>) -> Scalar<'c> {
        condition.known().map_or_else(|| self.binary("llvm.intr.expect", condition, Scalar::TRUE), |_| condition)
    }

    /// A loop of `count` trips, at least one. `body` gets an `i64` counter and gives the values for the next trip.
    pub fn repeat(
        &self,
        count: u64,
        initial: &[Scalar<'c>],
        body: impl FnOnce(Scalar<'c>, &[Scalar<'c>]) -> Vec<Scalar<'c>>,
    ) -> Vec<Scalar<'c>> {
        let zero = Scalar::constant(Kind::I64, 0);
        if count == 1 {
            return body(zero, initial);
        }
        let entering = chain([zero], initial.iter().copied()).collect_vec();
        let (top, after) = (self.label_like(&entering), self.label([]));
        let results = self.looping(&top, &entering, false, || {
            let counter = top.parameters[0].within(count.next_power_of_two() - 1);
            let results = body(counter, &top.parameters[1..]);
            let results =
                results.into_iter().zip(initial).map(|(new, old)| self.spread(new, old.width())).collect_vec();
            let next = chain([counter.plus(1)], results.iter().copied()).collect_vec();
            self.fork(self.equals(next[0], count), (&after, &[]), (&top, &next));
            results
        });
        self.enter(&after);
        results
    }

    pub fn for_each(&self, count: u64, body: impl FnOnce(Scalar<'c>)) {
        self.repeat(count, &[], |counter, _| {
            body(counter);
            Vec::new()
        });
    }

    pub fn when(&self, condition: Scalar<'c>, build: impl FnOnce()) {
        self.branch(condition, build, || {});
    }
}

fn without_results<'c>(build: impl FnOnce()) -> impl FnOnce() -> Vec<Scalar<'c>> {
    || {
        build();
        Vec::new()
    }
}
