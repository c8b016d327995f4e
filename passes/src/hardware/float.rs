//! How each float type lays out its bits.

use tilec_dialect::cuda_tile::{Number, PaddingValue};

/// What the codes with the highest exponent mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Top {
    /// Infinity, then NaNs.
    Ieee,
    /// Numbers, but for the last code, which is NaN.
    OneNan,
    Numbers,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub is_signed: bool,
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    pub top: Top,
    /// Unused bits below the fraction.
    pub padding_bits: u32,
}

impl Format {
    pub fn of(number: Number) -> Option<Self> {
        let (is_signed, exponent_bits, fraction_bits, top) = match number {
            Number::F64 => (true, 11, 52, Top::Ieee),
            Number::F32 => (true, 8, 23, Top::Ieee),
            Number::TF32 => (true, 8, 10, Top::Ieee),
            Number::BF16 => (true, 8, 7, Top::Ieee),
            Number::F16 => (true, 5, 10, Top::Ieee),
            Number::F8E5M2 => (true, 5, 2, Top::Ieee),
            Number::F8E4M3FN => (true, 4, 3, Top::OneNan),
            Number::F8E5M3FNU => (false, 5, 3, Top::OneNan),
            Number::F8E8M0FNU => (false, 8, 0, Top::OneNan),
            Number::F4E2M1FN => (true, 2, 1, Top::Numbers),
            _ => return None,
        };
        let padding_bits = number.bits() - u32::from(is_signed) - exponent_bits - fraction_bits;
        Some(Self { is_signed, exponent_bits, fraction_bits, top, padding_bits })
    }

    pub fn bias(self) -> u32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn magnitude_bits(self) -> u32 {
        self.exponent_bits + self.fraction_bits
    }

    /// The code of a quiet NaN, without padding. A format that has none uses its largest number.
    pub fn nan(self) -> u64 {
        (1 << self.magnitude_bits()) - 1
    }

    /// The code of the largest finite number, without padding. Infinity follows it, if there is one.
    pub fn largest(self) -> u64 {
        match self.top {
            Top::Ieee => self.nan() - (1 << self.fraction_bits),
            Top::OneNan => self.nan() - 1,
            Top::Numbers => self.nan(),
        }
    }

    pub fn padding(self, value: PaddingValue) -> u64 {
        let sign = u64::from(self.is_signed) << self.magnitude_bits();
        let code = match value {
            PaddingValue::Zero => 0,
            PaddingValue::NegZero => sign,
            PaddingValue::Nan => self.nan(),
            PaddingValue::PosInf => self.largest() + 1,
            PaddingValue::NegInf => sign | (self.largest() + 1),
        };
        code << self.padding_bits
    }
}
