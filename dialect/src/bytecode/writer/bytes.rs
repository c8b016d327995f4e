use super::{
    Result,
    format::{PADDING, SECTION_IS_ALIGNED, Section},
};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A part of the file that is written from front to back. Alignment counts from its start.
#[derive(Default)]
pub struct Bytes(Vec<u8>);

impl Bytes {
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Seven bits to a byte, lowest first.
    pub fn varint(&mut self, number: impl Into<u64>) -> &mut Self {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.raw(&[rest as u8])
    }

    /// The sign is the lowest bit.
    pub fn signed_varint(&mut self, number: i64) -> &mut Self {
        self.varint((number << 1 ^ number >> 63) as u64)
    }

    pub fn count(&mut self, count: usize) -> &mut Self {
        self.varint(count as u64)
    }

    /// A little-endian integer of `width` bytes.
    pub fn fixed(&mut self, number: u64, width: usize) -> &mut Self {
        self.raw(&number.to_le_bytes()[..width])
    }

    /// A list of integers, each of `width` bytes.
    pub fn integers(&mut self, numbers: &[impl Copy + Into<i64>], width: usize) -> &mut Self {
        numbers.iter().fold(self.count(numbers.len()), |bytes, &number| bytes.fixed(number.into() as u64, width))
    }

    pub fn sized(&mut self, part: &[u8]) -> &mut Self {
        self.count(part.len()).raw(part)
    }

    pub fn align(&mut self, alignment: usize) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(alignment), PADDING);
        self
    }

    pub fn section(&mut self, section: Section, alignment: usize, contents: &[u8]) -> &mut Self {
        if alignment == 1 {
            return self.raw(&[section as u8]).sized(contents);
        }
        self.raw(&[section as u8 | SECTION_IS_ALIGNED]).count(contents.len());
        self.count(alignment).align(alignment).raw(contents)
    }

    /// Entries of any length, behind a list of where each starts.
    pub fn table(&mut self, table: &Table, offset_width: usize) -> Result<&mut Self> {
        self.count(table.0.len()).align(offset_width);
        let mut start = 0u64;
        for entry in &table.0 {
            if start.checked_shr(8 * offset_width as u32).is_some_and(|excess| excess > 0) {
                return Err("a table of the bytecode would pass 4 GiB".to_owned());
            }
            self.fixed(start, offset_width);
            start += entry.len() as u64;
        }
        Ok(table.0.iter().fold(self, |bytes, entry| bytes.raw(entry)))
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Bytes> for Vec<u8> {
    fn from(bytes: Bytes) -> Self {
        bytes.0
    }
}

/// Distinct entries, numbered in the order in which they came.
#[derive(Default)]
pub struct Table(IndexSet<Box<[u8]>, FxBuildHasher>);

impl Table {
    pub fn number(&mut self, entry: &[u8]) -> u64 {
        self.0.get_index_of(entry).unwrap_or_else(|| self.0.insert_full(entry.into()).0) as u64
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
