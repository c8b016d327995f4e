//! Correctly rounded arithmetic.
//!
//! Formats of up to 32 bits compute in `f64`. Products are exact there, quotients and roots never land on a rounding
//! boundary by accident, and sums are rounded to odd, so rounding a second time gives what rounding once would.

use super::{Format, Rounding};
use rustc_apfloat::{Float, Round, StatusAnd, ieee::Double};

/// How an instruction reads its operands and writes its result.
#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub format: Format,
    pub rounding: Rounding,
    pub flush: bool,
    /// To [0, 1].
    pub saturate: bool,
    pub relu: bool,
}

impl Mode {
    pub const fn nearest(format: Format) -> Self {
        Self { format, rounding: Rounding::Nearest, flush: false, saturate: false, relu: false }
    }

    #[inline(always)]
    pub fn read(self, bits: u64) -> f64 {
        self.format.decode(if self.flush { self.format.flush(bits) } else { bits })
    }

    #[inline(always)]
    pub fn write(self, mut value: f64) -> u64 {
        if self.saturate {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        if self.relu && value <= 0.0 {
            value = 0.0;
        }
        let bits = self.format.encode(value, self.rounding);
        if self.flush { self.format.flush(bits) } else { bits }
    }

    pub fn add(self, a: f64, b: f64) -> f64 {
        if self.format == Format::F64 {
            return self.directed([a, b], |[a, b], round| a.add_r(b, round)).unwrap_or(a + b);
        }
        let sum = if self.rounding == Rounding::Down { -(-a - b) } else { a + b };
        let b_part = sum - a;
        let error = (a - (sum - b_part)) + (b - b_part);
        match sum.to_bits() & 1 {
            0 if error > 0.0 => sum.next_up(),
            0 if error < 0.0 => sum.next_down(),
            _ => sum,
        }
    }

    pub fn multiply(self, a: f64, b: f64) -> f64 {
        self.directed([a, b], |[a, b], round| a.mul_r(b, round)).unwrap_or(a * b)
    }

    pub fn divide(self, a: f64, b: f64) -> f64 {
        self.directed([a, b], |[a, b], round| a.div_r(b, round)).unwrap_or(a / b)
    }

    pub fn multiply_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.format != Format::F64 {
            return self.add(a * b, c);
        }
        self.directed([a, b, c], |[a, b, c], round| a.mul_add_r(b, c, round)).unwrap_or_else(|| a.mul_add(b, c))
    }

    pub fn square_root(self, a: f64) -> f64 {
        let root = a.sqrt();
        if self.format != Format::F64 {
            return root;
        }
        // Scaled so that the residual does not underflow.
        let scale = if a < 1.0 { 2f64.powi(200) } else { 1.0 };
        let excess = (root * scale).mul_add(root * scale, -a * scale * scale);
        match self.rounding {
            Rounding::Zero | Rounding::Down if excess > 0.0 => root.next_down(),
            Rounding::Up if excess < 0.0 => root.next_up(),
            _ => root,
        }
    }

    /// Computes in software if this is `f64` with a rounding that the host does not do.
    #[inline(always)]
    fn directed<const N: usize>(
        self,
        operands: [f64; N],
        operation: impl Fn([Double; N], Round) -> StatusAnd<Double>,
    ) -> Option<f64> {
        let round = match (self.format, self.rounding) {
            (Format::F64, Rounding::Zero) => Round::TowardZero,
            (Format::F64, Rounding::Down) => Round::TowardNegative,
            (Format::F64, Rounding::Up) => Round::TowardPositive,
            _ => return None,
        };
        let result = operation(operands.map(|value| Double::from_bits(value.to_bits().into())), round);
        Some(f64::from_bits(result.value.to_bits() as u64))
    }
}
