//! An object file to a shared library, through the system's C compiler.

use crate::{Error, host::Architecture};
use std::{env, fs, io, process::Command};

pub fn link_shared(object: &[u8], architecture: Architecture) -> Result<Vec<u8>, Error> {
    let default =
        if architecture.is_native() { "cc".to_owned() } else { format!("{}-linux-gnu-gcc", architecture.name()) };
    let compiler = env::var("CC").ok().filter(|command| !command.trim().is_empty()).unwrap_or(default);
    run(&compiler, object).map_err(|reason| {
        let advice = "name a C compiler for the target in CC, or link --emit=object's output yourself";
        Error::Export(format!("cannot link with {compiler}: {reason}; {advice}"))
    })
}

/// `compiler` may have options, as make allows.
fn run(compiler: &str, object: &[u8]) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (input, library) = (folder.path().join("kernels.o"), folder.path().join("kernels.so"));
    fs::write(&input, object)?;
    let mut words = compiler.split_whitespace();
    let output = (Command::new(words.next().unwrap_or_default()).args(words))
        .args(["-shared".as_ref(), input.as_os_str(), "-o".as_ref(), library.as_os_str()])
        .args(["-lm", "-ldl", "-lpthread"])
        .output()?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(
            log.lines().next().map_or_else(|| output.status.to_string(), |line| line.replace("error: ", "")),
        ));
    }
    fs::read(library)
}
