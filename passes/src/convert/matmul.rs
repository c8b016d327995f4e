//! Matrix products, on element types that the tensor cores take.

use crate::rewrite::{Build, Integers};
use tilec_dialect::{
    cuda_tile::{Number, RoundingMode::NearestEven, Signedness::Unsigned, ops},
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Shaped, ops::Mma},
};

fn cast<'c>(at: &Cursor<'c>, value: Value<'c>, number: Number) -> Value<'c> {
    at.map(&ops::FToF::build(at.location, at.shaped_like(value, number), value, NearestEven))
}

fn product<'c>(at: &Cursor<'c>, [lhs, rhs]: [Value<'c>; 2], acc: Value<'c>) -> Value<'c> {
    at.value(Mma::build(at.location, acc.r#type(), lhs, rhs, acc, false, false))
}

pub fn float<'c>(at: &Cursor<'c>, op: ops::MmaF<'c>) -> Value<'c> {
    // Every fp8 value is an f16 value.
    let widen = |factor| if Shaped::of(factor).element().bits() == 8 { cast(at, factor, Number::F16) } else { factor };
    product(at, [op.lhs(), op.rhs()].map(widen), op.acc())
}

pub fn integer<'c>(at: &Cursor<'c>, op: ops::MmaI<'c>) -> Value<'c> {
    let (lhs_unsigned, rhs_unsigned) = (op.signedness_lhs() == Unsigned, op.signedness_rhs() == Unsigned);
    at.value(Mma::build(at.location, op.acc().r#type(), op.lhs(), op.rhs(), op.acc(), lhs_unsigned, rhs_unsigned))
}

/// A factor times its scale has at most 8 significant bits, so tf32 holds it exactly.
pub fn scaled<'c>(at: &Cursor<'c>, op: ops::MmaFScaled<'c>) -> Value<'c> {
    let rank = Shaped::of(op.acc()).shape.len();
    let apply = |(factor, scale, depth_axis): (Value<'c>, Value<'c>, usize)| {
        let whole = Shaped::of(factor);
        let run_bits = whole.index_bits() - Shaped::of(scale).index_bits();
        let within_run: u32 = set_bits(whole.axis_mask(depth_axis)).take(run_bits).sum();
        let scale_of_element = LinearMap::gathering(!within_run, whole.index_bits());
        let scales = at.reindex(cast(at, scale, Number::F32), &scale_of_element, 0, whole.shape);
        let factor = cast(at, factor, Number::F32);
        let scaled = at.map(&ops::MulF::build(at.location, factor.r#type(), factor, scales, NearestEven, false));
        at.bitcast(scaled, Number::TF32)
    };
    product(at, [(op.lhs(), op.lhs_scale(), rank - 1), (op.rhs(), op.rhs_scale(), rank - 2)].map(apply), op.acc())
}
