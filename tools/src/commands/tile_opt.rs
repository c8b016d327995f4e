//! `mlir-opt` with tilec's dialects and passes.

use crate::Destination;
use anyhow::{Result, ensure};
use std::{path::Path, process::ExitCode};
use tilec_dialect::opt::WriteFile;
use tilec_tosa::Run;

pub fn main() -> ExitCode {
    crate::internal_error::install();
    tilec_tosa::install();
    tilec_api::register_passes();
    tilec_dialect::pass::register(tilec_tosa::PASSES, &[]);
    let status = tilec_dialect::opt::main::<Destination>();
    let run = Run::take();
    if let Some(advice) = run.advice().filter(|_| status == ExitCode::FAILURE) {
        eprintln!("note: {advice}");
    }
    if succeeds(write_reports(&run)) { status } else { ExitCode::FAILURE }
}

impl WriteFile for Destination {
    fn write(path: &Path, contents: &[u8]) -> bool {
        succeeds(Self::new(path).and_then(|destination| Self::write_all([(destination, contents)])))
    }
}

fn succeeds(result: Result<()>) -> bool {
    result.inspect_err(|error| eprintln!("error: {error}")).is_ok()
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
