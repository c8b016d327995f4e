use super::types;
use crate::{ffi, ir::prelude::*};
use melior::ir::{TypeLike, r#type::IntegerType};
use std::fmt;

/// The type of a tile's elements, unless they are pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    I1,
    I4,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    TF32,
    F64,
    F8E4M3FN,
    F8E5M2,
    F8E8M0FNU,
    F8E5M3FNU,
    F4E2M1FN,
}

use Number::*;

impl Number {
    const INTEGERS: [Self; 6] = [I1, I4, I8, I16, I32, I64];

    pub fn of(element: Type) -> Option<Self> {
        if element.is_integer() {
            let integer = IntegerType::try_from(element).ok().filter(IntegerType::is_signless)?;
            return Self::INTEGERS.into_iter().find(|known| known.bits() == integer.width());
        }
        ffi::builtin_float(element).or_else(|| types::F8E5M3FNU::of(element).map(|_| F8E5M3FNU))
    }

    pub fn to_type(self, context: &Context) -> Type<'_> {
        match self {
            I1 | I4 | I8 | I16 | I32 | I64 => IntegerType::new(context, self.bits()).into(),
            F16 => Type::float16(context),
            BF16 => Type::bfloat16(context),
            F32 => Type::float32(context),
            TF32 => ffi::tf32(context),
            F64 => Type::float64(context),
            F8E4M3FN => Type::float8_e4m3fn(context),
            F8E5M2 => Type::float8_e5m2(context),
            F8E8M0FNU => Type::float8_e8m0fnu(context),
            F8E5M3FNU => types::F8E5M3FNU::new(context).into(),
            F4E2M1FN => Type::float4_e2m1fn(context),
        }
    }

    /// A tf32 is laid out as an f32.
    pub fn bits(self) -> u32 {
        match self {
            I1 => 1,
            I4 | F4E2M1FN => 4,
            I8 | F8E4M3FN | F8E5M2 | F8E8M0FNU | F8E5M3FNU => 8,
            I16 | F16 | BF16 => 16,
            I32 | F32 | TF32 => 32,
            I64 | F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        !Self::INTEGERS.contains(&self)
    }

    /// The low bits that MLIR and bytecode leave out.
    pub(crate) fn padding_bits(self) -> u32 {
        if self == TF32 { 13 } else { 0 }
    }

    /// What an attribute holds in place of this type, which differs where MLIR lacks the type.
    pub(crate) fn in_attributes(self) -> Self {
        if self == F8E5M3FNU { I8 } else { self }
    }
}

/// The name in Tile IR's text.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            F8E5M3FNU => write!(formatter, "fnv8E5M3FNU"),
            F8E4M3FN | F8E5M2 | F8E8M0FNU | F4E2M1FN => write!(formatter, "f{}", &format!("{self:?}")[1..]),
            _ => write!(formatter, "{}", format!("{self:?}").to_lowercase()),
        }
    }
}
