//! PTX's types, and floating-point arithmetic in every rounding mode.

mod arithmetic;
mod format;

pub use arithmetic::Mode;
pub use format::{Format, Rounding};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Predicate,
    /// `.b32` too.
    Unsigned,
    Signed,
    Float(Format),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub kind: Kind,
    /// Of one element.
    pub bits: u32,
    /// 2 for a packed pair such as `.f16x2`, else 1.
    pub count: u32,
}

impl Type {
    pub const PREDICATE: Self = Self { kind: Kind::Predicate, bits: 1, count: 1 };
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);

    pub const fn unsigned(bits: u32) -> Self {
        Self { kind: Kind::Unsigned, bits, count: 1 }
    }

    pub fn named(name: &str) -> Option<Self> {
        let (name, count) = name.strip_suffix("x2").map_or((name, 1), |name| (name, 2));
        let (kind, bits) = match name {
            "pred" => (Kind::Predicate, 1),
            "e2m1" => (Kind::Float(Format::E2M1), 4),
            "e2m3" => (Kind::Float(Format::E2M3), 8),
            "e3m2" => (Kind::Float(Format::E3M2), 8),
            "ue8m0" => (Kind::Float(Format::UE8M0), 8),
            "e4m3" => (Kind::Float(Format::E4M3), 8),
            "e5m2" => (Kind::Float(Format::E5M2), 8),
            "f16" => (Kind::Float(Format::F16), 16),
            "bf16" => (Kind::Float(Format::BF16), 16),
            "tf32" => (Kind::Float(Format::TF32), 32),
            "f32" => (Kind::Float(Format::F32), 32),
            "f64" => (Kind::Float(Format::F64), 64),
            "b8" | "b16" | "b32" | "b64" | "u8" | "u16" | "u32" | "u64" => (Kind::Unsigned, name[1..].parse().ok()?),
            "s8" | "s16" | "s32" | "s64" => (Kind::Signed, name[1..].parse().ok()?),
            _ => return None,
        };
        (count == 1 || matches!(kind, Kind::Float(_)) && bits <= 32).then_some(Self { kind, bits, count })
    }

    pub fn format(self) -> Option<Format> {
        if let Kind::Float(format) = self.kind { Some(format) } else { None }
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn bytes(self) -> usize {
        (self.bits * self.count).div_ceil(8) as usize
    }

    /// Ones for one element.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The sign bit of a signed integer, else 0.
    pub fn sign(self) -> u64 {
        u64::from(self.is_signed()) << (self.bits - 1)
    }

    /// Widens one element to 64 bits, by its sign or by zeros.
    pub fn extend(self, bits: u64) -> u64 {
        ((bits & self.mask()) ^ self.sign()).wrapping_sub(self.sign())
    }

    pub fn integer(self, bits: u64) -> i128 {
        i128::from((bits & self.mask()) ^ self.sign()) - i128::from(self.sign())
    }

    /// The nearest integer of this type.
    pub fn clamp(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign()), i128::from(self.mask() - self.sign())) as u64
    }

    /// Applies `operation` to the only element, or to each of a pair.
    #[inline(always)]
    pub fn map<const N: usize>(self, operands: [u64; N], operation: impl Fn([u64; N]) -> u64) -> u64 {
        let element = |shift: u32| operation(operands.map(|bits| bits >> shift & self.mask())) << shift;
        if self.count == 1 { element(0) } else { element(0) | element(self.bits) }
    }
}

pub fn from_little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}
