use super::cpu;
use crate::emit::code::{Code, Kind, Order, Scalar};
use tilec_dialect::cuda_tile::{
    ComparisonPredicate, Op, RoundingMode,
    Signedness::{self, Signed, Unsigned},
};

pub fn apply<'c>(code: &Code<'_, 'c>, op: Op<'c>, arguments: &[Scalar<'c>], result: Kind) -> Option<Scalar<'c>> {
    let negate = |value: Scalar<'c>| code.subtract(value.like(0), value);
    Some(match (op, arguments) {
        (Op::AddI(_), &[a, b]) => code.add(a, b),
        (Op::SubI(_), &[a, b]) => code.subtract(a, b),
        (Op::MulI(_), &[a, b]) => code.multiply(a, b),
        (Op::MulhiI(_), &[a, b]) => high_product(code, a, b),
        (Op::DivI(op), &[a, b]) => divide(code, a, b, op.signedness(), op.rounding()),
        (Op::RemI(op), &[a, b]) => remainder(code, a, b, op.signedness()),
        (Op::NegI(_), &[a]) => negate(a),
        (Op::AbsI(_), &[a]) => code.binary("llvm.intr.smax", a, negate(a)),
        (Op::MaxI(op), &[a, b]) => extreme(code, by_sign(op.signedness(), "llvm.intr.smax", "llvm.intr.umax"), a, b),
        (Op::MinI(op), &[a, b]) => extreme(code, by_sign(op.signedness(), "llvm.intr.smin", "llvm.intr.umin"), a, b),
        (Op::ShLI(_), &[a, b]) => clamped_shift(code, a, b, Shift::Left),
        (Op::ShRI(op), &[a, b]) => clamped_shift(code, a, b, Shift::Right(op.signedness())),
        (Op::AndI(_), &[a, b]) => code.and(a, b),
        (Op::OrI(_), &[a, b]) => code.or(a, b),
        (Op::XOrI(_), &[a, b]) => code.xor(a, b),
        (Op::ExtI(op), &[a]) => code.resize(a, result, op.signedness()),
        (Op::TruncI(_), &[a]) => code.resize(a, result, Unsigned),
        (Op::CmpI(op), &[a, b]) => {
            let less = |a, b| code.compare(Order::Less(op.signedness()), a, b);
            match op.comparison_predicate() {
                ComparisonPredicate::Equal => code.compare(Order::Equal, a, b),
                ComparisonPredicate::NotEqual => code.not(code.compare(Order::Equal, a, b)),
                ComparisonPredicate::LessThan => less(a, b),
                ComparisonPredicate::GreaterThan => less(b, a),
                ComparisonPredicate::LessThanOrEqual => code.not(less(b, a)),
                ComparisonPredicate::GreaterThanOrEqual => code.not(less(a, b)),
            }
        }
        _ => return None,
    })
}

pub fn by_sign<T>(sign: Signedness, signed: T, unsigned: T) -> T {
    if sign == Signed { signed } else { unsigned }
}

/// By the width or more, all bits go. LLVM leaves that undefined, and PTX does not.
pub fn clamped_shift<'c>(code: &Code<'_, 'c>, value: Scalar<'c>, distance: Scalar<'c>, way: Shift) -> Scalar<'c> {
    let bits = u64::from(value.kind.bits());
    let is_short = code.compare(Order::Less(Unsigned), distance, distance.like(bits));
    let uses_ptx = is_short.known().is_none() && value.kind == Kind::I32 && code.symbols.processor.cpu().is_none();
    match way {
        Shift::Left if uses_ptx => code.instruction("shl.b32", &[value, distance], value.kind),
        Shift::Right(sign) if uses_ptx => {
            code.instruction(by_sign(sign, "shr.s32", "shr.u32"), &[value, distance], value.kind)
        }
        Shift::Left => code.select(is_short, code.shift_left(value, distance), value.like(0)),
        Shift::Right(Unsigned) => code.select(is_short, code.shift_right(value, distance, Unsigned), value.like(0)),
        Shift::Right(Signed) => {
            code.shift_right(value, code.select(is_short, distance, distance.like(bits - 1)), Signed)
        }
    }
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left,
    Right(Signedness),
}

fn extreme<'c>(code: &Code<'_, 'c>, name: &'static str, a: Scalar<'c>, b: Scalar<'c>) -> Scalar<'c> {
    code.binary(name, a, b).within(a.possible_bits() | b.possible_bits())
}

fn high_product<'c>(code: &Code<'_, 'c>, a: Scalar<'c>, b: Scalar<'c>) -> Scalar<'c> {
    if a.kind == Kind::I64 && code.symbols.processor.cpu().is_some() {
        return cpu::high_product(code, a, b);
    } else if a.kind == Kind::I64 {
        return code.intrinsic("llvm.nvvm.mulhi.ull", &[a, b], Kind::I64);
    }
    let [wide_a, wide_b] = [a, b].map(|factor| code.resize(factor, Kind::int(2 * a.kind.bits().max(16)), Unsigned));
    code.resize(code.shift_down(code.multiply(wide_a, wide_b), a.kind.bits()), a.kind, Unsigned)
}

/// Where neither operand can be negative, the cheaper unsigned forms give the same result.
fn needed_sign(a: Scalar, b: Scalar, sign: Signedness) -> Signedness {
    if a.is_non_negative() && b.is_non_negative() { Unsigned } else { sign }
}

/// For a positive power of two, its logarithm.
fn exponent(divisor: Scalar) -> Option<u64> {
    divisor.known().filter(|bits| bits.is_power_of_two() && divisor.is_non_negative()).map(|bits| bits.ilog2().into())
}

/// A division may run earlier than its guard. LLVM would take that as proof that the divisor is not
/// zero, so it sees only divisions that cannot fail.
fn division<'c>(code: &Code<'_, 'c>, name: &str, a: Scalar<'c>, b: Scalar<'c>) -> Scalar<'c> {
    let (llvm, ptx, sign) = match name {
        "udiv" => ("llvm.udiv", "div.u", Unsigned),
        "sdiv" => ("llvm.sdiv", "div.s", Signed),
        "urem" => ("llvm.urem", "rem.u", Unsigned),
        _ => ("llvm.srem", "rem.s", Signed),
    };
    if b.known().is_some_and(|divisor| divisor != 0 && divisor != b.kind.mask()) {
        return code.binary(llvm, a, b);
    }
    if code.symbols.processor.cpu().is_some() {
        return cpu::division(code, a, b, sign, name.ends_with("rem"));
    }
    let wide = Kind::int(a.kind.bits().max(32));
    let operands = [a, b].map(|operand| code.resize(operand, wide, sign));
    code.resize(code.instruction(&format!("{ptx}{}", wide.bits()), &operands, wide), a.kind, sign)
}

fn remainder<'c>(code: &Code<'_, 'c>, a: Scalar<'c>, b: Scalar<'c>, sign: Signedness) -> Scalar<'c> {
    match (needed_sign(a, b, sign), exponent(b)) {
        (Unsigned, Some(bits)) => code.masked(a, (1 << bits) - 1),
        (Unsigned, None) => division(code, "urem", a, b).within(u64::MAX >> (b.possible_bits() | 1).leading_zeros()),
        (Signed, _) => division(code, "srem", a, b),
    }
}

fn divide<'c>(
    code: &Code<'_, 'c>,
    a: Scalar<'c>,
    b: Scalar<'c>,
    sign: Signedness,
    rounding: RoundingMode,
) -> Scalar<'c> {
    let sign = needed_sign(a, b, sign);
    let (quotient, is_floor) = match exponent(b) {
        Some(bits) if sign == Unsigned || rounding != RoundingMode::Zero => {
            (code.shift_right(a, a.like(bits), sign), true)
        }
        _ if sign == Unsigned => {
            (division(code, "udiv", a, b).within(u64::MAX >> (a.possible_bits() | 1).leading_zeros()), true)
        }
        _ => (division(code, "sdiv", a, b), false),
    };
    if rounding == RoundingMode::Zero || (is_floor && rounding == RoundingMode::NegativeInf) {
        return quotient;
    }
    let rest = if is_floor { remainder(code, a, b, Unsigned) } else { code.subtract(a, code.multiply(quotient, b)) };
    let is_inexact = code.not(code.equals(rest, 0));
    let was_rounded_up =
        if is_floor { Scalar::FALSE } else { code.compare(Order::Less(Signed), code.xor(a, b), a.like(0)) };
    let one_if = |condition| code.resize(code.and(is_inexact, condition), a.kind, Unsigned);
    match rounding {
        RoundingMode::NegativeInf => code.subtract(quotient, one_if(was_rounded_up)),
        _ => code.add(quotient, one_if(code.not(was_rounded_up))),
    }
}
