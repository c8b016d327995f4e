use std::ops::{Add, Mul, Neg};

/// An integer of which the low `known` bits are known. With 64 of them, it is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Residue {
    value: u64,
    known: u32,
}

impl Residue {
    pub const UNKNOWN: Self = Self { value: 0, known: 0 };
    pub const ZERO: Self = Self::exact(0);

    pub const fn exact(value: i64) -> Self {
        Self { value: value as u64, known: 64 }
    }

    fn new(value: u64, known: u32) -> Self {
        let known = known.min(64);
        Self { value: value & u64::MAX.checked_shr(64 - known).unwrap_or(0), known }
    }

    pub fn multiple_of_bits(zeros: u32) -> Self {
        Self::new(0, zeros)
    }

    pub fn value(self) -> Option<i64> {
        (self.known == 64).then_some(self.value as i64)
    }

    /// The value if no 32-bit arithmetic has wrapped. Good for estimates only.
    pub fn likely(self) -> Option<i64> {
        self.value().or((self.known >= 32).then_some((self.value as i32).into()))
    }

    /// How many low bits are known to be zero.
    pub fn zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.known)
    }

    /// What holds of both.
    pub fn either(self, other: Self) -> Self {
        Self::new(self.value, self.known.min(other.known).min((self.value ^ other.value).trailing_zeros()))
    }

    /// The better of two descriptions of one integer.
    pub fn also(self, other: Self) -> Self {
        if other.known > self.known { other } else { self }
    }

    /// As an integer of `width` bits, which is exact once all of those are known.
    pub fn wrapped(self, width: u32) -> Self {
        if self.known < width { self } else { Self::exact((self.value << (64 - width)) as i64 >> (64 - width)) }
    }

    pub fn low_bits(self, width: u32) -> Self {
        Self::new(self.value, self.known.min(width))
    }

    pub fn shifted_down(self, bits: u32, width: u32) -> Self {
        Self::new(self.value >> bits, self.known.min(width).saturating_sub(bits))
    }
}

impl Add for Residue {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.value.wrapping_add(other.value), self.known.min(other.known))
    }
}

impl Neg for Residue {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.value.wrapping_neg(), self.known)
    }
}

impl Mul for Residue {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.value.wrapping_mul(other.value), (self.known + other.zeros()).min(other.known + self.zeros()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn factors_pool_their_zeros() {
        assert_eq!((Residue::multiple_of_bits(3) * Residue::exact(12)).zeros(), 5);
        assert_eq!(Residue::UNKNOWN * Residue::ZERO, Residue::ZERO);
    }

    #[test]
    fn two_values_share_their_equal_low_bits() {
        assert_eq!(Residue::exact(3).either(Residue::exact(19)), Residue::new(3, 4));
    }
}
