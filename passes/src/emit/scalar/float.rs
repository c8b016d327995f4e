//! Float arithmetic. LLVM's ops serve the defaults. A GPU has PTX for the other roundings and libdevice for the rest.

use super::{
    convert::{Converter, rounding_suffix},
    cpu,
};
use crate::{
    emit::code::{Code, Kind, Scalar},
    hardware::target::Feature,
};
use tilec_dialect::cuda_tile::{
    ComparisonOrdering, ComparisonPredicate, Number, Op,
    RoundingMode::{self, Approx, Full, NearestEven},
    Signedness::Signed,
};

struct Arithmetic<'a, 'c> {
    converter: &'a Converter<'a, 'c>,
    arguments: &'a [Scalar<'c>],
    number: Number,
}

pub fn apply<'c>(
    converter: &Converter<'_, 'c>,
    op: Op<'c>,
    arguments: &[Scalar<'c>],
    number: Number,
) -> Option<Scalar<'c>> {
    let (code, math) = (converter.code, Arithmetic { converter, arguments, number });
    Some(match op {
        Op::AddF(op) => math.rounded("llvm.fadd", "add", op.rounding_mode(), op.flush_to_zero()),
        Op::SubF(op) => math.rounded("llvm.fsub", "sub", op.rounding_mode(), op.flush_to_zero()),
        Op::MulF(op) => math.rounded("llvm.fmul", "mul", op.rounding_mode(), op.flush_to_zero()),
        // LLVM would round twice.
        Op::Fma(op) if number.bits() == 16 && op.rounding_mode() == NearestEven && converter.is_cpu() => {
            math.widely(NearestEven, |wide| cpu::fused_to_odd(code, wide))
        }
        Op::Fma(op)
            if number == Number::BF16
                && op.rounding_mode() == NearestEven
                && !converter.processor.has(Feature::AmpereMath) =>
        {
            math.widely(NearestEven, |wide| {
                converter.to_odd(|way| code.instruction(&format!("fma.{}.f32", rounding_suffix(way)), wide, Kind::F32))
            })
        }
        Op::Fma(op) => math.rounded("llvm.intr.fma", "fma", op.rounding_mode(), op.flush_to_zero()),
        Op::DivF(op) => math.rounded("llvm.fdiv", "div", op.rounding_mode(), op.flush_to_zero()),
        Op::Sqrt(op) => math.instruction("sqrt", op.rounding_mode(), op.flush_to_zero()),
        Op::MaxF(op) => {
            math.extreme(["llvm.intr.maxnum", "llvm.intr.maximum"], "max", op.propagate_nan(), op.flush_to_zero())
        }
        Op::MinF(op) => {
            math.extreme(["llvm.intr.minnum", "llvm.intr.minimum"], "min", op.propagate_nan(), op.flush_to_zero())
        }
        Op::AbsF(_) => math.native("llvm.intr.fabs"),
        Op::NegF(_) => math.native("llvm.fneg"),
        Op::Ceil(_) => math.native("llvm.intr.ceil"),
        Op::Floor(_) => math.native("llvm.intr.floor"),
        Op::CmpF(op) => {
            let compared = if converter.is_cpu() { math.widened() } else { arguments.into() };
            code.pure("llvm.fcmp", &predicate(op.comparison_predicate(), op.comparison_ordering()), &compared, Kind::I1)
        }

        Op::Exp2(op) if converter.is_cpu() => math.flushed(op.flush_to_zero(), |wide| math.call("exp2", wide)),
        Op::Rsqrt(op) if converter.is_cpu() => math.flushed(op.flush_to_zero(), |wide| math.call("rsqrt", wide)),
        // The hardware's approximations of these two are what libdevice gives for `f32`.
        Op::Exp2(op) if number != Number::F64 => math.instruction("ex2", Approx, op.flush_to_zero()),
        Op::Rsqrt(op) if number != Number::F64 => math.instruction("rsqrt", Approx, op.flush_to_zero()),
        Op::TanH(op) if number != Number::F64 && op.rounding_mode() == Approx && !converter.is_cpu() => {
            math.instruction("tanh", Approx, false)
        }
        Op::Exp(op) if number != Number::F64 && op.rounding_mode() == Approx && !converter.is_cpu() => {
            math.widely(NearestEven, |wide| {
                let power = code.binary("llvm.fmul", wide[0], Scalar::float(std::f32::consts::LOG2_E));
                code.instruction("ex2.approx.f32", &[power], Kind::F32)
            })
        }
        Op::Exp2(_)
        | Op::Rsqrt(_)
        | Op::TanH(_)
        | Op::Exp(_)
        | Op::Log(_)
        | Op::Log2(_)
        | Op::Pow(_)
        | Op::Atan2(_) => math.library(op.schema().name.trim_start_matches("cuda_tile.")),
        Op::Sin(_) | Op::Cos(_) | Op::Tan(_) | Op::SinH(_) | Op::CosH(_) => {
            math.library(op.schema().name.trim_start_matches("cuda_tile."))
        }
        Op::RemF(_) => math.library("fmod"),
        Op::FPowI(_) => math.integer_power(),
        _ => return None,
    })
}

/// What a plain `addf` gives.
pub fn sum<'c>(code: &Code<'_, 'c>, terms: [Scalar<'c>; 2], number: Number) -> Scalar<'c> {
    Arithmetic { converter: &Converter::new(code), arguments: &terms, number }.native("llvm.fadd")
}

pub fn predicate(predicate: ComparisonPredicate, ordering: ComparisonOrdering) -> String {
    let ordered = match predicate {
        ComparisonPredicate::Equal => 1,
        ComparisonPredicate::GreaterThan => 2,
        ComparisonPredicate::GreaterThanOrEqual => 3,
        ComparisonPredicate::LessThan => 4,
        ComparisonPredicate::LessThanOrEqual => 5,
        ComparisonPredicate::NotEqual => 6,
    };
    format!("predicate = {}", if ordering == ComparisonOrdering::Ordered { ordered } else { ordered + 7 })
}

impl<'c> Arithmetic<'_, 'c> {
    fn native(&self, name: &'static str) -> Scalar<'c> {
        let apply = |operands: &[Scalar<'c>]| self.converter.code.pure(name, "", operands, operands[0].kind);
        if self.converter.is_cpu() { self.widely(NearestEven, apply) } else { apply(self.arguments) }
    }

    fn widened(&self) -> Vec<Scalar<'c>> {
        self.arguments.iter().map(|&argument| self.converter.widened(argument, self.number)).collect()
    }

    fn flushed(&self, flushes: bool, compute: impl FnOnce(&[Scalar<'c>]) -> Scalar<'c>) -> Scalar<'c> {
        self.widely(NearestEven, |wide| cpu::flushing(self.converter.code, flushes, wide, compute))
    }

    /// Computes in `f32` or `f64`. Rounding twice the same way is as good as once for these ops.
    fn widely(&self, rounding: RoundingMode, compute: impl FnOnce(&[Scalar<'c>]) -> Scalar<'c>) -> Scalar<'c> {
        self.converter.float(
            compute(&self.widened()),
            self.number,
            if matches!(rounding, Approx | Full) { NearestEven } else { rounding },
        )
    }

    fn instruction(&self, opcode: &str, rounding: RoundingMode, flushes: bool) -> Scalar<'c> {
        self.widely(rounding, |wide| {
            let (code, kind) = (self.converter.code, wide[0].kind);
            if self.converter.is_cpu() {
                return cpu::flushing(code, flushes, wide, |wide| cpu::arithmetic(code, opcode, wide, rounding));
            }
            let rounding = if kind == Kind::F64 && matches!(rounding, Approx | Full) { NearestEven } else { rounding };
            let flush = if flushes && kind == Kind::F32 { ".ftz" } else { "" };
            code.instruction(&format!("{opcode}.{}{flush}.{kind}", rounding_suffix(rounding)), wide, kind)
        })
    }

    fn rounded(&self, name: &'static str, opcode: &str, rounding: RoundingMode, flushes: bool) -> Scalar<'c> {
        if rounding == NearestEven && !flushes {
            self.native(name)
        } else {
            self.instruction(opcode, rounding, flushes)
        }
    }

    fn extreme(&self, names: [&'static str; 2], opcode: &str, keeps_nan: bool, flushes: bool) -> Scalar<'c> {
        let (code, name) = (self.converter.code, names[usize::from(keeps_nan)]);
        if self.converter.is_cpu() {
            // Unlike `maxnum`, these put -0 below +0.
            let name = format!("llvm.{opcode}imum{}", if keeps_nan { "" } else { "num" });
            return self.flushed(flushes, |wide| code.intrinsic(&name, wide, wide[0].kind));
        }
        if !flushes || self.number != Number::F32 {
            return self.native(name);
        }
        if keeps_nan && !self.converter.processor.has(Feature::AmpereMath) {
            return code.instruction("mul.ftz.f32", &[self.native(name), Scalar::float(1.0)], Kind::F32);
        }
        let nan = if keeps_nan { ".NaN" } else { "" };
        self.converter.code.instruction(&format!("{opcode}.ftz{nan}.f32"), self.arguments, Kind::F32)
    }

    fn call(&self, function: &str, arguments: &[Scalar<'c>]) -> Scalar<'c> {
        let (code, kind) = (self.converter.code, arguments[0].kind);
        if self.converter.is_cpu() {
            return cpu::function(code, function, arguments);
        }
        let name = format!("__nv_{function}{}", if kind == Kind::F32 { "f" } else { "" });
        code.pure("llvm.call", &code.callee(&name, arguments, Some(kind)), arguments, kind)
    }

    fn library(&self, function: &str) -> Scalar<'c> {
        self.widely(NearestEven, |wide| self.call(function, wide))
    }

    /// A float does not hold every integer, so the exponent's low bits give the sign and a last small factor.
    fn integer_power(&self) -> Scalar<'c> {
        let code = self.converter.code;
        let exponent = code.resize(self.arguments[1], Kind::int(self.arguments[1].kind.bits().max(32)), Signed);
        let base = self.converter.widened(self.arguments[0], self.number);
        let multiply = |a, b| code.binary("llvm.fmul", a, b);
        let power = match exponent.known() {
            Some(count @ 1..=4) => (1..count).fold(base, |power, _| multiply(power, base)),
            _ => {
                let wide = if base.kind == Kind::F64 { Number::F64 } else { Number::F32 };
                let to_float = |value| self.converter.integer_to_float(value, Signed, wide, RoundingMode::Zero);
                let (magnitude, rounded) = (code.pure("llvm.intr.fabs", "", &[base], base.kind), to_float(exponent));
                let lost =
                    code.subtract(exponent, self.converter.float_to_integer(rounded, exponent.kind, Signed, false));
                let [half, one] = [0.5, 1.0].map(|value| self.converter.float(Scalar::float(value), wide, NearestEven));
                let near_one = code.binary("llvm.intr.minnum", code.binary("llvm.fsub", magnitude, one), one);
                let factor = code.pure("llvm.intr.fma", "", &[to_float(lost), near_one, one], base.kind);
                let power =
                    multiply(self.call("pow", &[magnitude, rounded]), code.binary("llvm.intr.maxnum", factor, half));
                code.select(code.has_bit(exponent, 1), code.binary("llvm.intr.copysign", power, base), power)
            }
        };
        self.converter.float(power, self.number, NearestEven)
    }
}
