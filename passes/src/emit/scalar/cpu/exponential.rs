//! Powers, logarithms and the hyperbolic functions.

use super::{real::Real, series::factorial};
use crate::emit::code::{Kind, Scalar};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use tilec_dialect::cuda_tile::Signedness::Signed;

const EXACT_LN_2: [f64; 3] = [LN_2, 2.3190468138462996e-17, 0.0];
const EXACT_LOG2_E: [f64; 3] = [LOG2_E, 2.0355273740931033e-17, 0.0];

/// The coefficients of `x^3`, `x^5` and so on in `tanh x`, whose derivative is `1 - tanh^2 x`.
fn tanh_coefficients(count: usize) -> Vec<f64> {
    let mut odd = vec![1.0];
    for n in 1..=count {
        odd.push(-(0..n).map(|k| odd[k] * odd[n - 1 - k]).sum::<f64>() / (2 * n + 1) as f64);
    }
    odd.split_off(1)
}

impl<'c> Real<'_, 'c> {
    /// `self * 2^exponent`, for an exponent of less than twice the type's range.
    fn scaled(self, exponent: Scalar<'c>) -> Self {
        let (code, format) = (self.code, self.format());
        if code.symbols.processor.cpu().is_some_and(|vectors| vectors.scales) {
            let operands = [self.value, code.resize(exponent, Kind::I32, Signed)];
            return Self::new(code, code.intrinsic("llvm.ldexp", &operands, self.value.kind));
        }
        let power = |n: Scalar<'c>| self.with_bits(code.times(n.plus(format.bias().into()), 1 << format.fraction_bits));
        let half = code.shift_right(exponent, exponent.like(1), Signed);
        self * power(half) * power(code.subtract(exponent, half))
    }

    /// `2^(self * log2_base + shift)`. `rest` gives the natural logarithm of what a whole power of two leaves over.
    fn exponential(self, log2_base: f64, shift: i64, rest: impl FnOnce(Self, Self) -> Self) -> Self {
        let format = self.format();
        let highest = f64::from(format.bias() + 3) / log2_base;
        // Computing such a zero, as for padding of -inf, would take a slow path in the hardware.
        let is_zero = self.is_below(-f64::from(format.bias() + format.fraction_bits + 1) / log2_base);
        let x = self.unless(self.is_above(highest), highest).unless(is_zero, 0.0);
        let (whole, exponent) = x.nearest_multiple(log2_base);
        let r = rest(x, whole);
        let near_one = r.series(1, LN_2 / 2.0, |k| 1.0 / factorial(k + 2)).fma(r, 1.0).fma(r, 1.0);
        near_one.scaled(exponent.plus(shift as u64)).unless(is_zero, 0.0)
    }

    fn shifted_exp(self, shift: i64) -> Self {
        let [high, low, _] = self.parts(EXACT_LN_2);
        self.exponential(LOG2_E, shift, |x, whole| whole.fma(-low, whole.fma(-high, x)))
    }

    pub fn exp(self) -> Self {
        self.shifted_exp(0)
    }

    pub fn exp2(self) -> Self {
        self.exponential(1.0, 0, |x, whole| (x - whole) * LN_2)
    }

    pub fn cosh(self) -> Self {
        let half = self.abs().shifted_exp(-1);
        half + self.constant(0.25) / half
    }

    pub fn sinh(self) -> Self {
        let (x, half) = (self.abs(), self.abs().shifted_exp(-1));
        let small = x.odd_series(1.0, |k| 1.0 / factorial(2 * k + 3));
        (half - self.constant(0.25) / half).unless(x.is_below(1.0), small).with_sign_of(self)
    }

    pub fn tanh(self) -> Self {
        const SMALL: f64 = 0.625;
        // From here on the result is 1.
        const LARGE: f64 = 20.0;
        let (x, coefficients) = (self.abs().unless(self.abs().is_above(LARGE), LARGE), tanh_coefficients(32));
        let large = self.constant(1.0) - self.constant(2.0) / ((x + x).exp() + 1.0);
        large.unless(x.is_below(SMALL), x.odd_series(SMALL, |k| coefficients[k])).with_sign_of(self)
    }

    /// `sum` gets `k`, `f` and a much smaller `c`, for which `self = 2^k (1 + f)` and `log(1 + f) = f + c`.
    fn logarithm(self, sum: impl FnOnce(Self, Self, Self) -> Self) -> Self {
        let (code, fraction_bits) = (self.code, self.format().fraction_bits);
        let is_subnormal = self.is_below(self.smallest_normal());
        let bits = self.unless(is_subnormal, self * self.whole_limit()).bits();
        let above_root = code.subtract(bits, self.constant(FRAC_1_SQRT_2).bits());
        let exponent = code.shift_right(above_root, bits.like(fraction_bits.into()), Signed);
        let f = self.with_bits(code.subtract(bits, code.times(exponent, 1 << fraction_bits))) - 1.0;
        let k = Self::new(code, code.resize(exponent, Kind::I32, Signed)).cast("llvm.sitofp", self.value.kind);
        let k = k.unless(is_subnormal, k - f64::from(fraction_bits));

        // With this `s`, log(1 + f) = 2 atanh(s), and 2 s = f - s f.
        let (s, half_square) = (f / (f + 2.0), f * f * 0.5);
        let tail = s.series(2, 0.172, |k| 2.0 / (2 * k + 3) as f64).fma(s * s, half_square);
        let result = sum(k, f, s.fma(tail, -half_square));
        let special = self.unless(self.is_below(0.0), f64::NAN).unless(self.equals(0.0), f64::NEG_INFINITY);
        special.unless(code.and(self.is_above(0.0), self.is_below(f64::INFINITY)), result)
    }

    pub fn log(self) -> Self {
        let [high, low, _] = self.parts(EXACT_LN_2);
        self.logarithm(|k, f, c| k.fma(high, f + k.fma(low, c)))
    }

    pub fn log2(self) -> Self {
        let [high, low, _] = self.parts(EXACT_LOG2_E);
        self.logarithm(|k, f, c| k + f.fma(high, c.fma(high, f * low)))
    }

    /// For `f32`, which `f64` computes with bits to spare.
    pub fn pow(self, exponent: Self) -> Self {
        let [x, y] = [self.abs(), exponent].map(|single| single.cast("llvm.fpext", Kind::F64));
        let power = (x.log2() * y).exp2().cast("llvm.fptrunc", Kind::F32);
        let is_whole = |number: Self| number.unary("llvm.intr.floor").equals(number);
        let of_integer = power.with_sign_of(self).unless(is_whole(exponent * 0.5), power);
        power.unless(self.is_below(0.0), f64::NAN).unless(is_whole(exponent), of_integer)
    }
}
