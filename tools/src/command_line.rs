//! Whatever goes wrong in a tool, the user sees one `error:` line and status 1.

use anyhow::Result;
use clap::Parser;
use std::{
    panic,
    process::{self, ExitCode},
};

pub fn run_main<Options: Parser>(main: impl FnOnce(Options) -> Result<()>) -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|location| format!(" at {location}")).unwrap_or_default();
        eprintln!(
            "error: internal error{place}: {}; this is a bug in tilec",
            panic.payload_as_str().unwrap_or("no message")
        );
        process::exit(1);
    }));
    tilec_codegen::exit_on_llvm_failure();
    match Options::try_parse().map(main) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => eprintln!("error: {error}"),
        Err(usage) if usage.use_stderr() => eprint!("{usage}"),
        Err(help) => help.exit(),
    }
    ExitCode::FAILURE
}
