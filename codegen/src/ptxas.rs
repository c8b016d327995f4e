//! PTX to a cubin, through NVIDIA's assembler.

use crate::{Error, Options, toolkit};
use std::{fs, io, path::Path, process::Command};
use tilec_dialect::stage;

/// `options.target` may be a later GPU than the one that `ptx` was emitted for.
pub fn assemble(ptx: &str, options: &Options) -> Result<Vec<u8>, Error> {
    stage::enter("ptxas");
    let path = toolkit::find_ptxas()?;
    match run(&path, ptx, options) {
        Ok(Ok(cubin)) => Ok(cubin),
        Ok(Err(reason)) => Err(Error::Ptxas { path, reason }),
        Err(source) => Err(Error::CannotRunPtxas { path, source }),
    }
}

fn run(ptxas: &Path, ptx: &str, options: &Options) -> io::Result<Result<Vec<u8>, String>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("kernel.ptx"), ptx)?;
    // With relative names, the cubin does not depend on the temporary folder's.
    let output = Command::new(std::path::absolute(ptxas)?)
        .current_dir(folder.path())
        .args(["kernel.ptx", "-o", "kernel.cubin", "--gpu-name", options.target.assembler_name()])
        .arg(format!("-O{}", options.opt_level))
        // A product and a sum are fused only where the kernel asks for `fma`.
        .arg("--fmad=false")
        .args(options.target.ptxas_flags())
        // Kernels are then assembled on all cores, to the same code.
        .args(ptx.matches(".entry ").nth(1).map(|_| "--split-compile=0"))
        .args(options.line_info.then_some("--generate-line-info"))
        .output()?;
    if output.status.success() {
        return Ok(Ok(fs::read(folder.path().join("kernel.cubin"))?));
    }
    let log = String::from_utf8_lossy(&output.stderr);
    let first_error = log.lines().find(|line| !line.contains("warning"));
    Ok(Err(first_error.map_or_else(|| output.status.to_string(), str::to_owned)))
}
