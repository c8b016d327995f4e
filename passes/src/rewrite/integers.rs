use super::{Build, constant_bits};
use tilec_dialect::{
    cuda_tile::{ComparisonPredicate, IntegerOverflow, Number, RoundingMode, Signedness, ops},
    ir::prelude::*,
    tile_gpu::Shaped,
};

/// Elementwise integer arithmetic that wraps.
pub trait Integers<'c> {
    fn add(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c>;
    fn subtract(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c>;
    fn multiply(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c>;
    fn times(&self, value: Value<'c>, factor: u64) -> Value<'c>;
    /// Shifts down, without a sign, if `bits` is negative.
    fn shift_up(&self, value: Value<'c>, bits: i32) -> Value<'c>;
    /// Unsigned division that rounds up.
    fn count_steps(&self, length: Value<'c>, step: u64) -> Value<'c>;
    fn and(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c>;
    fn compare(&self, predicate: ComparisonPredicate, lhs: Value<'c>, rhs: Value<'c>, sign: Signedness) -> Value<'c>;
    fn is_zero(&self, value: Value<'c>) -> Value<'c>;
    fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c>;
    fn resize(&self, value: Value<'c>, number: Number, sign: Signedness) -> Value<'c>;
    fn bitcast(&self, value: Value<'c>, number: Number) -> Value<'c>;
    fn advance(&self, pointer: Value<'c>, elements: Value<'c>) -> Value<'c>;
    /// The type of a tile of `number` with the shape of `like`.
    fn shaped_like(&self, like: Value<'c>, number: Number) -> Type<'c>;
}

impl<'c> Integers<'c> for Cursor<'c> {
    fn add(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match constant_bits(lhs) {
            Some(0) => rhs,
            _ => self.map(&ops::AddI::build(self.location, lhs.r#type(), lhs, rhs, IntegerOverflow::None)),
        }
    }

    fn subtract(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        self.map(&ops::SubI::build(self.location, lhs.r#type(), lhs, rhs, IntegerOverflow::None))
    }

    fn multiply(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        match constant_bits(rhs) {
            Some(1) => lhs,
            _ => self.map(&ops::MulI::build(self.location, lhs.r#type(), lhs, rhs, IntegerOverflow::None)),
        }
    }

    fn times(&self, value: Value<'c>, factor: u64) -> Value<'c> {
        self.multiply(value, self.constant_like(value, factor))
    }

    fn shift_up(&self, value: Value<'c>, bits: i32) -> Value<'c> {
        if bits >= 0 {
            return self.times(value, 1 << bits);
        }
        let distance = self.constant_like(value, bits.unsigned_abs().into());
        self.map(&ops::ShRI::build(self.location, value.r#type(), value, distance, Signedness::Unsigned))
    }

    fn count_steps(&self, length: Value<'c>, step: u64) -> Value<'c> {
        let (step, up) = (self.constant_like(length, step), RoundingMode::PositiveInf);
        self.map(&ops::DivI::build(self.location, length.r#type(), length, step, Signedness::Unsigned, up))
    }

    fn and(&self, lhs: Value<'c>, rhs: Value<'c>) -> Value<'c> {
        self.map(&ops::AndI::build(self.location, lhs.r#type(), lhs, rhs))
    }

    fn compare(&self, predicate: ComparisonPredicate, lhs: Value<'c>, rhs: Value<'c>, sign: Signedness) -> Value<'c> {
        self.map(&ops::CmpI::build(self.location, self.shaped_like(lhs, Number::I1), predicate, lhs, rhs, sign))
    }

    fn is_zero(&self, value: Value<'c>) -> Value<'c> {
        self.compare(ComparisonPredicate::Equal, value, self.constant_like(value, 0), Signedness::Unsigned)
    }

    fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        self.map(&ops::Select::build(self.location, yes.r#type(), condition, yes, no))
    }

    fn resize(&self, value: Value<'c>, number: Number, sign: Signedness) -> Value<'c> {
        let result = self.shaped_like(value, number);
        match Shaped::of(value).element().bits().cmp(&number.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.map(&ops::ExtI::build(self.location, result, value, sign)),
            _ => self.map(&ops::TruncI::build(self.location, result, value, IntegerOverflow::None)),
        }
    }

    fn bitcast(&self, value: Value<'c>, number: Number) -> Value<'c> {
        self.map(&ops::Bitcast::build(self.location, self.shaped_like(value, number), value))
    }

    fn advance(&self, pointer: Value<'c>, elements: Value<'c>) -> Value<'c> {
        self.map(&ops::Offset::build(self.location, pointer.r#type(), pointer, elements))
    }

    fn shaped_like(&self, like: Value<'c>, number: Number) -> Type<'c> {
        self.tile_type(Shaped::of(like).shape, number.to_type(self.context))
    }
}
