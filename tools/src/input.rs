//! Reads the file that a tool is given.

use anyhow::{Result, anyhow};
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

const MOST_GIBIBYTES: u64 = 1;
const MOST_BYTES: u64 = MOST_GIBIBYTES << 30;

/// `-` is standard input.
pub fn read_input(path: &Path) -> Result<Vec<u8>> {
    let read = match path == "-" {
        true => read_limited(io::stdin(), 0),
        false => File::open(path).and_then(|file| read_limited(&file, file.metadata()?.len())),
    };
    let bytes = read.map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?;
    tilec_dialect::keep_piped_input(path, &bytes);
    Ok(bytes)
}

/// A pipe states no size, and may have no end.
fn read_limited(source: impl Read, stated_size: u64) -> io::Result<Vec<u8>> {
    if stated_size <= MOST_BYTES {
        let mut bytes = Vec::with_capacity(stated_size as usize);
        if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MOST_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("it is larger than the limit of {MOST_GIBIBYTES} GiB")))
}

pub fn is_ptx(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"))
}

/// Without the byte order mark that some editors add.
pub fn ptx_text(source: &[u8]) -> String {
    String::from_utf8_lossy(source).trim_start_matches('\u{feff}').to_owned()
}
