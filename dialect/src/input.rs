//! From a file's bytes to a module.

use crate::{Error, bytecode, capture, ffi, ir::prelude::*, nesting::check_nesting, root, stage, verify};
use melior::ir::Module;
use std::{
    borrow::Cow,
    path::{Path, PathBuf},
    sync::OnceLock,
};

const MLIR_BYTECODE: &[u8] = b"ML\xefR";

static PIPED: OnceLock<(PathBuf, Vec<u8>)> = OnceLock::new();

/// A pipe cannot be read again, so a tool keeps what came from it, in case it must save a reproducer.
pub fn keep_piped_input(path: &Path, bytes: &[u8]) {
    if path == "-" || !path.is_file() {
        PIPED.get_or_init(|| (path.to_owned(), bytes.to_vec()));
    }
}

pub fn piped_input(path: &Path) -> Option<&'static [u8]> {
    PIPED.get().filter(|piped| piped.0 == path).map(|piped| &piped.1[..])
}

/// Reads and verifies Tile IR bytecode, or MLIR as text or bytecode. Errors call the file `name`.
pub fn read<'c>(context: &'c Context, bytes: &[u8], name: &str) -> Result<Module<'c>, Error> {
    stage::enter("read");
    let in_file = |fault: &dyn std::fmt::Display| Error::new(format!("{name}: {fault}"));
    if !bytecode::is_bytecode(bytes) {
        let text = as_module_text(bytes).map_err(|fault| in_file(&fault))?;
        return capture(context, || ffi::parse(context, &text, name));
    }
    let module = Module::new(Location::unknown(context));
    module.body().append_operation(bytecode::read(context, bytes).map_err(|fault| in_file(&fault))?);
    verify(root(&module)).map_err(|error| if error.position().is_some() { error } else { in_file(&error) })?;
    Ok(module)
}

/// Drops a byte order mark, and puts a module around the bare kernels that `tileirdisasm` prints.
pub fn as_module_text(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err("the text is UTF-16; save it as UTF-8".to_owned());
    }
    let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    if text.starts_with(MLIR_BYTECODE) {
        return Ok(text.into());
    }
    check_nesting(text)?;
    let lines = || text.split_inclusive(|&byte| byte == b'\n');
    let is_aside = |line: &&[u8]| matches!(line.trim_ascii_start(), [] | [b'#' | b'!', ..] | [b'/', b'/', ..]);
    let (before, rest) = text.split_at(lines().take_while(is_aside).map(<[u8]>::len).sum());
    if ![b"entry ".as_slice(), b"global "].iter().any(|keyword| rest.trim_ascii_start().starts_with(keyword)) {
        return Ok(text.into());
    }
    let (body, after) = rest.split_at(rest.len() - lines().rev().take_while(is_aside).map(<[u8]>::len).sum::<usize>());
    Ok([before, b"cuda_tile.module @kernels { ", body, b"\n}", after].concat().into())
}
