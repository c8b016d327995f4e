//! From bytecode to a module.

mod attributes;
mod debug;
mod operation;
mod sections;
mod stream;
mod symbols;
mod types;

use super::format::{self, Section};
use crate::{cuda_tile::Dense, ir::prelude::*};
use melior::ir::Operation;
use rustc_hash::FxHashMap;
use sections::{Sections, Table};
use stream::{Result, Stream};

/// Gives a `cuda_tile.module` that is yet to be verified.
pub fn read<'c>(context: &'c Context, bytes: &[u8]) -> Result<Operation<'c>> {
    let sections = Sections::read(bytes)?;
    let types = Table::read(sections.get(Section::Types), 4)?;
    let mut reader = Reader {
        context,
        version: sections.version,
        strings: Table::read(sections.get(Section::Strings), 4)?,
        constants: Table::read(sections.get(Section::Constants), 8)?,
        debug: debug::DebugInfo::read(sections.get(Section::Debug))?,
        known_types: vec![None; types.len()],
        types,
        known_constants: FxHashMap::default(),
        values: Vec::new(),
    };
    reader.module(&sections)
}

struct Reader<'c, 'b> {
    context: &'c Context,
    /// The minor version.
    version: u8,
    strings: Table<'b>,
    constants: Table<'b>,
    types: Table<'b>,
    debug: debug::DebugInfo<'c, 'b>,
    known_types: Vec<Option<Type<'c>>>,
    known_constants: FxHashMap<(u64, Id), Dense<'c>>,
    /// The values in scope, by their numbers.
    values: Vec<Value<'c>>,
}

impl<'b> Reader<'_, 'b> {
    fn string(&self, stream: &mut Stream) -> Result<&'b str> {
        let number = stream.varint()?;
        let entry = self.strings.get(number).ok_or_else(|| stream.fault(format!("there is no string {number}")))?;
        str::from_utf8(entry.rest()).map_err(|_| entry.fault("a string is not UTF-8"))
    }

    /// Refuses what came with a later version than the file's.
    fn require(&self, since: u8, what: impl std::fmt::Display, stream: &Stream) -> Result<()> {
        match since <= self.version {
            true => Ok(()),
            false => Err(stream.fault(format!("{what} needs Tile IR 13.{since}, but the file is 13.{}", self.version))),
        }
    }
}
