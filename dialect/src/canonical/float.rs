//! Float ops on bit patterns, where IEEE 754 fixes the result.
//!
//! Left to the GPU are approximations, any NaN that an op gives, numbers that it might flush, and overflow in 8 bits.

use super::integer;
use crate::cuda_tile::{ComparisonOrdering, Number, Op, RoundingMode};
use rustc_apfloat::{
    Float, FloatConvert, Round, Status, StatusAnd,
    ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, IeeeFloat, Semantics, Single},
};

struct TensorFloat;

impl Semantics for TensorFloat {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

/// Evaluates `$body` with `$format` as the type of `$number`.
macro_rules! with_format {
    ($number:expr, $format:ident => $body:expr) => {
        with_format!($number, $format, $body; F16: Half, BF16: BFloat, F32: Single, F64: Double,
            TF32: IeeeFloat<TensorFloat>, F8E4M3FN: Float8E4M3FN, F8E5M2: Float8E5M2)
    };
    ($number:expr, $format:ident, $body:expr; $($case:ident: $type:ty),*) => {
        match $number {
            $(Number::$case => {
                type $format = $type;
                $body
            })*
            _ => None,
        }
    };
}

fn direction(mode: RoundingMode) -> Option<Round> {
    match mode {
        RoundingMode::NearestEven => Some(Round::NearestTiesToEven),
        RoundingMode::NearestAway => Some(Round::NearestTiesToAway),
        RoundingMode::Zero | RoundingMode::NearestIntToZero => Some(Round::TowardZero),
        RoundingMode::NegativeInf => Some(Round::TowardNegative),
        RoundingMode::PositiveInf => Some(Round::TowardPositive),
        RoundingMode::Approx | RoundingMode::Full => None,
    }
}

/// Exact, since a double holds every narrower float.
pub fn widened(bits: u64, number: Number) -> Option<f64> {
    let bits = (bits >> number.padding_bits()).into();
    let wide: Option<Double> = with_format!(number, F => Some(F::from_bits(bits).convert(&mut false).value));
    Some(f64::from_bits(wide?.to_bits() as u64))
}

fn narrowed(wide: f64, number: Number, round: Round) -> Option<u64> {
    let wide = Double::from_bits(wide.to_bits().into());
    with_format!(number, F => encoded::<F>(wide.convert_r(round, &mut false), number))
}

fn encoded<F: Float>(result: StatusAnd<F>, number: Number) -> Option<u64> {
    let saturates = number.bits() <= 8 && (result.status.contains(Status::OVERFLOW) || result.value.is_infinite());
    (!result.value.is_nan() && !saturates).then(|| (result.value.to_bits() as u64) << number.padding_bits())
}

pub fn from_integer(value: i128, number: Number) -> Option<u64> {
    with_format!(number, F => encoded(F::from_i128(value), number))
}

/// For a power of two, if one over it is a normal number.
pub fn exact_reciprocal(bits: u64, number: Number) -> Option<u64> {
    with_format!(number, F => encoded(Status::OK.and(F::from_bits(bits.into()).get_exact_inverse()?), number))
}

pub fn evaluate(op: Op, from: Number, to: Number, arguments: &[u64]) -> Option<u64> {
    let (first, last) = (widened(*arguments.first()?, from)?, widened(*arguments.last()?, from)?);
    let result = match op {
        Op::CmpF(op) => match first.partial_cmp(&last) {
            Some(order) => integer::holds(op.comparison_predicate(), order).into(),
            None => (op.comparison_ordering() == ComparisonOrdering::Unordered).into(),
        },
        Op::FToF(op) => narrowed(first, to, direction(op.rounding_mode())?)?,
        Op::FToI(op) if !first.is_nan() && to != Number::I1 => {
            let (whole, range) = (first as i128, integer::range(to, op.signedness()));
            let clamped = whole.clamp(*range.start(), *range.end());
            (op.saturating() || clamped == whole).then(|| integer::bits(clamped, to))?
        }
        // The root of a narrower float is never so near a boundary that a double would round it across.
        Op::Sqrt(op) if to != Number::F64 || op.rounding_mode() == RoundingMode::NearestEven => {
            narrowed(first.sqrt(), to, direction(op.rounding_mode())?)?
        }
        _ => with_format!(from, F => encoded(arithmetic::<F>(op, arguments)?, to))?,
    };
    let is_tiny = |&bits: &u64| (1..=f32::MIN_POSITIVE.to_bits()).contains(&(bits as u32 & u32::MAX >> 1));
    let is_flushed = flushes(op) && arguments.iter().chain([&result]).any(is_tiny);
    (!is_flushed).then_some(result)
}

/// Only ops on `f32` can.
pub fn flushes(op: Op) -> bool {
    crate::ods::attribute(op.operation(), "flush_to_zero").unwrap_or(false)
}

fn arithmetic<F: Float>(op: Op, arguments: &[u64]) -> Option<StatusAnd<F>> {
    let arguments: Vec<F> = arguments.iter().map(|&bits| F::from_bits(bits.into())).collect();
    let extreme = |a: F, b: F, keeps_nan: bool, pick: fn(F, F) -> F| match (a.is_nan(), b.is_nan()) {
        (true, _) if !keeps_nan => Status::OK.and(b),
        (_, true) if !keeps_nan => Status::OK.and(a),
        _ => Status::OK.and(pick(a, b)),
    };
    Some(match (op, &arguments[..]) {
        (Op::AddF(op), &[a, b]) => a.add_r(b, direction(op.rounding_mode())?),
        (Op::SubF(op), &[a, b]) => a.sub_r(b, direction(op.rounding_mode())?),
        (Op::MulF(op), &[a, b]) => a.mul_r(b, direction(op.rounding_mode())?),
        (Op::DivF(op), &[a, b]) => a.div_r(b, direction(op.rounding_mode())?),
        (Op::Fma(op), &[a, b, c]) => a.mul_add_r(b, c, direction(op.rounding_mode())?),
        (Op::RemF(_), &[a, b]) => a.c_fmod(b),
        (Op::MaxF(op), &[a, b]) => extreme(a, b, op.propagate_nan(), F::maximum),
        (Op::MinF(op), &[a, b]) => extreme(a, b, op.propagate_nan(), F::minimum),
        (Op::AbsF(_), &[a]) => Status::OK.and(a.abs()),
        (Op::NegF(_), &[a]) => Status::OK.and(-a),
        (Op::Ceil(_), &[a]) => a.round_to_integral(Round::TowardPositive),
        (Op::Floor(_), &[a]) => a.round_to_integral(Round::TowardNegative),
        _ => return None,
    })
}
