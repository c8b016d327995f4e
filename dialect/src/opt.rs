//! `mlir-opt`'s command line over our dialects.

use crate::ffi;
use std::{env, ffi::CString, path::Path, process::ExitCode};

/// How the file that `-o` names is written.
pub trait WriteFile {
    /// Gives false after it has reported an error.
    fn write(path: &Path, contents: &[u8]) -> bool;
}

/// Runs the process's command line, with the passes that have been registered.
pub fn main<W: WriteFile>() -> ExitCode {
    let arguments: Vec<CString> =
        env::args_os().flat_map(|argument| CString::new(argument.into_encoded_bytes())).collect();
    if ffi::opt_main::<W>(&arguments) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
