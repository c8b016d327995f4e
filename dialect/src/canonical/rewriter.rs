use crate::{
    cuda_tile::{Dense, ops},
    ffi,
    ir::prelude::*,
};
use melior::{
    RewriterBase,
    ir::{Operation, operation::OperationBuilder},
};

/// Changes the IR around one op, and tells MLIR's driver what it must visit again.
#[derive(Clone, Copy)]
pub struct Rewriter<'c> {
    pub context: &'c Context,
    pub op: OpRef<'c>,
    pub location: Location<'c>,
    base: RewriterBase<'c, 'c>,
}

impl<'c> Rewriter<'c> {
    pub fn new(context: &'c Context, base: RewriterBase<'c, 'c>, op: OpRef<'c>) -> Self {
        Self { context, op, location: op.location(), base }
    }

    /// Puts a new op before the current one.
    pub fn insert(self, new: Operation<'c>) -> OpRef<'c> {
        let inserted = Cursor::before(self.context, self.op).insert(new);
        self.modify(inserted, || ());
        inserted
    }

    pub fn value(self, new: Operation<'c>) -> Value<'c> {
        self.insert(new).output()
    }

    /// `bits` holds every element, or one for all.
    pub fn constant(self, tile: Type<'c>, bits: &[u64]) -> Value<'c> {
        self.value(ops::Constant::build(self.location, tile, Dense::new(self.context, tile, bits)))
    }

    /// The result of an op like the current one, on other operands.
    pub fn with_inputs(self, inputs: &[Value<'c>]) -> Value<'c> {
        self.rebuilt(inputs, &self.op.output_types()).output()
    }

    /// An op that has the current one's name and attributes, and takes over its regions.
    pub fn rebuilt(self, inputs: &[Value<'c>], results: &[Type<'c>]) -> OpRef<'c> {
        let new = OperationBuilder::new(self.op.full_name(), self.location)
            .add_operands(inputs)
            .add_results(results)
            .add_attributes(&self.op.attributes().collect::<Vec<_>>())
            .add_regions_vec(OperationLike::regions(&self.op).map(ffi::take_body).collect());
        self.insert(new.build().expect("an op without type inference is always built"))
    }

    /// Rebuilds the current op with only the results that are `kept`. The others must be unused.
    pub fn keep_results(self, inputs: &[Value<'c>], kept: &[bool]) {
        let old = only(kept, self.op.outputs());
        let new = self.rebuilt(inputs, &old.iter().map(ValueLike::r#type).collect::<Vec<_>>());
        old.into_iter().zip(new.outputs()).for_each(|(old, new)| self.replace_uses(old, new));
        self.erase(self.op);
    }

    pub fn set_inputs(self, op: OpRef<'c>, inputs: &[Value<'c>]) {
        self.modify(op, || ffi::set_operands(op, inputs));
    }

    pub fn modify(self, op: OpRef<'c>, change: impl FnOnce()) {
        self.base.start_op_modification(op);
        change();
        self.base.finalize_op_modification(op);
    }

    pub fn replace_uses(self, old: Value<'c>, new: Value<'c>) {
        self.base.replace_all_uses_with(old, new);
    }

    pub fn replace(self, op: OpRef<'c>, values: &[Value<'c>]) {
        self.base.replace_op_with_values(op, values);
    }

    pub fn erase(self, op: OpRef<'c>) {
        self.base.erase_op(op);
    }

    pub fn erase_block(self, block: BlockRef<'c>) {
        self.base.erase_block(block);
    }

    /// Moves the ops of `block` before the current op, and gives the last of them.
    pub fn inline(self, block: BlockRef<'c>, arguments: &[Value<'c>]) -> OpRef<'c> {
        let exit = block.terminator().expect("a verified block has a terminator");
        self.base.inline_block_before(block, self.op, arguments);
        exit
    }

    /// Puts the ops of `block` in the place of the current op, whose results are what the block ends with.
    pub fn replace_by_body(self, block: BlockRef<'c>, arguments: &[Value<'c>]) {
        let exit = self.inline(block, arguments);
        self.replace(self.op, &exit.inputs());
        self.erase(exit);
    }
}

pub fn only<T>(kept: &[bool], items: Vec<T>) -> Vec<T> {
    items.into_iter().zip(kept).filter_map(|(item, &is_kept)| is_kept.then_some(item)).collect()
}
