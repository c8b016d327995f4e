//! MLIR's own transformations, on an op that is isolated from above and everything in it.

use crate::{Error, capture, ffi, ir::prelude::*};

pub use ffi::{is_memory_effect_free, is_trivially_dead};

pub fn canonicalize(context: &Context, op: OpRef) -> Result<(), Error> {
    capture(context, || ffi::canonicalize(op).then_some(()))
}

pub fn cse(_: &Context, op: OpRef) -> Result<(), Error> {
    ffi::cse(op);
    Ok(())
}

pub fn hoist_loop_invariants(_: &Context, op: OpRef) -> Result<(), Error> {
    ffi::hoist_loop_invariants(op);
    Ok(())
}

pub fn convert_nvvm_to_llvm(context: &Context, op: OpRef) -> Result<(), Error> {
    capture(context, || ffi::convert_nvvm_to_llvm(op).then_some(()))
}
