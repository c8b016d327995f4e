//! `mlir-opt`'s command line over our dialects.

use crate::ffi;
use std::{env, ffi::CString, process::ExitCode};

/// Runs the process's command line, with the passes that have been registered.
pub fn main() -> ExitCode {
    let arguments: Vec<CString> =
        env::args_os().flat_map(|argument| CString::new(argument.into_encoded_bytes())).collect();
    if ffi::opt_main(&arguments) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
