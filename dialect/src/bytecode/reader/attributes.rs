use super::{
    Reader,
    format::{AttributeTag, MAX_ATTRIBUTE_DEPTH, element_bytes},
    stream::{Result, Stream, little_endian},
};
use crate::{
    cuda_tile::{Dense, Number, attributes::*, scalar, types::Tile},
    ir::prelude::*,
    ods::{EnumSchema, Kind, ToAttribute},
};
use melior::ir::{
    Identifier,
    attribute::{ArrayAttribute, BoolAttribute, DictionaryAttribute, StringAttribute, TypeAttribute},
};
use rustc_hash::FxHashSet;

impl<'c> Reader<'c, '_> {
    /// An attribute whose kind the op's schema says. Elements have the type of the op's `result`.
    pub(super) fn field(
        &mut self,
        kind: Kind,
        result: Option<Type<'c>>,
        stream: &mut Stream,
    ) -> Result<Option<Attribute<'c>>> {
        let context = self.context;
        Ok(match kind {
            Kind::Unit => true.to_attribute(context, kind),
            Kind::Bool => stream.boolean()?.to_attribute(context, kind),
            Kind::I32 => {
                let number =
                    u32::try_from(stream.varint()?).map_err(|_| stream.fault("a number does not fit in 32 bits"))?;
                i64::from(number as i32).to_attribute(context, kind)
            }
            Kind::I64 => (stream.varint()? as i64).to_attribute(context, kind),
            Kind::Enum(schema) => Some(schema.attribute(context, self.case(schema, stream)?)),
            Kind::String | Kind::Symbol => self.string(stream)?.to_attribute(context, kind),
            Kind::FunctionType => Some(TypeAttribute::new(self.any_type(stream)?).into()),
            Kind::Array => Some(self.array(stream, 0)?),
            Kind::BoolArray => {
                let flags = stream.list(Stream::boolean)?;
                flags.contains(&true).then_some(&flags[..]).to_attribute(context, kind)
            }
            Kind::I32Array => stream.i32s()?[..].to_attribute(context, kind),
            Kind::I64Array => stream.i64s()?[..].to_attribute(context, kind),
            Kind::Elements => result.map(|tile| self.elements(tile, stream)).transpose()?.map(Into::into),
            Kind::Predicate => Some(self.tagged(stream, 0)?),
            Kind::Hints => Some(OptimizationHints::new(context, self.dictionary(stream, 0)?).into()),
        })
    }

    /// The position of an enum's case.
    pub(super) fn case(&self, schema: &EnumSchema, stream: &mut Stream) -> Result<usize> {
        let value = stream.varint()? as usize;
        let case = schema.cases.get(value).ok_or_else(|| stream.fault(format!("an enum has no case {value}")))?;
        self.require(case.since, case.keyword, stream).map(|()| value)
    }

    /// An attribute that starts with its kind.
    pub(super) fn tagged(&mut self, stream: &mut Stream, depth: usize) -> Result<Attribute<'c>> {
        let context = self.context;
        if depth == MAX_ATTRIBUTE_DEPTH {
            return Err(stream.fault(format!("attributes are nested more than {MAX_ATTRIBUTE_DEPTH} deep")));
        }
        let tag = stream.varint()?;
        Ok(
            match AttributeTag::from_repr(tag as usize)
                .ok_or_else(|| stream.fault(format!("no attribute has the tag {tag}")))?
            {
                AttributeTag::Integer => self.scalar(false, stream)?,
                AttributeTag::Float => self.scalar(true, stream)?,
                AttributeTag::Bool => BoolAttribute::new(context, stream.boolean()?).into(),
                AttributeTag::Type => TypeAttribute::new(self.any_type(stream)?).into(),
                AttributeTag::String => StringAttribute::new(context, self.string(stream)?).into(),
                AttributeTag::Array => self.array(stream, depth + 1)?,
                AttributeTag::Elements => {
                    let tile = self.any_type(stream)?;
                    self.elements(tile, stream)?.into()
                }
                AttributeTag::DivBy => {
                    let (divisor, (every, along)) = (stream.varint()? as i64, optional_pair(stream)?);
                    DivBy::new(context, divisor, every, along).into()
                }
                AttributeTag::SameElements => SameElements::new(context, &stream.i64s()?).into(),
                AttributeTag::Bounded => {
                    optional_pair(stream).map(|(lower, upper)| Bounded::new(context, lower, upper))?.into()
                }
                AttributeTag::Dictionary => self.dictionary(stream, depth + 1)?.into(),
                AttributeTag::Hints => OptimizationHints::new(context, self.dictionary(stream, depth + 1)?).into(),
            },
        )
    }

    fn scalar(&mut self, is_float: bool, stream: &mut Stream) -> Result<Attribute<'c>> {
        let stated = self.any_type(stream)?;
        let number = Number::of(stated).filter(|number| number.is_float() == is_float);
        let number =
            number.ok_or_else(|| stream.fault(format!("this kind of number cannot have the type {stated}")))?;
        let bits = match is_float {
            false => stream.varint()?,
            true if number.bits() <= 8 => stream.byte()?.into(),
            true => stream.signed_varint()? as u64,
        };
        Ok(scalar(self.context, number, bits << number.padding_bits()))
    }

    fn array(&mut self, stream: &mut Stream, depth: usize) -> Result<Attribute<'c>> {
        Ok(ArrayAttribute::new(self.context, &stream.list(|stream| self.tagged(stream, depth))?).into())
    }

    fn dictionary(&mut self, stream: &mut Stream, depth: usize) -> Result<DictionaryAttribute<'c>> {
        let mut keys = FxHashSet::default();
        let entries = stream.list(|stream| match self.string(stream)? {
            key if key.is_empty() || !keys.insert(key) => {
                Err(stream.fault(format!("the key {key:?} is empty or repeated")))
            }
            key => Ok((Identifier::new(self.context, key), self.tagged(stream, depth)?)),
        })?;
        Ok(DictionaryAttribute::new(self.context, &entries))
    }

    /// The constant whose number comes next, as a `tile`.
    pub(super) fn elements(&mut self, tile: Type<'c>, stream: &mut Stream) -> Result<Dense<'c>> {
        let key = (stream.varint()?, tile.id());
        if let Some(&known) = self.known_constants.get(&key) {
            return Ok(known);
        }
        let mut entry =
            self.constants.get(key.0).ok_or_else(|| stream.fault(format!("there is no constant {}", key.0)))?;
        let data = entry.sized()?.rest();
        let bits =
            Tile::of(tile).and_then(|tile| unpack(data, Number::of(tile.element())?, tile.shape().iter().product()));
        let bits = bits.ok_or_else(|| stream.fault(format!("{} bytes do not make a constant {tile}", data.len())))?;
        Ok(*self.known_constants.entry(key).or_insert(Dense::new(self.context, tile, &bits)))
    }
}

/// Two flags, then the numbers that they announce.
fn optional_pair(stream: &mut Stream) -> Result<(Option<i64>, Option<i64>)> {
    let flags = stream.flags(2)?;
    let mut number = |flag: u64| (flags & flag != 0).then(|| stream.signed_varint()).transpose();
    Ok((number(1)?, number(2)?))
}

/// The bit patterns of `count` elements, or of one that stands for all. Booleans take a bit each, and
/// every other element whole bytes.
fn unpack(data: &[u8], number: Number, count: i64) -> Option<Vec<u64>> {
    let count = count as usize;
    if number == Number::I1 {
        return match data {
            _ if data.len() == count.div_ceil(8) => {
                Some((0..count).map(|bit| u64::from(data[bit / 8] >> (bit % 8) & 1)).collect())
            }
            [all] => Some(vec![u64::from(*all != 0)]),
            _ => None,
        };
    }
    let width = element_bytes(number);
    let patterns = data.chunks_exact(width).map(|bytes| little_endian(bytes) << number.padding_bits());
    (data.len() == width || data.len() == width * count).then(|| patterns.collect())
}
