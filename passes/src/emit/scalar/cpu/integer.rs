//! Integer ops that would trap on a CPU, or that its vectors lack.

use crate::emit::{
    code::{Code, Kind, Scalar},
    scalar::integer::by_sign,
};
use tilec_dialect::cuda_tile::Signedness::{self, Signed};

/// A quotient toward zero, or its remainder. A division by zero or one that overflows gives some value.
pub fn division<'c>(code: &Code<'_, 'c>, a: Scalar<'c>, b: Scalar<'c>, sign: Signedness, is_rest: bool) -> Scalar<'c> {
    let quotient = if a.kind.bits() <= 32 && a.width().max(b.width()) > 1 {
        // Vectors divide only floats. The quotient of two such `f64`s never rounds to the next integer.
        let [a_wide, b_wide] =
            [a, b].map(|operand| code.pure(by_sign(sign, "llvm.sitofp", "llvm.uitofp"), "", &[operand], Kind::F64));
        let ratio = code.binary("llvm.fdiv", a_wide, b_wide);
        code.frozen(code.pure(by_sign(sign, "llvm.fptosi", "llvm.fptoui"), "", &[ratio], a.kind))
    } else {
        let overflows = code.and(code.equals(a, a.kind.sign_bit()), code.equals(b, b.kind.mask()));
        let traps = code.or(code.equals(b, 0), if sign == Signed { overflows } else { Scalar::FALSE });
        code.binary(by_sign(sign, "llvm.sdiv", "llvm.udiv"), a, code.select(traps, b.like(1), b))
    };
    if !is_rest {
        return quotient;
    }
    let rest = code.subtract(a, code.multiply(quotient, b));
    // By -1 nothing remains, even where the quotient overflows.
    if sign == Signed { code.select(code.equals(b, b.kind.mask()), a.like(0), rest) } else { rest }
}

/// The upper half of the product of two unsigned `i64`s.
pub fn high_product<'c>(code: &Code<'_, 'c>, a: Scalar<'c>, b: Scalar<'c>) -> Scalar<'c> {
    let (low, high) = (|value| code.masked(value, u32::MAX.into()), |value| code.shift_down(value, 32));
    let first = code.add(code.multiply(high(a), low(b)), high(code.multiply(low(a), low(b))));
    let second = code.add(code.multiply(low(a), high(b)), low(first));
    code.add(code.multiply(high(a), high(b)), code.add(high(first), high(second)))
}
