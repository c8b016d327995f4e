//! `mlir-opt` with tilec's dialects and passes.

use crate::Destination;
use anyhow::{Result, ensure};
use std::process::ExitCode;
use tilec_tosa::Run;

pub fn main() -> ExitCode {
    let libdevice = tilec_codegen::toolkit::find_libdevice().unwrap_or_default();
    tilec_tosa::install();
    let passes = [tilec_passes::PASSES, tilec_tosa::PASSES].concat();
    let status = tilec_dialect::opt::main(&passes, &[("libdevice", &libdevice.to_string_lossy())]);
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
