//! What every function needs where C meets Rust.

use melior::{Context, ContextRef, ir::Location};
use mlir_sys::{MlirContext, MlirLocation, MlirStringRef, mlirLocationGetContext};
use std::{
    borrow::Cow,
    panic::{AssertUnwindSafe, catch_unwind},
};
use tilec_api::IrError;

/// An empty array may be null.
pub unsafe fn array<'a, T>(data: *const T, size: isize) -> &'a [T] {
    if size <= 0 { &[] } else { std::slice::from_raw_parts(data, size as usize) }
}

pub unsafe fn bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    array(text.data.cast(), text.length as isize)
}

pub unsafe fn text<'a>(text: MlirStringRef) -> Cow<'a, str> {
    String::from_utf8_lossy(bytes(text))
}

pub fn string_ref(bytes: &[u8]) -> MlirStringRef {
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

pub unsafe fn nowhere(context: MlirContext) -> MlirLocation {
    mlir_sys::mlirLocationUnknownGet(context)
}

/// Runs `work` in the context of `location`. An error or a panic becomes a diagnostic, there if it has no position.
pub unsafe fn reported<T>(location: MlirLocation, work: impl FnOnce(&Context) -> Result<T, IrError>) -> Option<T> {
    let context = ContextRef::from_raw(mlirLocationGetContext(location));
    let result = catch_unwind(AssertUnwindSafe(|| work(context.to_ref())));
    let result = result.unwrap_or_else(|_| Err(IrError::new("met a bug in tilec")));
    result.map_err(|error| error.emit(Location::from_raw(location))).ok()
}
