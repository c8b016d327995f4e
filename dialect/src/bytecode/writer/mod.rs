//! From a verified module to bytecode.

mod attributes;
mod bytes;
mod debug;
mod operation;
mod symbols;
mod types;

use super::{
    Version,
    format::{self, MAGIC, MAJOR_VERSION, Section},
};
use crate::{Error, cuda_tile::ops, ir::prelude::*, stage};
use bytes::{Bytes, Table};
use rustc_hash::FxHashMap;

/// A fault says what in an op the bytecode cannot hold.
type Result<T = ()> = std::result::Result<T, String>;

pub fn write(module: ops::Module, version: Version) -> std::result::Result<Vec<u8>, Error> {
    stage::enter("write-bytecode");
    let mut writer = Writer {
        version: version.minor,
        current: module.operation(),
        strings: Table::default(),
        constants: Table::default(),
        types: Table::default(),
        debug: debug::DebugInfo::default(),
        known_types: FxHashMap::default(),
        values: FxHashMap::default(),
        values_in_scope: 0,
    };
    let written = writer.file(module);
    written.map_err(|fault| Error::at(writer.current.location(), format!("'{}': {fault}", writer.current.full_name())))
}

struct Writer<'c> {
    /// The minor version.
    version: u8,
    /// The op that a fault is reported at.
    current: OpRef<'c>,
    strings: Table,
    constants: Table,
    types: Table,
    debug: debug::DebugInfo,
    known_types: FxHashMap<Id, u64>,
    values: FxHashMap<Id, u64>,
    values_in_scope: u64,
}

impl<'c> Writer<'c> {
    fn file(&mut self, module: ops::Module<'c>) -> Result<Vec<u8>> {
        let mut file = Bytes::default();
        file.raw(MAGIC).raw(&[MAJOR_VERSION, self.version, 0, 0]);
        self.module(module, &mut file)?;
        file.section(Section::Constants, 8, Bytes::default().table(&self.constants, 8)?);
        file.section(Section::Debug, 8, &self.debug.section()?);
        file.section(Section::Types, 4, Bytes::default().table(&self.types, 4)?);
        file.section(Section::Strings, 4, Bytes::default().table(&self.strings, 4)?);
        file.varint(Section::End as u64);
        Ok(file.into())
    }

    fn string(&mut self, text: &str) -> u64 {
        self.strings.number(text.as_bytes())
    }

    /// Refuses what came with a later version than the file's.
    fn require(&self, since: u8, what: impl std::fmt::Display) -> Result {
        match since <= self.version {
            true => Ok(()),
            false => Err(format!("{what} needs Tile IR 13.{since}, but the bytecode version is 13.{}", self.version)),
        }
    }
}
