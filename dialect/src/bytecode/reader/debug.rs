use super::{
    Reader,
    format::DebugTag,
    sections::Table,
    stream::{Result, Stream},
};
use crate::{cuda_tile::attributes::*, ffi::as_location, ir::prelude::*};
use melior::ir::attribute::StringAttribute;

/// The most entries that one location may be made of. It bounds every later walk over it.
const MAX_SIZE: usize = 4096;
const MAX_DEPTH: usize = 512;

/// The debug section: for each function a list of entry numbers, its own and then one for each op.
#[derive(Default)]
pub struct DebugInfo<'c, 'b> {
    list_starts: Vec<u64>,
    lists: Stream<'b>,
    /// Entry numbers count from 1; 0 is an unknown location.
    entries: Table<'b>,
    /// Each entry that has been read, with its size.
    known: Vec<Option<(Attribute<'c>, usize)>>,
    /// What is left of the current function's list.
    pending: Option<Stream<'b>>,
}

impl<'b> DebugInfo<'_, 'b> {
    pub fn read(section: Option<Stream<'b>>) -> Result<Self> {
        let Some(mut stream) = section else { return Ok(Self::default()) };
        let functions = stream.count()?;
        stream.align(4)?;
        let list_starts = (0..functions).map(|_| stream.fixed(4)).collect::<Result<_>>()?;
        let total = stream.count()?;
        stream.align(8)?;
        let lists = stream.take(total as u64 * 8)?;
        let entries = Table::read(Some(stream), 4)?;
        Ok(Self { list_starts, lists, known: vec![None; entries.len()], entries, pending: None })
    }

    /// Moves to the list whose number comes next. They count from 1; 0 is no list.
    pub fn enter_function(&mut self, stream: &mut Stream) -> Result<()> {
        self.pending = None;
        let number = stream.varint()? as usize;
        if number > 0 && !self.list_starts.is_empty() {
            let start = self
                .list_starts
                .get(number - 1)
                .ok_or_else(|| stream.fault(format!("there is no list of locations {number}")))?;
            self.pending.insert(self.lists).take(start * 8)?;
        }
        Ok(())
    }
}

/// Reads the entries that one entry refers to.
struct Parts<'r, 'c, 'b> {
    reader: &'r mut Reader<'c, 'b>,
    entry: Stream<'b>,
    depth: usize,
    size: usize,
}

impl<'c, 'b> Reader<'c, 'b> {
    /// The location of the current function, and then of each op in turn.
    pub(super) fn next_location(&mut self) -> Result<Location<'c>> {
        let Some(pending) = &mut self.debug.pending else { return Ok(Location::unknown(self.context)) };
        let (at, number) = (*pending, pending.fixed(8)?);
        as_location(self.debug_entry(number, &at, 0)?.0).ok_or_else(|| at.fault("an op's location is not one"))
    }

    fn debug_entry(&mut self, number: u64, from: &Stream, depth: usize) -> Result<(Attribute<'c>, usize)> {
        let Some(index) = number.checked_sub(1) else { return Ok((Location::unknown(self.context).to_attribute(), 1)) };
        let entry =
            self.debug.entries.get(index).ok_or_else(|| from.fault(format!("there is no debug entry {number}")))?;
        if let Some(known) = self.debug.known[index as usize] {
            return Ok(known);
        }
        let too_large = || entry.fault("debug information contains itself or is nested too deeply");
        if depth == MAX_DEPTH {
            return Err(too_large());
        }
        let mut parts = Parts { reader: self, entry, depth: depth + 1, size: 1 };
        let defined = (parts.define()?, parts.size);
        if defined.1 > MAX_SIZE { Err(too_large()) } else { Ok(*self.debug.known[index as usize].insert(defined)) }
    }
}

impl<'c> Parts<'_, 'c, '_> {
    fn define(&mut self) -> Result<Attribute<'c>> {
        let context = self.reader.context;
        let tag = self.entry.varint()?;
        Ok(
            match DebugTag::from_repr(tag as usize)
                .ok_or_else(|| self.entry.fault(format!("no debug entry has the tag {tag}")))?
            {
                DebugTag::Unknown => Location::unknown(context).to_attribute(),
                DebugTag::File => DIFile::new(context, self.string()?, self.string()?).into(),
                DebugTag::CompileUnit => DICompileUnit::new(context, self.part(DIFile::of)?).into(),
                DebugTag::LexicalBlock => DILexicalBlock::new(
                    context,
                    self.part(as_scope)?,
                    self.part(DIFile::of)?,
                    self.number()?,
                    self.number()?,
                )
                .into(),
                DebugTag::Subprogram => {
                    let (file, line, name, linkage_name) =
                        (self.part(DIFile::of)?, self.number()?, self.string()?, self.string()?);
                    DISubprogram::new(
                        context,
                        file,
                        line,
                        name,
                        linkage_name,
                        self.part(DICompileUnit::of)?,
                        self.number()?,
                    )
                    .into()
                }
                DebugTag::Location => {
                    let (scope, file) = (self.part(as_scope)?, self.reader.string(&mut self.entry)?);
                    DILoc::new(
                        context,
                        Location::new(context, file, self.number()? as usize, self.number()? as usize),
                        scope,
                    )
                    .into()
                }
                DebugTag::CallSite => {
                    Location::call_site(self.part(as_location)?, self.part(as_location)?).to_attribute()
                }
            },
        )
    }

    fn part<T>(&mut self, narrow: fn(Attribute<'c>) -> Option<T>) -> Result<T> {
        let (part, size) = self.reader.debug_entry(self.entry.varint()?, &self.entry, self.depth)?;
        self.size += size;
        narrow(part).ok_or_else(|| self.entry.fault("a debug entry refers to one of the wrong kind"))
    }

    fn string(&mut self) -> Result<StringAttribute<'c>> {
        Ok(StringAttribute::new(self.reader.context, self.reader.string(&mut self.entry)?))
    }

    fn number(&mut self) -> Result<i64> {
        u32::try_from(self.entry.varint()?)
            .map(i64::from)
            .map_err(|_| self.entry.fault("a line or column is too large"))
    }
}

fn as_scope(attribute: Attribute<'_>) -> Option<Attribute<'_>> {
    (DISubprogram::of(attribute).is_some() || DILexicalBlock::of(attribute).is_some()).then_some(attribute)
}
