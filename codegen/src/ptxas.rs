//! PTX to a cubin, through NVIDIA's assembler.

use crate::{Error, Options, toolkit};
use object::{Endianness, read::elf::ElfFile64};
use std::{env, fmt::Display, fs, io, path::Path, process::Command};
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

fn in_temporary_folder(reason: impl Display) -> io::Error {
    io::Error::other(format!("in the temporary folder {}: {reason}", env::temp_dir().display()))
}

fn run(ptxas: &Path, ptx: &str, options: &Options) -> io::Result<Result<Vec<u8>, String>> {
    let folder = tempfile::tempdir().map_err(in_temporary_folder)?;
    fs::write(folder.path().join("kernel.ptx"), ptx).map_err(in_temporary_folder)?;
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
        // ptxas ignores errors in writing. A cubin ends in its tables of sections and segments.
        let cubin = fs::read(folder.path().join("kernel.cubin"))?;
        return match ElfFile64::<Endianness>::parse(cubin.as_slice()) {
            Ok(_) => Ok(Ok(cubin)),
            Err(_) => Err(in_temporary_folder("it left its cubin unfinished, as when there is no room")),
        };
    }
    let log = String::from_utf8_lossy(&output.stderr);
    let first_error = log.lines().find(|line| !line.contains("warning"));
    Ok(Err(first_error.map_or_else(|| output.status.to_string(), str::to_owned)))
}
