use super::{BlockExt, BlockRef, OpRef, OperationExt, Value, ValueExt, ValueMap};
use melior::{
    Context,
    ir::{Block, BlockLike, Location, Operation, Region, RegionLike, ValueLike, operation::OperationLike},
};

/// A place in a block where new ops go, in order, and the source location that they get.
#[derive(Clone, Copy)]
pub struct Cursor<'c> {
    pub context: &'c Context,
    pub location: Location<'c>,
    block: BlockRef<'c>,
    next: Option<OpRef<'c>>,
}

impl<'c> Cursor<'c> {
    pub fn at_end(context: &'c Context, block: BlockRef<'c>, location: Location<'c>) -> Self {
        Self { context, location, block, next: None }
    }

    pub fn before(context: &'c Context, op: OpRef<'c>) -> Self {
        let block = op.home();
        Self { context, location: op.location(), block, next: Some(op) }
    }

    pub fn after(context: &'c Context, op: OpRef<'c>) -> Self {
        Self { next: OperationLike::next_in_block(&op), ..Self::before(context, op) }
    }

    /// The first place where `value` can be used.
    pub fn after_value(context: &'c Context, value: Value<'c>) -> Self {
        match value.producer() {
            Some(op) => Self::after(context, op),
            None => {
                Self { context, location: value.location(), block: value.home(), next: value.home().first_operation() }
            }
        }
    }

    pub fn block(&self) -> BlockRef<'c> {
        self.block
    }

    pub fn insert(&self, op: Operation<'c>) -> OpRef<'c> {
        match self.next {
            Some(next) => self.block.insert_operation_before(next, op),
            None => self.block.append_operation(op),
        }
    }

    /// Inserts an op and gives its first result.
    pub fn value(&self, op: Operation<'c>) -> Value<'c> {
        self.insert(op).output()
    }

    /// A region that holds a copy of `body`, and that copy.
    pub fn copy_body(&self, body: BlockRef<'c>) -> (Region<'c>, BlockRef<'c>) {
        let (region, mut map) = (Region::new(), ValueMap::default());
        let parameters: Vec<_> =
            body.parameters().iter().map(|parameter| (parameter.r#type(), self.location)).collect();
        let copy = region.append_block(Block::new(&parameters));
        map.extend(&body.parameters(), &copy.parameters());
        for op in body.ops() {
            Self::at_end(self.context, copy, self.location).copy(op, &mut map);
        }
        (region, copy)
    }

    /// Inserts a copy of `op` that reads what `map` says, and adds its results to `map`.
    pub fn copy(&self, op: OpRef<'c>, map: &mut ValueMap<'c>) -> OpRef<'c> {
        let copy = self.insert(Operation::clone(&op));
        for user in std::iter::once(copy).chain(copy.descendants()) {
            for (index, input) in user.inputs().into_iter().enumerate() {
                user.set_input(index, map.get(input));
            }
        }
        map.extend(&op.outputs(), &copy.outputs());
        copy
    }
}
