use super::{Bytes, Result, Table, Writer, format::DebugTag};
use crate::{cuda_tile::attributes::*, ffi, ir::prelude::*};
use rustc_hash::FxHashMap;

/// The number that stands for no location. Entries count from 1.
const UNKNOWN: u64 = 0;

/// The debug section: for each function a list of entry numbers, its own and then one for each op.
#[derive(Default)]
pub struct DebugInfo {
    list_starts: Vec<usize>,
    lists: Vec<u64>,
    entries: Table,
    known: FxHashMap<Id, u64>,
}

impl DebugInfo {
    /// Gives the number of the new list. They count from 1.
    pub fn start_function(&mut self) -> usize {
        self.list_starts.push(self.lists.len());
        self.list_starts.len()
    }

    pub fn section(&mut self) -> Result<Bytes> {
        // NVIDIA's reader refuses an empty table.
        if self.entries.is_empty() {
            self.entries.number(&[DebugTag::Unknown as u8]);
        }
        let mut section = Bytes::default();
        section.count(self.list_starts.len()).align(4);
        self.list_starts.iter().fold(&mut section, |section, &start| section.fixed(start as u64, 4));
        section.count(self.lists.len()).align(8);
        self.lists.iter().fold(&mut section, |section, &number| section.fixed(number, 8));
        section.table(&self.entries, 4)?;
        Ok(section)
    }
}

impl<'c> Writer<'c> {
    /// Adds the location of the current function, and then of each op in turn.
    pub(super) fn location(&mut self, location: Location<'c>) -> Result {
        let number = self.debug_entry(location.to_attribute())?;
        self.debug.lists.push(number);
        Ok(())
    }

    fn debug_entry(&mut self, part: impl Into<Attribute<'c>>) -> Result<u64> {
        let part = part.into();
        if let Some(&known) = self.debug.known.get(&part.id()) {
            return Ok(known);
        }
        let number = match ffi::as_location(part) {
            Some(location) if DILoc::of(part).is_none() => self.builtin_location(location)?,
            _ => self.define_scope(part)?,
        };
        self.debug.known.insert(part.id(), number);
        Ok(number)
    }

    /// Bytecode holds a position only within a scope. Of several that are fused, it takes the first.
    fn builtin_location(&mut self, location: Location<'c>) -> Result<u64> {
        if location.is_call_site() {
            let callee = self.debug_entry(location.call_site_callee().to_attribute())?;
            let caller = self.debug_entry(location.call_site_caller().to_attribute())?;
            let is_whole = callee != UNKNOWN && caller != UNKNOWN;
            Ok(if is_whole { self.add_entry(DebugTag::CallSite, &[callee, caller]) } else { caller })
        } else if location.is_fused() {
            let parts = (0..location.fused_num_locations()).map(|index| location.fused_location(index));
            let mut numbers = parts.map(|part| self.debug_entry(part.to_attribute()));
            numbers.find(|number| *number != Ok(UNKNOWN)).unwrap_or(Ok(UNKNOWN))
        } else if location.is_name() {
            self.debug_entry(location.name_child_location().to_attribute())
        } else {
            Ok(UNKNOWN)
        }
    }

    fn define_scope(&mut self, part: Attribute<'c>) -> Result<u64> {
        let (tag, fields) = if let Some(scoped) = DILoc::of(part) {
            let source = scoped.source_loc();
            let (line, column) = (source.file_line_col_range_start_line(), source.file_line_col_range_start_column());
            let (scope, file) = (self.debug_entry(scoped.scope())?, self.string(&ffi::file_of(source)));
            (DebugTag::Location, vec![scope, file, line as u64, column as u64])
        } else if let Some(file) = DIFile::of(part) {
            (DebugTag::File, vec![self.name(file.name())?, self.name(file.directory())?])
        } else if let Some(unit) = DICompileUnit::of(part) {
            (DebugTag::CompileUnit, vec![self.debug_entry(unit.file())?])
        } else if let Some(block) = DILexicalBlock::of(part) {
            let (scope, file) = (self.debug_entry(block.scope())?, self.debug_entry(block.file())?);
            (DebugTag::LexicalBlock, vec![scope, file, block.line() as u64, block.column() as u64])
        } else {
            let function = DISubprogram::of(part).ok_or_else(|| format!("{part} is no debug scope"))?;
            let (file, unit) = (self.debug_entry(function.file())?, self.debug_entry(function.compile_unit())?);
            let (name, linkage_name) = (self.name(function.name())?, self.name(function.linkage_name())?);
            let mut fields = vec![file, function.line() as u64, name, linkage_name, unit, function.scope_line() as u64];
            // Flags, of which none is in use.
            fields.extend((self.version >= 5).then_some(0));
            (DebugTag::Subprogram, fields)
        };
        Ok(self.add_entry(tag, &fields))
    }

    fn name(&mut self, name: impl Into<Attribute<'c>>) -> Result<u64> {
        Ok(self.string(ffi::text(name.into()).ok_or("a name in its debug information is not UTF-8")?))
    }

    fn add_entry(&mut self, tag: DebugTag, fields: &[u64]) -> u64 {
        let mut entry = Bytes::default();
        fields.iter().copied().fold(entry.varint(tag as u64), Bytes::varint);
        self.debug.entries.number(&entry) + 1
    }
}
