//! The border with `glue/` and with MLIR's C API. It holds all of the crate's `unsafe`.

use crate::{
    input::{self, Input},
    rules,
    run::Run,
    scan::Scanner,
};
use melior::{
    StringRef,
    ir::{AttributeLike, TypeLike},
};
use mlir_sys::*;
use std::{
    ffi::{CString, c_void},
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};
use tilec_dialect::ir::prelude::*;

/// A `std::string`.
type Text = *mut c_void;

unsafe extern "C" {
    fn tilec_append(text: Text, more: MlirStringRef);
    fn tilec_tosa_install();
    fn tilec_tosa_integers(constant: MlirAttribute, state: *mut c_void, take: unsafe extern "C" fn(*mut c_void, i64));
}

/// Adds the TOSA dialects and options to `tile-opt`'s main, which must not have started.
pub fn install() {
    unsafe { tilec_tosa_install() }
}

unsafe fn append(text: Text, more: &[u8]) {
    unsafe { tilec_append(text, MlirStringRef { data: more.as_ptr().cast(), length: more.len() }) }
}

unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) } }
}

fn guarded(work: impl FnOnce() -> bool) -> bool {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or(false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_tosa_is_widened(op: MlirOperation) -> bool {
    guarded(|| Scanner::is_widened(unsafe { OpRef::from_raw(op) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_tosa_inspect(
    source: MlirStringRef,
    input_name: MlirStringRef,
    output_name: MlirStringRef,
    replacement: Text,
    refusal: Text,
) -> bool {
    guarded(|| unsafe {
        let names = [input_name, output_name].map(|name| String::from_utf8_lossy(bytes(name)));
        Run::current().model_files = names.iter().map(|name| name.as_ref().into()).collect();
        let input = input::inspect(bytes(source), &names[0]);
        match &input {
            Input::Tosa(Some(text)) => append(replacement, text),
            Input::Refused(why) => append(refusal, why.as_bytes()),
            Input::Tosa(None) | Input::Other => {}
        }
        matches!(input, Input::Tosa(_))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tilec_tosa_note_parsed() {
    Run::current().advice = None;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_tosa_table(table: Text) {
    unsafe { append(table, rules::table().as_bytes()) }
}

/// Formatting stops early at bytes that are not UTF-8, where `to_string` would panic.
pub fn spelling(handle: impl fmt::Display) -> String {
    let mut text = String::new();
    _ = fmt::write(&mut text, format_args!("{handle}"));
    text
}

pub fn emit_error(location: Location, message: &str) {
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    unsafe { mlirEmitError(location.to_raw(), message.as_ptr()) }
}

/// Equal for ops of one name.
pub fn name_id(op: OpRef) -> Id {
    unsafe { Attribute::from_raw(MlirAttribute { ptr: mlirOperationGetName(op.to_raw()).ptr }) }.id()
}

pub fn operands(op: OpRef<'_>) -> impl Iterator<Item = Value<'_>> {
    (0..op.operand_count()).map(move |at| unsafe { Value::from_raw(mlirOperationGetOperand(op.to_raw(), at as isize)) })
}

pub fn results(op: OpRef<'_>) -> impl Iterator<Item = Value<'_>> {
    (0..op.result_count()).map(move |at| unsafe { Value::from_raw(mlirOperationGetResult(op.to_raw(), at as isize)) })
}

pub fn attribute<'c>(op: OpRef<'c>, name: &str) -> Option<Attribute<'c>> {
    unsafe { Attribute::from_option_raw(mlirOperationGetAttributeByName(op.to_raw(), StringRef::new(name).to_raw())) }
}

pub fn remove_attribute(op: OpRef, name: &str) {
    unsafe { mlirOperationRemoveDiscardableAttributeByName(op.to_raw(), StringRef::new(name).to_raw()) };
}

pub fn is_true(flag: Attribute) -> bool {
    flag.is_bool() && unsafe { mlirBoolAttrGetValue(flag.to_raw()) }
}

pub fn held_type(holder: Attribute<'_>) -> Option<Type<'_>> {
    holder.is_type().then(|| unsafe { Type::from_raw(mlirTypeAttrGetValue(holder.to_raw())) })
}

/// A splat gives at most 64, and what is no constant of integers none.
pub fn integers(constant: Attribute) -> Vec<i64> {
    unsafe extern "C" fn take(values: *mut c_void, value: i64) {
        unsafe { &mut *values.cast::<Vec<i64>>() }.push(value);
    }
    let mut values: Vec<i64> = Vec::new();
    unsafe { tilec_tosa_integers(constant.to_raw(), (&raw mut values).cast(), take) };
    values
}

/// The types of a function's arguments and results.
pub fn signature(function: OpRef<'_>) -> Vec<Type<'_>> {
    let Some(signature) = attribute(function, "function_type").and_then(held_type).filter(Type::is_function) else {
        return Vec::new();
    };
    let raw = signature.to_raw();
    unsafe {
        let inputs = (0..mlirFunctionTypeGetNumInputs(raw)).map(|at| mlirFunctionTypeGetInput(raw, at));
        let results = (0..mlirFunctionTypeGetNumResults(raw)).map(|at| mlirFunctionTypeGetResult(raw, at));
        inputs.chain(results).map(|raw| Type::from_raw(raw)).collect()
    }
}

/// A type that has no elements is its own.
pub fn element_type(subject: Type<'_>) -> Type<'_> {
    if subject.is_shaped() {
        unsafe { Type::from_raw(mlirShapedTypeGetElementType(subject.to_raw())) }
    } else {
        subject
    }
}

pub fn integer_width(subject: Type) -> Option<u32> {
    let element = element_type(subject);
    element.is_integer().then(|| unsafe { mlirIntegerTypeGetWidth(element.to_raw()) })
}

/// Those of a ranked tensor. A dynamic one is negative.
pub fn extents(tensor: Type) -> Option<Vec<i64>> {
    let raw = tensor.to_raw();
    let extent = |axis| unsafe { mlirShapedTypeGetDimSize(raw, axis as isize) };
    tensor.is_ranked_tensor().then(|| (0..unsafe { mlirShapedTypeGetRank(raw) }).map(extent).collect())
}
