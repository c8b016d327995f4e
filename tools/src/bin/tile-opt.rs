//! `mlir-opt` with tilec's dialects and passes.

use std::process::ExitCode;

fn main() -> ExitCode {
    tilec_dialect::opt::main(tilec_passes::PASSES, &[])
}
