//! Whatever goes wrong in a tool, the user sees one `error:` line and status 1.

use crate::internal_error;
use anyhow::Result;
use clap::Parser;
use std::io::{self, Write};
use std::process::ExitCode;

pub fn run_main<Options: Parser>(main: impl FnOnce(Options) -> Result<()>) -> ExitCode {
    internal_error::install();
    match Options::try_parse().map(main) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) if internal_error::is_internal(&error) => internal_error::report(&error),
        Ok(Err(error)) => _ = writeln!(io::stderr(), "error: {error}"),
        Err(usage) if usage.use_stderr() => _ = write!(io::stderr(), "{usage}"),
        Err(help) => help.exit(),
    }
    ExitCode::FAILURE
}
