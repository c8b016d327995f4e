use super::tokens::Tokens;
use crate::{
    Report,
    number::{Format, Kind, Rounding, Type},
};

#[derive(Clone, Copy)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(f64),
}

impl Literal {
    pub(super) fn parse(tokens: &mut Tokens) -> Result<Self, Report> {
        let negative = tokens.eat("-");
        let word = tokens.token;
        let float = match word.as_bytes() {
            [b'0', b'f' | b'F', ..] => u32::from_str_radix(&word[2..], 16).ok().map(Self::Single),
            [b'0', b'd' | b'D', ..] => u64::from_str_radix(&word[2..], 16).ok().map(f64::from_bits).map(Self::Double),
            [b'0'..=b'9', ..] if word.contains(['.', 'e', 'E']) => word.parse().ok().map(Self::Double),
            _ => None,
        };
        let literal = match float {
            Some(float) => {
                tokens.advance();
                float
            }
            None => Self::Integer(tokens.integer().map_err(|_| tokens.expected("a name or a number"))?),
        };
        Ok(match literal {
            _ if !negative => literal,
            Self::Integer(value) => Self::Integer(value.wrapping_neg()),
            Self::Single(bits) => Self::Single(bits ^ 1 << 31),
            Self::Double(value) => Self::Double(-value),
        })
    }

    pub fn bits_as(self, wanted: Type) -> u64 {
        match (self, wanted.kind) {
            (Self::Integer(value), Kind::Predicate) => (value != 0).into(),
            (Self::Integer(value), Kind::Float(format @ (Format::F32 | Format::F64))) => {
                format.encode(value as i64 as f64, Rounding::Nearest)
            }
            (Self::Integer(value), _) => value,
            (Self::Single(bits), Kind::Float(Format::F64)) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Single(bits), _) => bits.into(),
            (Self::Double(value), Kind::Float(format)) => format.encode(value, Rounding::Nearest),
            (Self::Double(value), _) => value.to_bits(),
        }
    }
}

/// Any number of terms such as `+ 4` and `+-4`.
pub(super) fn parse_offset(tokens: &mut Tokens) -> Result<u64, Report> {
    let mut offset = 0u64;
    while tokens.eat("+") {
        let negative = tokens.eat("-");
        let term = tokens.integer()?;
        offset = if negative { offset.wrapping_sub(term) } else { offset.wrapping_add(term) };
    }
    Ok(offset)
}
