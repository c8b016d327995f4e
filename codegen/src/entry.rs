//! What a kernel expects of its arguments.

use crate::Error;
use melior::ir::{
    Module,
    attribute::{DenseI32ArrayAttribute, StringAttribute},
};
use std::{collections::HashSet, fmt};
use tilec_dialect::{
    cuda_tile::{Number, attributes, ops, types},
    ir::prelude::*,
    root,
};

pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// The indices of the pointers through which the kernel surely does not store.
    pub only_loaded: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Parameter {
    Scalar(Number, Assumed),
    Pointer(Number, Assumed),
    /// A parameter of PTX.
    Untyped {
        bytes: usize,
    },
}

/// What the kernel's `assume` ops say of a number or an address. Code compiled on a false assumption gives wrong results
/// with no other sign, and cuTile Python makes such assumptions from the arrays that a kernel was exported for.
#[derive(Clone, Copy, Debug)]
pub struct Assumed {
    /// A power of two.
    pub divisor: i64,
    pub lowest: i64,
    pub highest: i64,
}

impl Entry {
    pub fn of(entry: ops::Entry) -> Result<Self, Error> {
        let name = entry.sym_name().to_owned();
        let body = entry.operation().bodies()[0];
        let mut parameters = Vec::new();
        // Each value that is a parameter, or an assumption about one, with that parameter's index.
        let mut aliases: Vec<(Value, usize)> = Vec::new();
        for (index, value) in body.parameters().into_iter().enumerate() {
            let unsupported = || Error::ParameterType { entry: name.clone(), name: value.r#type().to_string() };
            parameters.push(Parameter::of(value).ok_or_else(unsupported)?);
            aliases.push((value, index));
        }
        // What follows a `return` that may be taken assumes nothing.
        let may_return = |op: &OpRef| op.descendants().into_iter().any(|inner| ops::Return::of(inner).is_some());
        for assume in body.ops().into_iter().take_while(|op| !may_return(op)).filter_map(ops::Assume::of) {
            if let Some(&(_, index)) = aliases.iter().find(|(value, _)| *value == assume.value()) {
                aliases.push((assume.result(), index));
                if let Parameter::Scalar(_, assumed) | Parameter::Pointer(_, assumed) = &mut parameters[index] {
                    assumed.add(assume);
                }
            }
        }
        let is_pointer = |index: usize| matches!(parameters[index], Parameter::Pointer(..));
        let only_loaded = (body.parameters().into_iter().enumerate())
            .filter_map(|(index, value)| (is_pointer(index) && is_only_loaded(value)).then_some(index))
            .collect();
        Ok(Self { name, parameters, only_loaded })
    }
}

fn is_only_loaded(pointer: Value) -> bool {
    macro_rules! is_any {
        ($op:ident: $($kind:ident)|+) => { $(ops::$kind::of($op).is_some())||+ };
    }
    let (mut waiting, mut seen) = (vec![pointer], HashSet::new());
    while let Some(value) = waiting.pop() {
        for (user, _) in value.uses() {
            if is_any!(user: Assume | Offset | Reshape | Broadcast | Select | PtrToPtr)
                || is_any!(user: MakeTensorView | MakePartitionView | MakeStridedView | MakeGatherScatterView)
            {
                waiting.extend(Some(user.output()).filter(|derived| seen.insert(derived.id())));
            } else if !is_any!(user: LoadPtrTko | LoadViewTko | GetTensorShape | GetIndexSpaceShape) {
                return false;
            }
        }
    }
    true
}

impl Parameter {
    fn of(value: Value) -> Option<Self> {
        let element = types::Tile::of(value.r#type()).filter(|tile| tile.shape().is_empty())?.element();
        match types::Pointer::of(element) {
            Some(pointer) => Number::of(pointer.pointee()).map(|number| {
                Self::Pointer(number, Assumed { divisor: number.bits().div_ceil(8).into(), ..Assumed::NOTHING })
            }),
            None => Number::of(element).map(|number| Self::Scalar(number, Assumed::NOTHING)),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(number, _) => write!(formatter, "{number}"),
            Self::Pointer(number, _) => write!(formatter, "ptr<{number}>"),
            Self::Untyped { bytes } => write!(formatter, "b{}", 8 * bytes),
        }
    }
}

impl Assumed {
    pub const NOTHING: Self = Self { divisor: 1, lowest: i64::MIN, highest: i64::MAX };

    fn add(&mut self, assume: ops::Assume) {
        if let Some(div_by) = attributes::DivBy::of(assume.predicate()) {
            self.divisor = self.divisor.max(div_by.divisor());
        } else if let Some(bounds) = attributes::Bounded::of(assume.predicate()) {
            self.lowest = self.lowest.max(bounds.lb().unwrap_or(i64::MIN));
            self.highest = self.highest.min(bounds.ub().unwrap_or(i64::MAX));
        }
    }

    /// Assumptions read `little_endian` as a signed number.
    pub fn check(&self, little_endian: &[u8]) -> Result<(), String> {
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

    pub fn check_address(&self, address: u64) -> Result<(), String> {
        match address % self.divisor as u64 {
            0 => Ok(()),
            _ => {
                Err(format!("the kernel assumes that it is aligned to {} bytes, and {address:#x} is not", self.divisor))
            }
        }
    }
}

/// The block size of an entry that is lowered for a GPU.
pub fn required_block(lowered: &Module, entry: &str) -> Option<[u32; 3]> {
    let is_entry = |function: &OpRef| {
        function.attribute("sym_name").and_then(StringAttribute::try_from).is_ok_and(|name| name.value() == entry)
    };
    members(lowered).into_iter().filter(is_entry).find_map(block_of)
}

/// `None` unless `function` is a lowered kernel.
pub fn block_of(function: OpRef) -> Option<[u32; 3]> {
    let threads = function.attribute("nvvm.reqntid").and_then(DenseI32ArrayAttribute::try_from).ok()?;
    Some([0, 1, 2].map(|axis| threads.element(axis).unwrap_or(1) as u32))
}

/// The functions and globals of each `cuda_tile.module` and `gpu.module`.
pub fn members<'c>(module: &Module<'c>) -> Vec<OpRef<'c>> {
    let children = |parent: OpRef<'c>| parent.bodies().into_iter().flat_map(BlockExt::ops);
    children(root(module)).flat_map(children).collect()
}
