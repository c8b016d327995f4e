use super::{
    Bytes, Result, Writer,
    format::{AttributeTag, MAX_ATTRIBUTE_DEPTH, element_bytes},
};
use crate::{
    cuda_tile::{Dense, Number, attributes::*, scalar_bits},
    ffi,
    ir::prelude::*,
    ods::{EnumSchema, FromAttribute, Kind},
};
use melior::ir::{
    AttributeLike,
    attribute::{DictionaryAttribute, TypeAttribute},
};

fn cannot_hold(attribute: Attribute) -> String {
    format!("bytecode cannot hold the attribute {attribute}")
}

fn narrow<'c, T: FromAttribute<'c>>(attribute: Attribute<'c>) -> Result<T> {
    T::from_attribute(attribute).ok_or_else(|| cannot_hold(attribute))
}

impl<'c> Writer<'c> {
    /// An attribute whose kind the op's schema says.
    pub(super) fn field(&mut self, kind: Kind, value: Attribute<'c>, out: &mut Bytes) -> Result {
        match kind {
            Kind::Unit => out,
            Kind::Bool => out.varint(narrow::<bool>(value)?),
            Kind::I32 => out.varint(narrow::<i64>(value)? as u32),
            Kind::I64 => out.varint(narrow::<i64>(value)? as u64),
            Kind::String | Kind::Symbol => out.varint(self.string(narrow(value)?)),
            Kind::BoolArray => out.integers(narrow::<&[bool]>(value)?, 1),
            Kind::I32Array => out.integers(narrow::<&[i32]>(value)?, 4),
            Kind::I64Array => out.integers(narrow::<&[i64]>(value)?, 8),
            Kind::Elements => out.varint(self.elements(narrow(value)?)),
            Kind::FunctionType => out.varint(self.any_type(narrow::<melior::ir::r#type::FunctionType>(value)?)?),
            Kind::Enum(cases) => return self.case(cases, cases.value(value).ok_or_else(|| cannot_hold(value))?, out),
            Kind::Array => return self.array(&narrow::<Vec<_>>(value)?, out, 0),
            Kind::Predicate => return self.tagged(value, out, 0),
            Kind::Hints => return self.dictionary(narrow::<OptimizationHints>(value)?.value(), out, 0),
        };
        Ok(())
    }

    pub(super) fn case(&self, schema: &EnumSchema, position: usize, out: &mut Bytes) -> Result {
        out.count(position);
        self.require(schema.cases[position].since, schema.cases[position].keyword)
    }

    /// An attribute that starts with its kind.
    pub(super) fn tagged(&mut self, value: Attribute<'c>, out: &mut Bytes, depth: usize) -> Result {
        if depth == MAX_ATTRIBUTE_DEPTH {
            return Err(format!("attributes are nested more than {MAX_ATTRIBUTE_DEPTH} deep"));
        }
        if value.is_bool() {
            out.varint(AttributeTag::Bool as u64).varint(narrow::<bool>(value)?);
        } else if let Some(bits) = scalar_bits(value) {
            self.scalar(value.r#type(), bits, out)?;
        } else if let Ok(stated) = TypeAttribute::try_from(value) {
            out.varint(AttributeTag::Type as u64).varint(self.any_type(stated.value())?);
        } else if value.is_string() {
            out.varint(AttributeTag::String as u64).varint(self.string(narrow(value)?));
        } else if let Some(items) = ffi::items(value) {
            self.array(&items, out.varint(AttributeTag::Array as u64), depth + 1)?;
        } else if let Some(dense) = Dense::of(value) {
            out.varint(AttributeTag::Elements as u64).varint(self.any_type(dense.tile())?).varint(self.elements(dense));
        } else if let Some(div_by) = DivBy::of(value) {
            out.varint(AttributeTag::DivBy as u64).varint(div_by.divisor() as u64);
            optional_pair(div_by.every(), div_by.along(), out);
        } else if let Some(same) = SameElements::of(value) {
            out.varint(AttributeTag::SameElements as u64).integers(same.values(), 8);
        } else if let Some(bounded) = Bounded::of(value) {
            optional_pair(bounded.lb(), bounded.ub(), out.varint(AttributeTag::Bounded as u64));
        } else if let Some(hints) = OptimizationHints::of(value) {
            self.dictionary(hints.value(), out.varint(AttributeTag::Hints as u64), depth + 1)?;
        } else {
            let entries = DictionaryAttribute::try_from(value).map_err(|_| cannot_hold(value))?;
            self.dictionary(entries, out.varint(AttributeTag::Dictionary as u64), depth + 1)?;
        }
        Ok(())
    }

    fn scalar(&mut self, stated: Type<'c>, bits: u64, out: &mut Bytes) -> Result {
        let number = Number::of(stated).expect("a scalar with bits is a number");
        let (stated, bits) = (self.any_type(stated)?, bits >> number.padding_bits());
        match number.is_float() {
            false => out.varint(AttributeTag::Integer as u64).varint(stated).varint(bits),
            true if number.bits() <= 8 => out.varint(AttributeTag::Float as u64).varint(stated).fixed(bits, 1),
            true => out.varint(AttributeTag::Float as u64).varint(stated).signed_varint(bits as i64),
        };
        Ok(())
    }

    pub(super) fn array(&mut self, items: &[Attribute<'c>], out: &mut Bytes, depth: usize) -> Result {
        out.count(items.len());
        items.iter().try_for_each(|&item| self.tagged(item, out, depth))
    }

    fn dictionary(&mut self, entries: DictionaryAttribute<'c>, out: &mut Bytes, depth: usize) -> Result {
        out.count(entries.len());
        for (key, value) in (0..entries.len()).flat_map(|index| entries.element(index)) {
            out.varint(self.string(key.as_string_ref().as_str().map_err(|_| "a key is not UTF-8")?));
            self.tagged(value, out, depth)?;
        }
        Ok(())
    }

    /// The number of a constant: all elements, or one that stands for all.
    pub(super) fn elements(&mut self, dense: Dense) -> u64 {
        let number = Number::of(dense.tile().element()).expect("elements are numbers");
        let mut data = Bytes::default();
        match (number, dense.splat()) {
            (Number::I1, Some(all)) => _ = data.fixed(all.wrapping_neg(), 1),
            (Number::I1, None) => {
                for eight in dense.elements().chunks(8) {
                    data.fixed(eight.iter().rev().fold(0, |high, bit| high << 1 | bit), 1);
                }
            }
            (_, splat) => {
                for bits in splat.map_or_else(|| dense.elements(), |all| vec![all]) {
                    data.fixed(bits >> number.padding_bits(), element_bytes(number));
                }
            }
        }
        self.constants.number(Bytes::default().sized(&data))
    }
}

/// Two flags, then the numbers that they announce.
fn optional_pair(first: Option<i64>, second: Option<i64>, out: &mut Bytes) {
    out.varint(u64::from(first.is_some()) | u64::from(second.is_some()) << 1);
    first.into_iter().chain(second).fold(out, Bytes::signed_varint);
}
