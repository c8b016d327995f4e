//! MLIR's own transformations, on an op that is isolated from above and everything in it.

use crate::{Error, capture, ffi, ir::prelude::*, stage};

pub use ffi::{is_memory_effect_free, is_trivially_dead};

pub fn canonicalize(context: &Context, op: OpRef) -> Result<(), Error> {
    stage::enter("canonicalize");
    capture(context, || ffi::canonicalize(op).then_some(()))
}

pub fn cse(_: &Context, op: OpRef) -> Result<(), Error> {
    ffi::cse(op);
    Ok(())
}

pub fn hoist_loop_invariants(_: &Context, op: OpRef) -> Result<(), Error> {
    stage::enter("loop-invariant-code-motion");
    ffi::hoist_loop_invariants(op);
    Ok(())
}

pub fn convert_nvvm_to_llvm(context: &Context, op: OpRef) -> Result<(), Error> {
    stage::enter("convert-nvvm-to-llvm");
    capture(context, || ffi::convert_nvvm_to_llvm(op).then_some(()))
}
