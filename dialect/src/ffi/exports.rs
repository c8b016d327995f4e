//! What C++ calls: see `glue/Rust.h`. No panic gets past these functions.

use super::{bytes, emit_error, raw, slice, with_context};
use crate::{
    Error, bytecode,
    canonical::{self, Rewriter},
    input,
    ir::prelude::*,
    pass::{Options, PassDefinition},
    stage, verify,
};
use melior::{ContextRef, RewriterBase};
use mlir_sys::*;
use std::{
    ffi::{OsStr, c_void},
    mem::MaybeUninit,
    os::unix::ffi::OsStrExt,
    panic::{AssertUnwindSafe, catch_unwind},
};

/// A `std::string`.
type Text = *mut c_void;

unsafe extern "C" {
    fn tilec_append(text: Text, more: MlirStringRef);
}

fn guarded<E: From<String>>(work: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("met a bug in tilec".to_owned().into()))
}

unsafe fn report(message: Text, work: impl FnOnce() -> Result<(), String>) -> bool {
    guarded(work).map_err(|fault| unsafe { tilec_append(message, raw(&fault)) }).is_ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_check_op(op: MlirOperation, message: Text) -> bool {
    unsafe { report(message, || verify::check_op(OpRef::from_raw(op))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_check_contents(module: MlirOperation) -> bool {
    let mut culprit = unsafe { OpRef::from_raw(module) };
    let checked = guarded(|| {
        verify::check_contents(culprit).map_err(|(op, fault)| {
            culprit = op;
            fault
        })
    });
    checked.map_err(|fault| emit_error(culprit.location(), &format!("'{}' op {fault}", culprit.full_name()))).is_ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_check_hints(op: MlirOperation, message: Text) -> bool {
    unsafe { report(message, || verify::check_hints(OpRef::from_raw(op))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_check_launch(op: MlirOperation, message: Text) -> bool {
    unsafe { report(message, || verify::check_launch(OpRef::from_raw(op))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_check_type(checked: MlirType, message: Text) -> bool {
    unsafe { report(message, || verify::check_type(Type::from_raw(checked))) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_prepare_text(source: MlirStringRef, text: Text, message: Text) -> bool {
    let source = unsafe { bytes(source) };
    let prepare = || {
        let prepared = input::as_module_text(source)?;
        if prepared.len() != source.len() {
            // The line end keeps it from being empty, which stands for no change.
            [&*prepared, b"\n"].into_iter().for_each(|part| unsafe { tilec_append(text, raw(part)) });
        }
        Ok(())
    };
    unsafe { report(message, prepare) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_enter_stage(name: MlirStringRef) {
    stage::enter(str::from_utf8(unsafe { bytes(name) }).unwrap_or_default());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_keep_piped_input(path: MlirStringRef, source: MlirStringRef) {
    unsafe { input::keep_piped_input(OsStr::from_bytes(bytes(path)).as_ref(), bytes(source)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_is_bytecode(source: MlirStringRef) -> bool {
    bytecode::is_bytecode(unsafe { bytes(source) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_read_bytecode(
    context: MlirContext,
    source: MlirStringRef,
    module: &mut MaybeUninit<MlirOperation>,
    message: Text,
) -> bool {
    let (context, source) = unsafe { (ContextRef::from_raw(context), bytes(source)) };
    let read = || {
        let read =
            with_context(context, |context| bytecode::read(context, source)).map_err(|fault| fault.to_string())?;
        module.write(read.into_raw());
        Ok(())
    };
    unsafe { report(message, read) }
}

/// A pattern has no way to fail, and may have left the IR half rewritten, so a bug ends the process.
#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_simplify(op: MlirOperation, rewriter: MlirRewriterBase) -> bool {
    let (op, base) = unsafe { (OpRef::from_raw(op), RewriterBase::from_raw(rewriter)) };
    let simplify = || with_context(op.context(), |context| canonical::simplify(Rewriter::new(context, base, op)));
    catch_unwind(AssertUnwindSafe(simplify)).unwrap_or_else(|_| {
        emit_error(op.location(), "met a bug in tilec");
        std::process::exit(1)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_run_pass(
    pass: *const PassDefinition,
    op: MlirOperation,
    values: *const MlirStringRef,
) -> bool {
    let (pass, op) = unsafe { (&*pass, OpRef::from_raw(op)) };
    let values = unsafe { slice(values, pass.options.len()) }.iter();
    let values = values.map(|&value| String::from_utf8_lossy(unsafe { bytes(value) }).into_owned());
    let options = Options::new(pass.options.iter().map(|option| option.name).zip(values));
    let ran = with_context(op.context(), |context| guarded(|| (pass.run)(context, op, &options)));
    ran.map_err(|error: Error| error.emit(op.location())).is_ok()
}
