//! Reads the file that a tool is given.

use anyhow::{Result, anyhow};
use std::{fs, io, path::Path};

/// `-` is standard input.
pub fn read_input(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if path == "-" { io::copy(&mut io::stdin(), &mut bytes).map(|_| bytes) } else { fs::read(path) };
    read.map_err(|error| anyhow!("cannot read {}: {error}", path.display()))
}

pub fn is_ptx(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"))
}

/// Without the byte order mark that some editors add.
pub fn ptx_text(source: &[u8]) -> String {
    String::from_utf8_lossy(source).trim_start_matches('\u{feff}').to_owned()
}
