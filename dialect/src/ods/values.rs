//! Between attributes and Rust values.

use super::Kind;
use crate::{ffi, ir::prelude::*};
use melior::ir::{
    AttributeLike,
    attribute::{
        ArrayAttribute, BoolAttribute, DenseI32ArrayAttribute, DenseI64ArrayAttribute, FlatSymbolRefAttribute,
        IntegerAttribute, StringAttribute, TypeAttribute,
    },
    r#type::{FunctionType, IntegerType},
};

pub trait ToAttribute<'c> {
    /// `None` leaves the attribute out.
    fn to_attribute(self, context: &'c Context, kind: Kind) -> Option<Attribute<'c>>;
}

pub trait FromAttribute<'c>: Sized {
    /// `None` for an attribute of another kind.
    fn from_attribute(attribute: Attribute<'c>) -> Option<Self>;
}

pub fn attribute<'c, T: FromAttribute<'c>>(op: OpRef<'c>, name: &str) -> Option<T> {
    T::from_attribute(ffi::attribute(op, name)?)
}

pub fn region(op: OpRef<'_>, position: usize) -> RegionRef<'_> {
    OperationLike::region(&op, position).expect("a verified op has each of its regions")
}

macro_rules! to_attribute {
    ($($value:ty => |$this:ident, $context:pat_param, $kind:pat_param| $body:expr,)*) => {$(
        impl<'c> ToAttribute<'c> for $value {
            fn to_attribute(self, $context: &'c Context, $kind: Kind) -> Option<Attribute<'c>> {
                let $this = self;
                $body
            }
        }
    )*};
}

to_attribute! {
    Attribute<'c> => |attribute, _, _| Some(attribute),
    bool => |flag, context, kind| match kind {
        Kind::Unit => flag.then(|| Attribute::unit(context)),
        _ => Some(BoolAttribute::new(context, flag).into()),
    },
    i64 => |number, context, kind| {
        let bits = if matches!(kind, Kind::I32) { 32 } else { 64 };
        Some(IntegerAttribute::new(IntegerType::new(context, bits).into(), number).into())
    },
    &str => |text, context, kind| Some(match kind {
        Kind::Symbol => FlatSymbolRefAttribute::new(context, text).into(),
        _ => StringAttribute::new(context, text).into(),
    }),
    &[bool] => |flags, context, _| Some(ffi::bool_array(context, flags)),
    &[i32] => |numbers, context, _| Some(DenseI32ArrayAttribute::new(context, numbers).into()),
    &[i64] => |numbers, context, _| Some(DenseI64ArrayAttribute::new(context, numbers).into()),
    &[Attribute<'c>] => |items, context, _| Some(ArrayAttribute::new(context, items).into()),
    FunctionType<'c> => |function, _, _| Some(TypeAttribute::new(function.into()).into()),
}

impl<'c, T: ToAttribute<'c>> ToAttribute<'c> for Option<T> {
    fn to_attribute(self, context: &'c Context, kind: Kind) -> Option<Attribute<'c>> {
        self?.to_attribute(context, kind)
    }
}

macro_rules! from_attribute {
    ($($value:ty => |$attribute:ident| $body:expr,)*) => {$(
        impl<'c> FromAttribute<'c> for $value {
            fn from_attribute($attribute: Attribute<'c>) -> Option<Self> {
                $body
            }
        }
    )*};
}

from_attribute! {
    Attribute<'c> => |attribute| Some(attribute),
    bool => |flag| if flag.is_unit() { Some(true) } else { Some(BoolAttribute::try_from(flag).ok()?.value()) },
    i64 => |number| Some(IntegerAttribute::try_from(number).ok()?.signed_value()),
    &'c str => |text| ffi::text(text),
    &'c [bool] => |flags| ffi::bools(flags),
    &'c [i32] => |numbers| ffi::i32s(numbers),
    &'c [i64] => |numbers| ffi::i64s(numbers),
    Vec<Attribute<'c>> => |array| ffi::items(array),
    FunctionType<'c> => |function| TypeAttribute::try_from(function).ok()?.value().try_into().ok(),
}

/// The conversions of a generated enum.
macro_rules! enumeration {
    ($name:ident) => {
        impl<'c> ToAttribute<'c> for $name {
            fn to_attribute(self, context: &'c Context, _: Kind) -> Option<Attribute<'c>> {
                Some(Self::schema().attribute(context, self as usize))
            }
        }

        impl FromAttribute<'_> for $name {
            fn from_attribute(attribute: Attribute) -> Option<Self> {
                Self::schema().value(attribute).map(|value| Self::ALL[value])
            }
        }

        impl Encode for $name {
            fn encode(&self) -> crate::ffi::Parameter {
                (*self as i64).encode()
            }
        }

        impl crate::ffi::Decode for $name {
            fn decode(parameter: crate::ffi::Parameter) -> Self {
                Self::ALL[<i64 as crate::ffi::Decode>::decode(parameter) as usize]
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str(self.keyword())
            }
        }
    };
}

/// The conversions of a generated view of a type or an attribute.
macro_rules! view {
    ($name:ident, Attribute) => {
        crate::ods::view!(@common $name, Attribute);

        impl<'c> ToAttribute<'c> for $name<'c> {
            fn to_attribute(self, _: &'c Context, _: Kind) -> Option<Attribute<'c>> {
                Some(self.0)
            }
        }

        impl<'c> FromAttribute<'c> for $name<'c> {
            fn from_attribute(attribute: Attribute<'c>) -> Option<Self> {
                Self::of(attribute)
            }
        }
    };
    ($name:ident, Type) => {
        crate::ods::view!(@common $name, Type);
    };
    (@common $name:ident, $handle:ident) => {
        impl<'c> From<$name<'c>> for $handle<'c> {
            fn from(view: $name<'c>) -> Self {
                view.0
            }
        }

        impl Encode for $name<'_> {
            fn encode(&self) -> crate::ffi::Parameter {
                self.0.encode()
            }
        }

        impl crate::ffi::Decode for $name<'_> {
            fn decode(parameter: crate::ffi::Parameter) -> Self {
                Self(crate::ffi::Decode::decode(parameter))
            }
        }

        impl std::fmt::Display for $name<'_> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, formatter)
            }
        }
    };
}

pub(crate) use {enumeration, view};
