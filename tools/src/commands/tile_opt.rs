//! `mlir-opt` with tilec's dialects and passes.

use crate::Destination;
use anyhow::{Result, ensure};
use std::process::ExitCode;
use tilec_tosa::Run;

pub fn main() -> ExitCode {
    crate::internal_error::install();
    tilec_tosa::install();
    tilec_api::register_passes();
    tilec_dialect::pass::register(tilec_tosa::PASSES, &[]);
    let status = tilec_dialect::opt::main();
    let run = Run::take();
    if let Some(advice) = run.advice().filter(|_| status == ExitCode::FAILURE) {
        eprintln!("note: {advice}");
    }
    write_reports(&run).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| status,
    )
}

fn write_reports(run: &Run) -> Result<()> {
    let mut outputs = Vec::new();
    for (path, report) in run.reports() {
        let destination = Destination::new(path)?;
        let is_model = run.model_files.iter().any(|file| destination.is_file(file));
        ensure!(!is_model, "the report would replace the model {}", path.display());
        outputs.push((destination, report));
    }
    Destination::write_all(outputs)
}
