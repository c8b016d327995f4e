//! What each elementwise op of Tile IR does to one element.

mod convert;
mod cpu;
mod float;
mod integer;

pub use convert::{Converter, to_double};
pub use float::sum;
pub use integer::{Shift, clamped_shift};

use super::code::{Code, Kind, Scalar};
use tilec_dialect::{
    cuda_tile::{Number, Op, Signedness::Signed, attributes},
    ir::prelude::*,
    tile_gpu::{Element, Shaped, ops},
};

/// A `tile_gpu.map`, ready to be applied to each element.
pub struct Function<'a, 'c> {
    code: &'a Code<'a, 'c>,
    op: Op<'c>,
    /// Of the first operand.
    input: Element,
    output: Element,
}

impl<'a, 'c> Function<'a, 'c> {
    pub fn of(code: &'a Code<'a, 'c>, map: ops::Map<'c>) -> Option<Self> {
        let (input, output) = (Shaped::of(*map.inputs().first()?).element(), Shaped::of(map.result()).element());
        Some(Self { code, op: map.scalar_op()?, input, output })
    }

    /// `None` if the op is not elementwise.
    pub fn apply(&self, arguments: &[Scalar<'c>]) -> Option<Scalar<'c>> {
        let (code, result) = (self.code, self.code.kind(self.output));
        let (from, to): (Number, Number) = (self.input.number(), self.output.number());
        let converter = Converter::new(code);
        Some(match (self.op, arguments) {
            (Op::Select(_), &[condition, yes, no]) => code.select(condition, yes, no),
            (Op::Assume(op), &[value]) => assumed(value, op.predicate()),
            // LLVM would turn a change of the sign bit into `neg` or `abs`, which on a GPU lose a NaN's bits.
            (Op::Bitcast(_), &[value])
                if !converter.is_cpu()
                    && from.is_float()
                    && !to.is_float()
                    && from.bits() >= 16
                    && value.known().is_none() =>
            {
                code.instruction(&format!("mov.b{}", result.bits()), &[code.bitcast(value, result)], result)
            }
            (Op::Bitcast(_) | Op::IntToPtr(_) | Op::PtrToInt(_) | Op::PtrToPtr(_), &[value]) => {
                code.bitcast(value, result)
            }
            (Op::Offset(_), &[pointer, count]) => {
                code.add(pointer, code.times(code.resize(count, Kind::I64, Signed), self.input.stride().into()))
            }
            (Op::FToF(op), &[value]) => converter.float(converter.widened(value, from), to, op.rounding_mode()),
            (Op::IToF(op), &[value]) => converter.integer_to_float(value, op.signedness(), to, op.rounding_mode()),
            (Op::FToI(op), &[value]) => {
                converter.float_to_integer(converter.widened(value, from), result, op.signedness(), op.saturating())
            }
            _ if from.is_float() => float::apply(&converter, self.op, arguments, from)?,
            _ => integer::apply(code, self.op, arguments, result)?,
        })
    }
}

fn assumed<'c>(value: Scalar<'c>, predicate: Attribute<'c>) -> Scalar<'c> {
    if let Some(divisible) = attributes::DivBy::of(predicate).filter(|divisible| divisible.every().is_none()) {
        return value.within(u64::MAX.checked_shl(divisible.divisor().trailing_zeros()).unwrap_or(0));
    }
    match attributes::Bounded::of(predicate).map(|bounds| (bounds.lb(), bounds.ub())) {
        Some((Some(0..), Some(most @ 1..))) => value.within(u64::MAX >> most.leading_zeros()),
        Some((Some(0..), _)) => value.within(!value.kind.sign_bit()),
        _ => value,
    }
}
