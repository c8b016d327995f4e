//! What melior does not offer on shared handles. Each call needs only that its handles are alive.

use super::{BlockRef, OpRef, Value};
use melior::{
    StringRef,
    ir::{Attribute, AttributeLike, BlockLike, Type, TypeLike, ValueLike},
};
use mlir_sys::*;

/// A handle's identity, as a key for side tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(usize);

pub trait Identified {
    fn id(&self) -> Id;
}

macro_rules! identify {
    ($($handle:ty),*) => {$(
        impl Identified for $handle {
            fn id(&self) -> Id {
                Id(self.to_raw().ptr as usize)
            }
        }
    )*};
}

identify!(Value<'_>, OpRef<'_>, BlockRef<'_>, Type<'_>, Attribute<'_>);

pub fn name<'c>(op: OpRef<'c>) -> &'c str {
    unsafe { StringRef::from_raw(mlirIdentifierStr(mlirOperationGetName(op.to_raw()))) }.as_str().unwrap_or_default()
}

pub fn defining_op(value: Value<'_>) -> Option<OpRef<'_>> {
    value.is_operation_result().then(|| unsafe { OpRef::from_raw(mlirOpResultGetOwner(value.to_raw())) })
}

pub fn defining_block(value: Value<'_>) -> BlockRef<'_> {
    unsafe {
        BlockRef::from_raw(match defining_op(value) {
            Some(op) => mlirOperationGetBlock(op.to_raw()),
            None => mlirBlockArgumentGetOwner(value.to_raw()),
        })
    }
}

pub fn uses(value: Value<'_>) -> impl Iterator<Item = (OpRef<'_>, usize)> {
    let mut next = unsafe { mlirValueGetFirstUse(value.to_raw()) };
    std::iter::from_fn(move || unsafe {
        if mlirOpOperandIsNull(next) {
            return None;
        }
        let current = next;
        next = mlirOpOperandGetNextUse(current);
        Some((OpRef::from_raw(mlirOpOperandGetOwner(current)), mlirOpOperandGetOperandNumber(current) as usize))
    })
}

pub fn replace_uses<'c>(old: Value<'c>, new: Value<'c>) {
    unsafe { mlirValueReplaceAllUsesOfWith(old.to_raw(), new.to_raw()) }
}

pub fn set_operand<'c>(op: OpRef<'c>, index: usize, value: Value<'c>) {
    unsafe { mlirOperationSetOperand(op.to_raw(), index as isize, value.to_raw()) }
}

pub fn set_attribute<'c>(op: OpRef<'c>, name: &str, attribute: Attribute<'c>) {
    unsafe { mlirOperationSetAttributeByName(op.to_raw(), StringRef::new(name).to_raw(), attribute.to_raw()) }
}

pub fn move_before<'c>(op: OpRef<'c>, next: OpRef<'c>) {
    unsafe { mlirOperationMoveBefore(op.to_raw(), next.to_raw()) }
}

pub fn erase(op: OpRef<'_>) {
    unsafe { mlirOperationDestroy(op.to_raw()) }
}
