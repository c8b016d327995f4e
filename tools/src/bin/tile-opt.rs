//! `mlir-opt` with tilec's dialects and passes.

use std::process::ExitCode;

fn main() -> ExitCode {
    let libdevice = tilec_codegen::toolkit::find_libdevice().unwrap_or_default();
    tilec_dialect::opt::main(tilec_passes::PASSES, &[("libdevice", &libdevice.to_string_lossy())])
}
