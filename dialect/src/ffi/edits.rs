//! Changes to an op that melior offers only on owned or mutable handles.

use crate::ir::prelude::*;
use melior::ir::Region;
use mlir_sys::*;

pub fn set_operands<'c>(op: OpRef<'c>, values: &[Value<'c>]) {
    let values: Vec<_> = values.iter().map(ValueLike::to_raw).collect();
    unsafe { mlirOperationSetOperands(op.to_raw(), values.len() as isize, values.as_ptr()) }
}

pub fn set_location<'c>(op: OpRef<'c>, location: Location<'c>) {
    unsafe { mlirOperationSetLocation(op.to_raw(), location.to_raw()) }
}

/// The parameter must be unused.
pub fn erase_parameter(block: BlockRef, position: usize) {
    unsafe { block.erase_argument(position) }
}

/// Moves the blocks of `source` into a new region.
pub fn take_body(source: RegionRef<'_>) -> Region<'_> {
    let region = Region::new();
    unsafe { mlirRegionTakeBody(region.to_raw(), source.to_raw()) };
    region
}
