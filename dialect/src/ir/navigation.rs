use super::{BlockRef, Id, Identified, OpRef, Value, raw};
use melior::ir::{Attribute, BlockLike, RegionLike, Type, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

pub trait OperationExt<'c>: Copy {
    fn full_name(self) -> &'c str;
    fn inputs(self) -> Vec<Value<'c>>;
    fn outputs(self) -> Vec<Value<'c>>;
    fn output_types(self) -> Vec<Type<'c>>;
    /// The block that holds the op.
    fn home(self) -> BlockRef<'c>;
    /// The first result, of an op that has one.
    fn output(self) -> Value<'c>;
    /// The first block of each region that has one.
    fn bodies(self) -> Vec<BlockRef<'c>>;
    /// Everything inside, each op before those in its regions.
    fn descendants(self) -> Vec<OpRef<'c>>;
    /// The ops around this one, innermost first.
    fn ancestors(self) -> impl Iterator<Item = OpRef<'c>>;
    fn contains(self, value: Value<'c>) -> bool;
    fn set_input(self, index: usize, value: Value<'c>);
    fn set(self, name: &str, attribute: Attribute<'c>);
    fn move_to_before(self, next: OpRef<'c>);
    /// Erases the op, whose results must be unused.
    fn erase(self);
    fn replace_with(self, values: &[Value<'c>]);
}

impl<'c> OperationExt<'c> for OpRef<'c> {
    fn full_name(self) -> &'c str {
        raw::name(self)
    }

    fn inputs(self) -> Vec<Value<'c>> {
        OperationLike::operands(&self).collect()
    }

    fn outputs(self) -> Vec<Value<'c>> {
        OperationLike::results(&self).map(Into::into).collect()
    }

    fn output_types(self) -> Vec<Type<'c>> {
        self.outputs().iter().map(ValueLike::r#type).collect()
    }

    fn home(self) -> BlockRef<'c> {
        OperationLike::block(&self).expect("the op is in a block")
    }

    fn output(self) -> Value<'c> {
        self.result(0).expect("the op has a result").into()
    }

    fn bodies(self) -> Vec<BlockRef<'c>> {
        OperationLike::regions(&self).filter_map(|region| region.first_block()).collect()
    }

    fn descendants(self) -> Vec<OpRef<'c>> {
        fn collect<'c>(op: OpRef<'c>, all: &mut Vec<OpRef<'c>>) {
            for region in OperationLike::regions(&op) {
                for block in std::iter::successors(region.first_block(), |block| block.next_in_region()) {
                    for inner in block.ops() {
                        all.push(inner);
                        collect(inner, all);
                    }
                }
            }
        }
        let mut all = Vec::new();
        collect(self, &mut all);
        all
    }

    fn ancestors(self) -> impl Iterator<Item = OpRef<'c>> {
        std::iter::successors(OperationLike::parent_operation(&self), OperationLike::parent_operation)
    }

    fn contains(self, value: Value<'c>) -> bool {
        value
            .home()
            .parent_operation()
            .is_some_and(|owner| owner.id() == self.id() || owner.ancestors().any(|op| op.id() == self.id()))
    }

    fn set_input(self, index: usize, value: Value<'c>) {
        raw::set_operand(self, index, value);
    }

    fn set(self, name: &str, attribute: Attribute<'c>) {
        raw::set_attribute(self, name, attribute);
    }

    fn move_to_before(self, next: OpRef<'c>) {
        raw::move_before(self, next);
    }

    fn erase(self) {
        raw::erase(self);
    }

    fn replace_with(self, values: &[Value<'c>]) {
        for (old, &new) in self.outputs().into_iter().zip(values) {
            old.replace_uses(new);
        }
        self.erase();
    }
}

pub trait ValueExt<'c>: Copy {
    fn producer(self) -> Option<OpRef<'c>>;
    /// The block that defines the value.
    fn home(self) -> BlockRef<'c>;
    /// Each user, with the position of the operand.
    fn uses(self) -> Vec<(OpRef<'c>, usize)>;
    fn is_used(self) -> bool;
    fn replace_uses(self, new: Value<'c>);
}

impl<'c> ValueExt<'c> for Value<'c> {
    fn producer(self) -> Option<OpRef<'c>> {
        raw::defining_op(self)
    }

    fn home(self) -> BlockRef<'c> {
        raw::defining_block(self)
    }

    fn uses(self) -> Vec<(OpRef<'c>, usize)> {
        raw::uses(self).collect()
    }

    fn is_used(self) -> bool {
        raw::uses(self).next().is_some()
    }

    fn replace_uses(self, new: Value<'c>) {
        raw::replace_uses(self, new);
    }
}

pub trait BlockExt<'c>: Copy {
    fn ops(self) -> Vec<OpRef<'c>>;
    fn parameters(self) -> Vec<Value<'c>>;
}

impl<'c> BlockExt<'c> for BlockRef<'c> {
    fn ops(self) -> Vec<OpRef<'c>> {
        std::iter::successors(self.first_operation(), OperationLike::next_in_block).collect()
    }

    fn parameters(self) -> Vec<Value<'c>> {
        (0..self.argument_count()).filter_map(|index| self.argument(index).ok()).map(Into::into).collect()
    }
}

/// What stands for each value in a copy of some ops. A value that it lacks stands for itself.
#[derive(Clone, Default)]
pub struct ValueMap<'c>(FxHashMap<Id, Value<'c>>);

impl<'c> ValueMap<'c> {
    pub fn get(&self, value: Value<'c>) -> Value<'c> {
        self.0.get(&value.id()).copied().unwrap_or(value)
    }

    pub fn get_all(&self, values: &[Value<'c>]) -> Vec<Value<'c>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub fn extend(&mut self, old: &[Value<'c>], new: &[Value<'c>]) {
        self.0.extend(old.iter().map(Value::id).zip(new.iter().copied()));
    }
}
