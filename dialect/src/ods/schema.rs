use super::attribute;
use crate::{
    ffi::{Definition, Encode},
    ir::prelude::*,
};
use melior::ir::{attribute::IntegerAttribute, r#type::IntegerType};
use std::ops::Range;

/// An op's fields, in the order of their declaration. `since` is a minor version of Tile IR 13.
pub struct OpSchema {
    pub name: &'static str,
    pub summary: &'static str,
    pub opcode: Option<u16>,
    pub since: u8,
    pub results: &'static [ValueField],
    pub operands: &'static [ValueField],
    pub attributes: &'static [AttributeField],
    pub regions: usize,
    /// Whether the op states how many operands each field has.
    pub has_segments: bool,
}

pub struct ValueField {
    pub name: &'static str,
    /// The types that it takes, in words.
    pub summary: &'static str,
    pub since: u8,
    pub arity: Arity,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

pub struct AttributeField {
    pub name: &'static str,
    pub since: u8,
    pub kind: Kind,
    pub presence: Presence,
    /// The keywords of an enum that this op takes; empty for all.
    pub allowed: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    Default(i64),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Unit,
    Bool,
    I32,
    I64,
    Enum(&'static EnumSchema),
    String,
    Symbol,
    FunctionType,
    Array,
    BoolArray,
    I32Array,
    I64Array,
    Elements,
    Predicate,
    Hints,
}

pub struct EnumSchema {
    /// A case's value is its position.
    pub cases: &'static [Case],
    /// The attribute that holds a case, if that is no plain `i32`.
    pub(crate) definition: Option<Definition>,
}

pub struct Case {
    pub keyword: &'static str,
    pub since: u8,
}

/// A type or an attribute.
pub struct DefinitionSchema {
    pub mnemonic: &'static str,
    pub summary: &'static str,
    pub since: u8,
    pub parameters: &'static [&'static str],
}

impl EnumSchema {
    pub fn attribute<'c>(&self, context: &'c Context, value: usize) -> Attribute<'c> {
        match &self.definition {
            Some(definition) => definition.make(context, &[(value as i64).encode()]),
            None => IntegerAttribute::new(IntegerType::new(context, 32).into(), value as i64).into(),
        }
    }

    pub(crate) fn value(&self, attribute: Attribute) -> Option<usize> {
        let value: i64 = match &self.definition {
            Some(definition) => definition.describes(attribute).then(|| definition.parameter(attribute, 0))?,
            None => super::FromAttribute::from_attribute(attribute)?,
        };
        usize::try_from(value).ok().filter(|&value| value < self.cases.len())
    }
}

impl OpSchema {
    pub(crate) const SEGMENTS: &str = "operandSegmentSizes";

    pub(crate) fn operand_group<'c>(&self, op: OpRef<'c>, field: usize) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let is_fixed = self.operands[..=field].iter().all(|field| field.arity == Arity::One);
        let range = if self.has_segments && !is_fixed {
            let sizes: &[i32] = attribute(op, Self::SEGMENTS).expect("the op states its segments");
            let start = sizes[..field].iter().sum::<i32>() as usize;
            start..start + sizes[field] as usize
        } else {
            group_range(self.operands, field, op.operand_count())
        };
        range.filter_map(move |index| OperationLike::operand(&op, index).ok())
    }

    pub(crate) fn result_group<'c>(&self, op: OpRef<'c>, field: usize) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let range = group_range(self.results, field, op.result_count());
        range.filter_map(move |index| OperationLike::result(&op, index).ok().map(Into::into))
    }
}

/// Where a field's values are among `total`, if at most one field varies in length.
fn group_range(fields: &[ValueField], field: usize, total: usize) -> Range<usize> {
    let varying = (total + 1).saturating_sub(fields.len());
    let length = |field: &ValueField| if field.arity == Arity::One { 1 } else { varying };
    let start = fields[..field].iter().map(length).sum();
    start..start + length(&fields[field])
}
