//! An `f32` or `f64` with operators, so that formulas read as formulas.

use crate::{
    emit::{
        code::{Code, Kind, Scalar},
        scalar::float::predicate,
    },
    hardware::float::Format,
};
use std::ops::{Add, Div, Mul, Neg, Sub};
use tilec_dialect::cuda_tile::{
    ComparisonOrdering::Ordered,
    ComparisonPredicate::{self, Equal, LessThan},
    Number,
};

#[derive(Clone, Copy)]
pub struct Real<'a, 'c> {
    pub code: &'a Code<'a, 'c>,
    pub value: Scalar<'c>,
}

/// A `Real`, or a constant that takes the type of one.
pub trait Operand<'a, 'c>: Copy {
    fn like(self, other: Real<'a, 'c>) -> Scalar<'c>;
}

impl<'a, 'c> Operand<'a, 'c> for Real<'a, 'c> {
    fn like(self, _: Self) -> Scalar<'c> {
        self.value
    }
}

impl<'a, 'c> Operand<'a, 'c> for f64 {
    fn like(self, other: Real<'a, 'c>) -> Scalar<'c> {
        other.value.like(if other.is_single() { (self as f32).to_bits().into() } else { self.to_bits() })
    }
}

impl<'a, 'c> Real<'a, 'c> {
    pub fn new(code: &'a Code<'a, 'c>, value: Scalar<'c>) -> Self {
        Self { code, value }
    }

    fn with(self, value: Scalar<'c>) -> Self {
        Self { value, ..self }
    }

    pub fn constant(self, number: f64) -> Self {
        self.with(number.like(self))
    }

    pub fn is_single(self) -> bool {
        self.value.kind == Kind::F32
    }

    pub fn format(self) -> Format {
        Format::of(if self.is_single() { Number::F32 } else { Number::F64 }).expect("it is a float")
    }

    /// From here up, every number is an integer.
    pub fn whole_limit(self) -> f64 {
        2f64.powi(self.format().fraction_bits as i32)
    }

    pub fn smallest_normal(self) -> f64 {
        if self.is_single() { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
    }

    /// A constant that is the sum of `terms`, as a sum of three numbers of this type.
    pub fn parts(self, terms: [f64; 3]) -> [f64; 3] {
        let single = |number: f64| f64::from(number as f32);
        let high = single(terms[0]);
        let middle = single(terms[0] - high);
        if self.is_single() { [high, middle, terms[0] - high - middle + terms[1]] } else { terms }
    }

    pub fn bits(self) -> Scalar<'c> {
        self.code.bits(self.value)
    }

    pub fn with_bits(self, bits: Scalar<'c>) -> Self {
        self.with(self.code.bitcast(bits, self.value.kind))
    }

    pub fn cast(self, name: &'static str, kind: Kind) -> Self {
        self.with(self.code.pure(name, "", &[self.value], kind))
    }

    pub fn unary(self, name: &'static str) -> Self {
        self.cast(name, self.value.kind)
    }

    pub fn abs(self) -> Self {
        self.unary("llvm.intr.fabs")
    }

    fn binary(self, name: &'static str, other: impl Operand<'a, 'c>) -> Self {
        self.with(self.code.binary(name, self.value, other.like(self)))
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        self.binary("llvm.intr.copysign", other)
    }

    /// `self * factor + term`, rounded once.
    pub fn fma(self, factor: impl Operand<'a, 'c>, term: impl Operand<'a, 'c>) -> Self {
        let operands = [self.value, factor.like(self), term.like(self)];
        self.with(self.code.pure("llvm.intr.fma", "", &operands, self.value.kind))
    }

    pub fn compare(self, order: ComparisonPredicate, other: impl Operand<'a, 'c>) -> Scalar<'c> {
        self.code.pure("llvm.fcmp", &predicate(order, Ordered), &[self.value, other.like(self)], Kind::I1)
    }

    pub fn is_below(self, other: impl Operand<'a, 'c>) -> Scalar<'c> {
        self.compare(LessThan, other)
    }

    pub fn is_above(self, other: impl Operand<'a, 'c>) -> Scalar<'c> {
        self.with(other.like(self)).is_below(self)
    }

    pub fn equals(self, other: impl Operand<'a, 'c>) -> Scalar<'c> {
        self.compare(Equal, other)
    }

    pub fn is_number(self) -> Scalar<'c> {
        self.equals(self)
    }

    /// This number, but `other` where `condition` holds.
    pub fn unless(self, condition: Scalar<'c>, other: impl Operand<'a, 'c>) -> Self {
        self.with(self.code.select(condition, other.like(self), self.value))
    }

    /// This number, but NaN where `condition` fails.
    pub fn provided(self, condition: Scalar<'c>) -> Self {
        self.constant(f64::NAN).unless(condition, self)
    }

    /// The integer nearest to `self * factor`, as a float and as an integer of the same width. It must be small.
    pub fn nearest_multiple(self, factor: f64) -> (Self, Scalar<'c>) {
        // The sum has no room for a fraction, and its low bits are the integer.
        let shifter = self.constant(1.5 * self.whole_limit());
        let shifted = self.fma(factor, shifter);
        (shifted - shifter, self.code.subtract(shifted.bits(), shifter.bits()))
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $name:literal) => {
        impl<'a, 'c, Other: Operand<'a, 'c>> $trait<Other> for Real<'a, 'c> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.binary($name, other)
            }
        }
    };
}

operator!(Add, add, "llvm.fadd");
operator!(Sub, sub, "llvm.fsub");
operator!(Mul, mul, "llvm.fmul");
operator!(Div, div, "llvm.fdiv");

impl Neg for Real<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary("llvm.fneg")
    }
}
