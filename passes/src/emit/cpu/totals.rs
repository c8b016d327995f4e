//! Reductions and scans whose running totals are better kept in another type.

use crate::{
    collectives::is_commutative,
    emit::{
        code::{Code, Order, Scalar},
        scalar::Converter,
    },
    hardware::float::Format,
};
use tilec_dialect::{
    cuda_tile::{
        Number, Op,
        RoundingMode::NearestEven,
        Signedness::{Signed, Unsigned},
    },
    ir::prelude::*,
    tile_gpu::{Shaped, ops},
};

pub enum Total {
    /// The greatest or least float, as an integer of the same order. A CPU's own instructions get NaN and the zeros
    /// wrong, and making up for that would put five instructions between one total and the next.
    Rank { is_greatest: bool, keeps_nan: bool, format: Format },
    /// A sum or product of 16-bit floats, as an `f32`. A long chain would lose too much in their own type.
    Wide { instruction: &'static str, number: Number },
}

/// It is its own inverse.
fn with_negatives_turned<'c>(code: &Code<'_, 'c>, bits: Scalar<'c>) -> Scalar<'c> {
    let signs = code.shift_right(bits, bits.like((bits.kind.bits() - 1).into()), Signed);
    code.xor(bits, code.shift_down(signs, 1))
}

impl Total {
    pub fn of(op: OpRef) -> Option<Self> {
        let body = Some(op.bodies()[0]).filter(|&body| op.result_count() == 1 && is_commutative(body))?;
        let result = *body.terminator()?.inputs().first()?;
        let number = Shaped::of(result).element().number();
        let rank = |is_greatest, keeps_nan| Some(Self::Rank { is_greatest, keeps_nan, format: Format::of(number)? });
        let wide = |instruction| (number.bits() == 16).then_some(Self::Wide { instruction, number });
        match ops::Map::of(result.producer()?)?.scalar_op()? {
            Op::MaxF(op) if !op.flush_to_zero() => rank(true, op.propagate_nan()),
            Op::MinF(op) if !op.flush_to_zero() => rank(false, op.propagate_nan()),
            Op::AddF(op) if op.rounding_mode() == NearestEven => wide("llvm.fadd"),
            Op::MulF(op) if op.rounding_mode() == NearestEven => wide("llvm.fmul"),
            _ => None,
        }
    }

    pub fn of_element<'c>(&self, code: &Code<'_, 'c>, element: Scalar<'c>) -> Scalar<'c> {
        match *self {
            Self::Wide { number, .. } => Converter::new(code).widened(element, number),
            // NaN goes to the end where it wins, or to the one where it loses. Both stand for a NaN.
            Self::Rank { is_greatest, keeps_nan, format } => {
                let (bits, top) = (code.bits(element), format.nan());
                let is_nan =
                    code.compare(Order::Less(Unsigned), bits.like(format.largest() + 1), code.masked(bits, top));
                let of_nan = bits.like(if is_greatest == keeps_nan { top } else { !top });
                code.select(is_nan, of_nan, with_negatives_turned(code, bits))
            }
        }
    }

    pub fn combine<'c>(&self, code: &Code<'_, 'c>, a: Scalar<'c>, b: Scalar<'c>) -> Scalar<'c> {
        match *self {
            Self::Wide { instruction, .. } => code.binary(instruction, a, b),
            Self::Rank { is_greatest, .. } => {
                code.binary(if is_greatest { "llvm.intr.smax" } else { "llvm.intr.smin" }, a, b)
            }
        }
    }

    pub fn element_bits<'c>(&self, code: &Code<'_, 'c>, total: Scalar<'c>) -> Scalar<'c> {
        match *self {
            Self::Wide { number, .. } => Converter::new(code).float(total, number, NearestEven),
            Self::Rank { .. } => with_negatives_turned(code, total),
        }
    }
}
