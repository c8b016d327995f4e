//! Periodic functions and `atan2`. Each gives NaN where it would not be exact enough.

use super::{
    real::Real,
    series::{alternating, factorial},
};
use crate::emit::code::{Order, Scalar};
use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};
use tilec_dialect::cuda_tile::Signedness::Signed;

const EXACT_HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
/// Up to here, three parts of pi leave enough bits of the angle.
const LARGEST_ANGLE: f64 = 32768.0;
/// A little over an eighth of a turn.
const REDUCED_ANGLE: f64 = 0.79;

impl<'c> Real<'_, 'c> {
    fn has_sign(self) -> Scalar<'c> {
        self.code.compare(Order::Less(Signed), self.bits(), self.bits().like(0))
    }

    fn negated_where(self, condition: Scalar<'c>) -> Self {
        self.unless(condition, -self)
    }

    /// The quarter turns in `|self|`, and the sine and cosine of the rest.
    fn reduced(self) -> (Scalar<'c>, Self, Self) {
        let x = self.abs().provided(self.abs().is_below(LARGEST_ANGLE));
        let (whole, quarters) = x.nearest_multiple(FRAC_2_PI);
        let r = self.parts(EXACT_HALF_PI).into_iter().fold(x, |rest, part| whole.fma(-part, rest));
        let sine = r.odd_series(REDUCED_ANGLE, |k| -alternating(k) / factorial(2 * k + 3));
        let cosine = r.series(2, REDUCED_ANGLE, |k| -alternating(k) / factorial(2 * k + 2)).fma(r * r, 1.0);
        (quarters, sine, cosine)
    }

    /// The sine of `|self|` plus some quarter turns.
    fn wave(self, more_quarters: u64) -> Self {
        let (quarters, sine, cosine) = self.reduced();
        let has = |bit| self.code.has_bit(quarters.plus(more_quarters), bit);
        sine.unless(has(1), cosine).negated_where(has(2))
    }

    pub fn sin(self) -> Self {
        self.wave(0).negated_where(self.has_sign())
    }

    pub fn cos(self) -> Self {
        self.wave(1)
    }

    pub fn tan(self) -> Self {
        let (quarters, sine, cosine) = self.reduced();
        let is_odd = self.code.has_bit(quarters, 1);
        (sine.unless(is_odd, -cosine) / cosine.unless(is_odd, sine)).negated_where(self.has_sign())
    }

    pub fn atan2(self, x: Self) -> Self {
        let is_steep = self.abs().is_above(x.abs());
        let (low, high) = (self.abs().unless(is_steep, x.abs()), x.abs().unless(is_steep, self.abs()));
        // Past a half, the angle is measured from the diagonal. Then the difference is exact.
        let is_diagonal = (low + low).is_above(high);
        let ratio = low.unless(is_diagonal, low - high) / high.unless(is_diagonal, low + high);
        let rest = ratio.odd_series(0.5, |k| -alternating(k) / (2 * k + 3) as f64);

        let quarters = self.constant(0.0).unless(is_diagonal, 0.5);
        let quarters = quarters.unless(is_steep, self.constant(1.0) - quarters);
        let quarters = quarters.unless(x.has_sign(), self.constant(2.0) - quarters);
        let rest = rest.negated_where(self.code.xor(is_steep, x.has_sign()));
        let [first, second, _] = self.parts(EXACT_HALF_PI);
        let angle = quarters.fma(first, quarters.fma(second, rest));
        angle.with_sign_of(self).provided((high + high).is_below(f64::INFINITY))
    }

    pub fn fmod(self, divisor: Self) -> Self {
        let (x, y) = (self.abs(), divisor.abs());
        let quotient = (x / y).unary("llvm.intr.floor");
        // The division may have rounded up to the next integer.
        let quotient = quotient.unless(quotient.fma(-y, x).is_below(0.0), quotient - 1.0);
        quotient.fma(-y, x).with_sign_of(self).provided(quotient.is_below(self.whole_limit()))
    }
}
