//! Elementwise ops, conversions and matrix products.

use super::{Check, either, ensure, number, same_element, same_shape, tile};
use crate::{
    cuda_tile::{Number, Number::*, Op, RoundingMode, Signedness, ops},
    ir::prelude::*,
};

pub fn check(op: Op) -> Check {
    match op {
        Op::AddF(op) => flushing(op.flush_to_zero(), op.result()),
        Op::SubF(op) => flushing(op.flush_to_zero(), op.result()),
        Op::MulF(op) => flushing(op.flush_to_zero(), op.result()),
        Op::Fma(op) => flushing(op.flush_to_zero(), op.result()),
        Op::MaxF(op) => flushing(op.flush_to_zero(), op.result()),
        Op::MinF(op) => flushing(op.flush_to_zero(), op.result()),
        Op::Exp2(op) => flushing(op.flush_to_zero(), op.result()),
        Op::Rsqrt(op) => flushing(op.flush_to_zero(), op.result()),
        Op::DivF(op) => flushing(op.flush_to_zero(), op.result()).and(inexact(op.rounding_mode(), op.result())),
        Op::Sqrt(op) => flushing(op.flush_to_zero(), op.result()).and(inexact(op.rounding_mode(), op.result())),
        Op::Exp(op) if op.rounding_mode() != RoundingMode::Full => inexact(op.rounding_mode(), op.result()),
        Op::TanH(op) if op.rounding_mode() != RoundingMode::Full => inexact(op.rounding_mode(), op.result()),
        Op::DivI(op) => {
            let floors_unsigned = op.signedness() == Signedness::Unsigned && op.rounding() == RoundingMode::NegativeInf;
            ensure!(!floors_unsigned, "rounds an unsigned quotient to zero or positive_inf, not negative_inf");
            Ok(())
        }
        Op::FPowI(op) => {
            ensure!(number(op.exponent()) != I64, "takes an exponent of at most 32 bits");
            same_shape(op.source(), op.exponent())
        }
        Op::CmpF(op) => same_shape(op.lhs(), op.result()),
        Op::CmpI(op) => same_shape(op.lhs(), op.result()),
        Op::Offset(op) => same_shape(op.ptr(), op.offset()),
        Op::Select(op) => {
            ensure!(Number::of(tile(op.result()).element()) != Some(F4E2M1FN), "cannot pick elements of {F4E2M1FN}");
            same_shape(op.cond(), op.result())
        }
        Op::ExtI(op) => resize(op.from(), op.to(), "wider", u32::lt),
        Op::TruncI(op) => resize(op.from(), op.to(), "narrower", u32::gt),
        Op::Bitcast(op) => resize(op.source(), op.result(), "equally wide", u32::eq),
        Op::FToF(op) => float_to_float(op),
        Op::FToI(op) => same_shape(op.from(), op.to()),
        Op::IToF(op) => {
            ensure!(number(op.to()) != F8E8M0FNU, "cannot give {F8E8M0FNU}; convert to f32 first");
            ensure!(
                op.rounding_mode() == RoundingMode::NearestEven,
                "rounds to nearest_even, not {}",
                op.rounding_mode()
            );
            same_shape(op.from(), op.to())
        }
        Op::IntToPtr(op) => same_shape(op.source(), op.result()),
        Op::PtrToInt(op) => same_shape(op.source(), op.result()),
        Op::PtrToPtr(op) => same_shape(op.source(), op.result()),
        Op::MmaI(op) => product(op.lhs(), op.rhs(), op.acc()),
        Op::MmaF(op) => float_product(op),
        Op::MmaFScaled(op) => scaled_product(op),
        _ => Ok(()),
    }
}

fn flushing(flushes: bool, result: Value) -> Check {
    ensure!(!flushes || number(result) == F32, "can flush f32 to zero, but not {}", number(result));
    Ok(())
}

fn inexact(mode: RoundingMode, result: Value) -> Check {
    let is_inexact = matches!(mode, RoundingMode::Approx | RoundingMode::Full);
    ensure!(!is_inexact || number(result) == F32, "has rounding<{mode}> for f32, but not for {}", number(result));
    Ok(())
}

fn resize(from: Value, to: Value, relation: &str, holds: fn(&u32, &u32) -> bool) -> Check {
    let (source, result) = (number(from), number(to));
    ensure!(holds(&source.bits(), &result.bits()), "takes {source} to a type that is {relation}, unlike {result}");
    same_shape(from, to)
}

fn float_to_float(op: ops::FToF) -> Check {
    let (from, to, mode) = (number(op.from()), number(op.to()), op.rounding_mode());
    ensure!(from != to, "converts {from} to itself");
    let modes = rounding_modes(from, to);
    ensure!(modes.contains(&mode), "rounds {from} to {to} by {}, not {mode}", either(modes));
    same_shape(op.from(), op.to())
}

fn rounding_modes(from: Number, to: Number) -> &'static [RoundingMode] {
    use RoundingMode::*;
    let is_exact =
        from != F8E8M0FNU && (from.bits() < to.bits() || (from, to) == (TF32, F32)) && (from, to) != (F8E5M3FNU, F16);
    match (from, to) {
        (_, F8E8M0FNU) => &[Zero, PositiveInf],
        _ if to.bits() <= 8 => &[NearestEven],
        _ if is_exact || to == F64 => &[NearestEven, Zero, NegativeInf, PositiveInf, NearestAway],
        (F64, F32) => &[NearestEven, Zero, NegativeInf, PositiveInf],
        (F32, TF32) => &[NearestEven, Zero, NearestAway],
        _ => &[NearestEven, Zero],
    }
}

fn product(lhs: Value, rhs: Value, acc: Value) -> Check {
    same_element(lhs, rhs)?;
    matrix_shapes([lhs, rhs, acc].map(|matrix| tile(matrix).shape()))
}

pub fn matrix_shapes([left, right, sum]: [&[i64]; 3]) -> Check {
    let agree = match (left, right, sum) {
        ([m, k], [k2, n], [m2, n2]) => (m, n, k) == (m2, n2, k2),
        ([b, m, k], [b2, k2, n], [b3, m2, n2]) => (b, b, m, n, k) == (b2, b3, m2, n2, k2),
        _ => false,
    };
    ensure!(agree, "adds MxK times KxN to MxN, after at most one batch axis, but has {left:?}, {right:?} and {sum:?}");
    Ok(())
}

fn float_product(op: ops::MmaF) -> Check {
    let (factor, sum) = (number(op.lhs()), number(op.acc()));
    let sums: &[Number] = match factor {
        F8E4M3FN | F8E5M2 | F16 => &[F16, F32],
        F64 => &[F64],
        _ => &[F32],
    };
    ensure!(sums.contains(&sum), "adds products of {factor} in {}, not {sum}", either(sums));
    product(op.lhs(), op.rhs(), op.acc())
}

fn scaled_product(op: ops::MmaFScaled) -> Check {
    product(op.lhs(), op.rhs(), op.acc())?;
    product(op.lhs_scale(), op.rhs_scale(), op.acc())?;
    let (factor, scale) = (number(op.lhs()), number(op.lhs_scale()));
    let runs: &[i64] = match (factor, scale) {
        (F4E2M1FN, F8E4M3FN) => &[16],
        (F4E2M1FN, _) => &[16, 32],
        (_, F8E8M0FNU) => &[32],
        _ => return Err(format!("cannot scale {factor} by {scale}")),
    };
    let [elements, scales] = [op.lhs(), op.lhs_scale()].map(|matrix| *tile(matrix).shape().last().unwrap_or(&1));
    let fits = runs.contains(&(elements / scales));
    ensure!(fits, "needs one {scale} for each {} elements of {factor}, not {scales} for {elements}", either(runs));
    Ok(())
}
