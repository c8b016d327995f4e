//! The numbers and rules of the format, which do not depend on the direction of travel.

use crate::{
    cuda_tile::{self, Number},
    ods::{Arity, AttributeField, Kind, OpSchema, Presence},
};
use std::{ops::RangeInclusive, sync::LazyLock};
use strum::FromRepr;

pub const MAGIC: &[u8] = b"\x7fTileIR\0";
pub const MAJOR_VERSION: u8 = 13;
pub const MINOR_VERSIONS: RangeInclusive<u8> = 1..=5;

/// Limits of our own, which bound the recursion of every walk.
pub const MAX_REGION_DEPTH: usize = 256;
pub const MAX_ATTRIBUTE_DEPTH: usize = 16;

pub const PADDING: u8 = 0xcb;

/// Set in a section's first byte if an alignment follows its length.
pub const SECTION_IS_ALIGNED: u8 = 0x80;

#[derive(Clone, Copy, Debug, FromRepr)]
pub enum Section {
    End,
    Strings,
    Functions,
    Debug,
    Constants,
    Types,
    Globals,
    Producer,
}

pub const FUNCTION_IS_ENTRY: u64 = 2;
/// From 13.5 on, every entry has hints.
pub const FUNCTION_HAS_HINTS: u64 = 4;

/// The tag of each number type, and the version that brought it.
pub const NUMBER_TAGS: [(u64, Number, u8); 16] = [
    (0, Number::I1, 1),
    (1, Number::I8, 1),
    (2, Number::I16, 1),
    (3, Number::I32, 1),
    (4, Number::I64, 1),
    (5, Number::F16, 1),
    (6, Number::BF16, 1),
    (7, Number::F32, 1),
    (8, Number::TF32, 1),
    (9, Number::F64, 1),
    (10, Number::F8E4M3FN, 1),
    (11, Number::F8E5M2, 1),
    (18, Number::F8E8M0FNU, 2),
    (19, Number::F4E2M1FN, 3),
    (22, Number::I4, 3),
    (130, Number::F8E5M3FNU, 4),
];

/// The size of a constant's element, unless it is a boolean, which takes a bit.
pub fn element_bytes(number: Number) -> usize {
    (number.bits() - number.padding_bits()).div_ceil(8) as usize
}

#[derive(FromRepr)]
pub enum TypeTag {
    Pointer = 12,
    Tile,
    TensorView,
    PartitionView,
    Function,
    Token,
    GatherScatterView = 20,
    StridedView,
}

#[derive(FromRepr)]
pub enum AttributeTag {
    Integer = 1,
    Float,
    Bool,
    Type,
    String,
    Array,
    Elements,
    DivBy,
    SameElements,
    Dictionary,
    Hints,
    Bounded,
}

#[derive(FromRepr)]
pub enum DebugTag {
    Unknown,
    CompileUnit,
    File,
    LexicalBlock,
    Location,
    Subprogram,
    CallSite,
}

pub fn schema_of(opcode: u64) -> Option<&'static OpSchema> {
    static BY_OPCODE: LazyLock<Vec<Option<&OpSchema>>> = LazyLock::new(|| {
        let with_opcodes =
            || cuda_tile::SCHEMAS.iter().filter_map(|&schema| Some((usize::from(schema.opcode?), schema)));
        let mut table = vec![None; with_opcodes().map(|(opcode, _)| opcode + 1).max().unwrap_or(0)];
        with_opcodes().for_each(|(opcode, schema)| table[opcode] = Some(schema));
        table
    });
    *BY_OPCODE.get(usize::try_from(opcode).ok()?)?
}

/// An op is its opcode, result types, flags, attributes, operands and regions, in that order. A field
/// that is newer than the file is not there.
impl OpSchema {
    /// Whether the number of results stands before their types.
    pub(super) fn counts_results(&self) -> bool {
        self.results.iter().chain(self.operands).any(|field| field.arity == Arity::Many)
    }

    /// Whether the number of all operands stands before them. With segments, each list has its own.
    pub(super) fn counts_operands(&self) -> bool {
        !self.has_segments && self.operands.iter().any(|field| field.arity == Arity::Many)
    }

    /// The name and version of each field whose presence is a flag.
    fn flagged(&self) -> impl Iterator<Item = (&'static str, u8)> {
        let attributes = self.attributes.iter().filter(|field| field.is_flagged());
        let operands = self.operands.iter().filter(|field| field.arity == Arity::Optional);
        attributes.map(|field| (field.name, field.since)).chain(operands.map(|field| (field.name, field.since)))
    }

    /// An op without flags has no word for them.
    pub(super) fn flag_count(&self, version: u8) -> usize {
        self.flagged().filter(|&(_, since)| since <= version).count()
    }

    /// The mask of a field's flag. Newer fields take higher bits, so that older ones keep theirs.
    pub(super) fn flag(&self, name: &str) -> u64 {
        let ranks = || self.flagged().enumerate().map(|(position, (name, since))| (name, (since, position)));
        let own = ranks().find(|&(known, _)| known == name).map(|(_, rank)| rank);
        own.map_or(0, |own| 1 << ranks().filter(|&(_, rank)| rank < own).count())
    }
}

impl AttributeField {
    /// A list of booleans is always written, and is all false if the op has none.
    pub(super) fn is_flagged(&self) -> bool {
        self.presence == Presence::Optional && !matches!(self.kind, Kind::BoolArray)
    }
}
