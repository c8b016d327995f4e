//! Blocks and the branches between them.

use super::{Code, Hoisting, Kind, Scalar};
use melior::ir::Block;
use tilec_dialect::ir::prelude::*;

/// A block, and the values that branches hand to it.
#[derive(Clone)]
pub struct Label<'c> {
    block: BlockRef<'c>,
    pub parameters: Vec<Scalar<'c>>,
}

impl<'c> Code<'_, 'c> {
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
        self.scopes.borrow_mut().push(Default::default());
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
            let join = self.label(results.iter().map(|result| result.kind));
            self.jump(&join, &results);
            join
        });
        self.arm(&second, || self.jump(&join, &no()));
        self.enter(&join);
        join.parameters
    }

    pub fn when(&self, condition: Scalar<'c>, build: impl FnOnce()) {
        let without_results = || {
            build();
            Vec::new()
        };
        self.either(condition, without_results, Vec::new);
    }
}
