use crate::{Error, capture, ffi, ir::prelude::*};
/// Verifies an op and everything in it.
pub fn verify(op: OpRef) -> Result<(), Error> {
    ffi::with_context(op.context(), |context| capture(context, || op.verify().then_some(())))
}
pub(crate) fn check_op(_: OpRef) -> Result<(), String> {
    Ok(())
}
pub(crate) fn check_hints(_: OpRef) -> Result<(), String> {
    Ok(())
}
pub(crate) fn check_type(_: Type) -> Result<(), String> {
    Ok(())
}
