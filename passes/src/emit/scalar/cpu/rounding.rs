//! Rounding in a given direction, and flushing subnormals.

use super::real::Real;
use crate::emit::{
    code::{Code, Kind, Scalar},
    scalar::integer::by_sign,
};
use itertools::Itertools;
use tilec_dialect::cuda_tile::{
    RoundingMode::{self, *},
    Signedness::{self, Signed, Unsigned},
};

/// The op `name`. For a direction, the CPU's mode changes around it, in a function where LLVM has nothing else to move.
fn rounded<'c>(
    code: &Code<'_, 'c>,
    name: &'static str,
    operands: &[Scalar<'c>],
    result: Kind,
    rounding: RoundingMode,
) -> Scalar<'c> {
    const TO_NEAREST: u32 = 1;
    let mode = match rounding {
        Zero | NearestIntToZero => 0,
        PositiveInf => 2,
        NegativeInf => 3,
        NearestEven | NearestAway | Approx | Full => return code.pure(name, "", operands, result),
    };
    code.outlined(&format!("{name}_{}", rounding.keyword()), operands, result, |code, operands| {
        // Volatile accesses keep the op between the two changes.
        let pinned = |value: Scalar<'c>| {
            let place = code.local(value.kind, value.width());
            code.store(place, value, value.width(), ", volatile_");
            code.load(place, value.kind, value.width(), ", volatile_")
        };
        code.run_intrinsic("llvm.set.rounding", &[Scalar::int(mode)]);
        let result = pinned(code.pure(name, "", &operands.iter().copied().map(pinned).collect_vec(), result));
        code.run_intrinsic("llvm.set.rounding", &[Scalar::int(TO_NEAREST)]);
        result
    })
}

/// `opcode` is PTX's.
pub fn arithmetic<'c>(
    code: &Code<'_, 'c>,
    opcode: &str,
    operands: &[Scalar<'c>],
    rounding: RoundingMode,
) -> Scalar<'c> {
    let name = match opcode {
        "add" => "llvm.fadd",
        "sub" => "llvm.fsub",
        "mul" => "llvm.fmul",
        "div" => "llvm.fdiv",
        "fma" => "llvm.intr.fma",
        _ => "llvm.intr.sqrt",
    };
    rounded(code, name, operands, operands[0].kind, rounding)
}

pub fn from_integer<'c>(
    code: &Code<'_, 'c>,
    value: Scalar<'c>,
    sign: Signedness,
    result: Kind,
    rounding: RoundingMode,
) -> Scalar<'c> {
    let name = by_sign(sign, "llvm.sitofp", "llvm.uitofp");
    if value.kind == Kind::I32 && rounding != NearestEven {
        let exact = code.pure(name, "", &[value], Kind::F64);
        return if result == Kind::F64 { exact } else { narrowed(code, exact, rounding) };
    }
    // LLVM folds chains of its own conversions in ways that change results.
    let converted = code.frozen(rounded(code, name, &[code.frozen(value)], result, rounding));
    // LLVM converts an unsigned zero by a subtraction, which gives -0 when rounding down.
    if sign == Unsigned && rounding == NegativeInf { Real::new(code, converted).abs().value } else { converted }
}

/// An `f64` as an `f32`: the nearest one, or its neighbour if that lies in the wrong direction.
pub fn narrowed<'c>(code: &Code<'_, 'c>, value: Scalar<'c>, rounding: RoundingMode) -> Scalar<'c> {
    let exact = Real::new(code, value);
    let nearest = exact.cast("llvm.fptrunc", Kind::F32);
    let size = nearest.cast("llvm.fpext", Kind::F64).abs();
    let goes_out = match rounding {
        NegativeInf => exact.is_below(0.0),
        PositiveInf => exact.is_above(0.0),
        _ => Scalar::FALSE,
    };
    let one_if = |condition| code.resize(condition, Kind::I32, Unsigned);
    let up = one_if(code.and(goes_out, size.is_below(exact.abs())));
    let down = one_if(code.and(code.not(goes_out), size.is_above(exact.abs())));
    nearest.with_bits(code.subtract(code.add(nearest.bits(), up), down)).value
}

/// `fma` of three `f32`s that hold 16-bit floats, as an `f64` that is odd unless it is exact. That rounds as the exact
/// result does.
pub fn fused_to_odd<'c>(code: &Code<'_, 'c>, operands: &[Scalar<'c>]) -> Scalar<'c> {
    let [a, b, c] = [0, 1, 2].map(|position| Real::new(code, operands[position]).cast("llvm.fpext", Kind::F64));
    let (product, sum) = (a * b, a * b + c);
    let share = sum - product;
    let error = (product - (sum - share)) + (c - share);
    let is_too_far = code.resize((error * sum).is_below(0.0), Kind::I64, Signed);
    let odd = code.or(code.add(sum.bits(), is_too_far), sum.bits().like(1));
    sum.unless(error.abs().is_above(0.0), sum.with_bits(odd)).value
}

/// With `flushes`, subnormal `f32`s count as zeros before and after `compute`.
pub fn flushing<'c>(
    code: &Code<'_, 'c>,
    flushes: bool,
    operands: &[Scalar<'c>],
    compute: impl FnOnce(&[Scalar<'c>]) -> Scalar<'c>,
) -> Scalar<'c> {
    let flush = |value| {
        let x = Real::new(code, value);
        let is_dropped = if flushes && x.is_single() { x.abs().is_below(x.smallest_normal()) } else { Scalar::FALSE };
        x.unless(is_dropped, x.constant(0.0).with_sign_of(x)).value
    };
    flush(compute(&operands.iter().copied().map(flush).collect_vec()))
}
