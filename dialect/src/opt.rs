//! `mlir-opt`'s command line over our dialects.

use crate::{ffi, pass::PassDefinition};
use std::{env, ffi::CString, process::ExitCode};

/// Runs the process's command line. `defaults` replaces the default of every pass option of a name.
pub fn main(passes: &[PassDefinition], defaults: &[(&str, &str)]) -> ExitCode {
    let arguments: Vec<CString> =
        env::args_os().flat_map(|argument| CString::new(argument.into_encoded_bytes())).collect();
    let default_of =
        |name: &str, declared| defaults.iter().find(|known| known.0 == name).map_or(declared, |known| known.1);
    if ffi::opt_main(passes, default_of, &arguments) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
