use std::hash::{Hash, Hasher};
use tilec_dialect::{cuda_tile::Number, ir::prelude::*, tile_gpu::Element};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    Int(u32),
    F16,
    BF16,
    F32,
    F64,
    /// In this address space.
    Pointer(u32),
}

/// An LLVM type: a unit, a vector of units, or a struct of either.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub unit: Unit,
    lanes: u8,
    members: u16,
    /// Whether it is the struct of a unit and an `i1`.
    is_flagged: bool,
}

impl Kind {
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F16: Self = Self::one(Unit::F16);
    pub const BF16: Self = Self::one(Unit::BF16);
    pub const F32: Self = Self::one(Unit::F32);
    pub const F64: Self = Self::one(Unit::F64);
    pub const GENERIC: Self = Self::one(Unit::Pointer(0));
    pub const GLOBAL: Self = Self::one(Unit::Pointer(1));
    pub const SHARED: Self = Self::one(Unit::Pointer(3));

    const fn one(unit: Unit) -> Self {
        Self { unit, lanes: 1, members: 1, is_flagged: false }
    }

    pub const fn int(bits: u32) -> Self {
        Self::one(Unit::Int(bits))
    }

    /// Floats that LLVM cannot compute with are held as their bits.
    pub fn of(element: Element) -> Self {
        match element {
            Element::Pointer(_) => Self::GLOBAL,
            Element::Number(Number::F16) => Self::F16,
            Element::Number(Number::BF16) => Self::BF16,
            Element::Number(Number::F32) => Self::F32,
            Element::Number(Number::F64) => Self::F64,
            Element::Number(number) => Self::int(number.bits()),
        }
    }

    pub fn vector(self, length: usize) -> Self {
        Self { lanes: length as u8, ..self }
    }

    pub fn repeated(self, length: usize) -> Self {
        Self { members: length as u16, ..self }
    }

    pub fn flagged(self) -> Self {
        Self { is_flagged: true, ..self }
    }

    /// Of one unit.
    pub fn bits(self) -> u32 {
        match self.unit {
            Unit::Int(bits) => bits,
            Unit::F16 | Unit::BF16 => 16,
            Unit::F32 | Unit::Pointer(3) => 32,
            Unit::F64 | Unit::Pointer(_) => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_single(self) -> bool {
        self == Self::one(self.unit)
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.unit, Unit::Pointer(_))
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> 64u32.saturating_sub(self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    pub fn signed(self, bits: u64) -> i64 {
        ((bits ^ self.sign_bit()).wrapping_sub(self.sign_bit())) as i64
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.unit {
            _ if self.is_flagged => write!(out, "!llvm.struct<({}, i1)>", Self::one(self.unit)),
            _ if self.members > 1 => {
                write!(out, "!llvm.struct<({})>", vec![self.repeated(1).to_string(); self.members.into()].join(", "))
            }
            _ if self.lanes > 1 => write!(out, "vector<{}x{}>", self.lanes, self.vector(1)),
            Unit::Int(bits) => write!(out, "i{bits}"),
            Unit::Pointer(0) => out.write_str("!llvm.ptr"),
            Unit::Pointer(space) => write!(out, "!llvm.ptr<{space}>"),
            Unit::BF16 => out.write_str("bf16"),
            _ => write!(out, "f{}", self.bits()),
        }
    }
}

/// One element, as an SSA value plus a constant.
///
/// A thread's elements of an index tile differ by constants. Keeping those apart lets the elements
/// share their arithmetic, and puts the constants into the address fields of loads and stores.
#[derive(Clone, Copy)]
pub struct Scalar<'c> {
    pub kind: Kind,
    pub(super) base: Option<Value<'c>>,
    /// In bytes for a pointer. A float has either a base or its bits here.
    pub(super) offset: u64,
    /// The bits that the base can have.
    pub(super) possible: u64,
    /// Above one, the base is a vector with an element for each lane.
    width: u8,
}

impl<'c> Scalar<'c> {
    pub const TRUE: Self = Self { kind: Kind::I1, base: None, offset: 1, possible: 0, width: 1 };
    pub const FALSE: Self = Self { offset: 0, ..Self::TRUE };

    pub fn new(value: Value<'c>, kind: Kind) -> Self {
        Self { kind, base: Some(value), offset: 0, possible: kind.mask(), width: 1 }
    }

    pub fn constant(kind: Kind, bits: u64) -> Self {
        Self { kind, base: None, offset: bits & kind.mask(), possible: 0, width: 1 }
    }

    pub fn int(value: u32) -> Self {
        Self::constant(Kind::I32, value.into())
    }

    pub fn float(value: f32) -> Self {
        Self::constant(Kind::F32, value.to_bits().into())
    }

    /// A constant of this one's kind.
    pub fn like(self, bits: u64) -> Self {
        Self::constant(self.kind, bits)
    }

    /// A whole vector, as an element that differs from lane to lane.
    pub fn varying(self) -> Self {
        Self { kind: self.kind.vector(1), width: self.width * self.kind.lanes, ..self }
    }

    /// A value of the same kind and width.
    pub(super) fn rebased(self, base: Value<'c>) -> Self {
        Self { width: self.width, ..Self::new(base, self.kind) }
    }

    pub fn width(self) -> usize {
        self.width.into()
    }

    pub fn known(self) -> Option<u64> {
        self.base.is_none().then_some(self.offset)
    }

    pub fn plus(self, offset: u64) -> Self {
        Self { offset: self.offset.wrapping_add(offset) & self.kind.mask(), ..self }
    }

    /// The base alone, and the constant.
    pub fn parts(self) -> (Self, u64) {
        (Self { offset: 0, ..self }, self.offset)
    }

    /// The bits that the whole value can have.
    pub fn possible_bits(self) -> u64 {
        possible_sum(self.possible, self.offset) & self.kind.mask()
    }

    /// The same value, which is known to have no bits but `possible`.
    pub fn within(self, possible: u64) -> Self {
        match self.offset {
            0 if self.possible & possible == 0 && !self.kind.is_pointer() => self.like(0),
            0 => Self { possible: self.possible & possible, ..self },
            _ => self,
        }
    }

    pub fn is_non_negative(self) -> bool {
        self.possible_bits() & self.kind.sign_bit() == 0
    }

    fn key(self) -> (Kind, Option<Id>, u64) {
        (self.kind, self.base.map(|base| base.id()), self.offset)
    }
}

/// The bits that a sum can have, from those of its terms.
pub(super) fn possible_sum(lhs: u64, rhs: u64) -> u64 {
    if lhs & rhs == 0 {
        return lhs | rhs;
    }
    let reachable = lhs.checked_add(rhs).map_or(u64::MAX, |most| u64::MAX >> most.leading_zeros());
    lhs | rhs | (reachable & u64::MAX << (lhs & rhs).trailing_zeros())
}

impl PartialEq for Scalar<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Scalar<'_> {}

impl Hash for Scalar<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
