//! What a kernel expects of its arguments.

use crate::Error;
use melior::ir::{BlockLike, RegionLike, Value, ValueLike, operation::OperationLike};
use std::{fmt, iter};
use tilec_dialect::cuda_tile::{Number, attributes, ops, types};

pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Copy, Debug)]
pub enum Parameter {
    Scalar(Number, Assumed),
    Pointer(Number),
    /// A parameter of PTX.
    Untyped {
        bytes: usize,
    },
}

/// What the kernel's `assume` ops say of an integer parameter. Code compiled on a false assumption gives wrong results
/// with no other sign, and cuTile Python makes such assumptions from the arrays that a kernel was exported for.
#[derive(Clone, Copy, Debug)]
pub struct Assumed {
    divisor: i64,
    lowest: i64,
    highest: i64,
}

impl Entry {
    pub fn of(entry: ops::Entry) -> Result<Self, Error> {
        let name = entry.sym_name().to_owned();
        let body = entry.body().first_block().expect("a verified entry has a body");
        let mut parameters = Vec::new();
        // Each value that is a parameter, or an assumption about one, with that parameter's index.
        let mut aliases: Vec<(Value, usize)> = Vec::new();
        for (index, argument) in (0..).map_while(|index| body.argument(index).ok()).enumerate() {
            let unsupported = || Error::ParameterType { entry: name.clone(), name: argument.r#type().to_string() };
            parameters.push(Parameter::of(argument.into()).ok_or_else(unsupported)?);
            aliases.push((argument.into(), index));
        }
        // An op with a region may return, and then what follows it assumes nothing.
        let always_run = iter::successors(body.first_operation(), |operation| operation.next_in_block())
            .take_while(|operation| operation.region_count() == 0);
        for assume in always_run.filter_map(ops::Assume::of) {
            if let Some(&(_, index)) = aliases.iter().find(|(value, _)| *value == assume.value()) {
                aliases.push((assume.result(), index));
                if let Parameter::Scalar(_, assumed) = &mut parameters[index] {
                    assumed.add(assume);
                }
            }
        }
        Ok(Self { name, parameters })
    }
}

impl Parameter {
    fn of(value: Value) -> Option<Self> {
        let element = types::Tile::of(value.r#type()).filter(|tile| tile.shape().is_empty())?.element();
        match types::Pointer::of(element) {
            Some(pointer) => Number::of(pointer.pointee()).map(Self::Pointer),
            None => Number::of(element).map(|number| Self::Scalar(number, Assumed::NOTHING)),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(number, _) => write!(formatter, "{number}"),
            Self::Pointer(number) => write!(formatter, "ptr<{number}>"),
            Self::Untyped { bytes } => write!(formatter, "b{}", 8 * bytes),
        }
    }
}

impl Assumed {
    const NOTHING: Self = Self { divisor: 1, lowest: i64::MIN, highest: i64::MAX };

    fn add(&mut self, assume: ops::Assume) {
        if let Some(div_by) = attributes::DivBy::of(assume.predicate()) {
            // Divisors are powers of two.
            self.divisor = self.divisor.max(div_by.divisor());
        } else if let Some(bounds) = attributes::Bounded::of(assume.predicate()) {
            self.lowest = self.lowest.max(bounds.lb().unwrap_or(i64::MIN));
            self.highest = self.highest.min(bounds.ub().unwrap_or(i64::MAX));
        }
    }

    /// Assumptions read `little_endian` as a signed number.
    pub(crate) fn check(&self, little_endian: &[u8]) -> Result<(), String> {
        let unused_bits = 64 - 8 * little_endian.len();
        let bits = little_endian.iter().rev().fold(0, |bits, &byte| bits << 8 | i64::from(byte));
        let assumption = match bits << unused_bits >> unused_bits {
            value if value % self.divisor != 0 => format!("a multiple of {}, and {value} is not", self.divisor),
            value if value < self.lowest => format!("at least {}, and {value} is not", self.lowest),
            value if value > self.highest => format!("at most {}, and {value} is not", self.highest),
            _ => return Ok(()),
        };
        Err(format!("the kernel assumes that this number is {assumption}"))
    }
}
