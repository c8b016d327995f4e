//! Matrix products, on element types that the processor takes.

use super::{Converter, dots::as_dot_products, shape::transposed};
use crate::{
    hardware::{
        mma::{Product, WARPGROUP_ROW_BITS},
        target::Feature,
    },
    rewrite::{Build, Integers},
};
use tilec_dialect::{
    cuda_tile::{
        Number,
        RoundingMode::NearestEven,
        Signedness::{Signed, Unsigned},
        ops,
    },
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Shaped, ops::Mma},
};

fn number(tile: Value) -> Number {
    Shaped::of(tile).element().number()
}

fn cast<'c>(at: &Cursor<'c>, value: Value<'c>, to: Number) -> Value<'c> {
    if number(value) == to {
        return value;
    }
    at.map(&ops::FToF::build(at.location, at.shaped_like(value, to), value, NearestEven))
}

impl<'c> Converter<'c> {
    fn product(&self, at: &Cursor<'c>, [lhs, rhs]: [Value<'c>; 2], acc: Value<'c>, unsigned: [bool; 2]) -> Value<'c> {
        let build = |lhs, rhs, acc: Value<'c>, [left, right]: [bool; 2]| {
            at.value(Mma::build(at.location, acc.r#type(), lhs, rhs, acc, &[], left, right))
        };
        let Some(target) = self.processor.gpu() else {
            // A CPU multiplies and adds in one type.
            let wide = if number(acc) == Number::F16 { Number::F32 } else { number(acc) };
            let widen = |factor, is_unsigned| match wide.is_float() {
                true => cast(at, factor, wide),
                false => at.resize(factor, wide, if is_unsigned { Unsigned } else { Signed }),
            };
            let (lhs, rhs, start) = (widen(lhs, unsigned[0]), widen(rhs, unsigned[1]), cast(at, acc, wide));
            let sum = as_dot_products(at, [lhs, rhs], start).unwrap_or_else(|| build(lhs, rhs, start, [false; 2]));
            return cast(at, sum, number(acc));
        };
        let shape = Product::new(Shaped::of(lhs), Shaped::of(acc), target);
        let turned = Product { rows: shape.columns, columns: shape.rows, ..shape };
        // A warpgroup takes many rows and few columns, but not the reverse.
        if shape.rows < WARPGROUP_ROW_BITS && turned.suits_warpgroups() {
            let [lhs, rhs, acc] = [lhs, rhs, acc].map(|matrix| transposed(at, matrix));
            return transposed(at, build(rhs, lhs, acc, [unsigned[1], unsigned[0]]));
        }
        build(lhs, rhs, acc, unsigned)
    }

    /// Factors that the tensor cores do not take are widened, which is exact.
    fn float_product(&self, at: &Cursor<'c>, factors: [Value<'c>; 2], acc: Value<'c>) -> Value<'c> {
        let target = self.processor;
        let taken = match number(factors[0]) {
            Number::F8E4M3FN | Number::F8E5M2 if !target.has(Feature::Fp8) || number(acc) == Number::F16 => Number::F16,
            Number::BF16 | Number::TF32 if !target.has(Feature::AmpereMath) => Number::F32,
            other => other,
        };
        self.product(at, factors.map(|factor| cast(at, factor, taken)), acc, [false; 2])
    }

    pub fn float_mma(&self, at: &Cursor<'c>, op: ops::MmaF<'c>) -> Value<'c> {
        let (factors, acc) = ([op.lhs(), op.rhs()], op.acc());
        let is_fp8_in_f32 = number(op.lhs()).bits() == 8 && number(acc) == Number::F32;
        // Hopper keeps only about 14 bits of a sum of fp8 products, so a long sum is made outside.
        if is_fp8_in_f32 && self.processor.has(Feature::WarpgroupMma) && !op.fast_acc() {
            let part = self.float_product(at, factors, at.constant_like(acc, 0));
            return at.map(&ops::AddF::build(at.location, acc.r#type(), acc, part, NearestEven, false));
        }
        self.float_product(at, factors, acc)
    }

    pub fn integer_mma(&self, at: &Cursor<'c>, op: ops::MmaI<'c>) -> Value<'c> {
        let unsigned = [op.signedness_lhs(), op.signedness_rhs()].map(|sign| sign == Unsigned);
        self.product(at, [op.lhs(), op.rhs()], op.acc(), unsigned)
    }

    pub fn scaled_mma(&self, at: &Cursor<'c>, op: ops::MmaFScaled<'c>) -> Value<'c> {
        let (acc, scales) = (op.acc(), [op.lhs_scale(), op.rhs_scale()]);
        let rank = Shaped::of(acc).shape.len();
        let factors = [(op.lhs(), rank - 1), (op.rhs(), rank - 2)];
        let [depth, runs] = [op.lhs(), op.lhs_scale()].map(|matrix| Shaped::of(matrix).shape[rank - 1]);
        let is_native = match (number(op.lhs()), number(op.lhs_scale()), depth / runs) {
            (Number::F4E2M1FN, Number::F8E8M0FNU, 32) | (Number::F4E2M1FN, Number::F8E4M3FN, 16) => depth >= 64,
            (factor, ..) => factor.bits() == 8,
        };
        if is_native && self.processor.has(Feature::ScaledMma) {
            let [lhs, rhs] = factors.map(|(factor, axis)| match number(factor) {
                Number::F4E2M1FN => self.nibbles.join(at, factor, axis),
                _ => factor,
            });
            return at.value(Mma::build(at.location, acc.r#type(), lhs, rhs, acc, &scales, false, false));
        }
        self.float_product(at, [0, 1].map(|side| scaled(at, factors[side].0, scales[side], factors[side].1)), acc)
    }
}

/// A factor times its scale has at most 8 significant bits, so tf32 holds it exactly.
fn scaled<'c>(at: &Cursor<'c>, factor: Value<'c>, scale: Value<'c>, depth_axis: usize) -> Value<'c> {
    let whole = Shaped::of(factor);
    let run_bits = whole.index_bits() - Shaped::of(scale).index_bits();
    let within_run: u32 = set_bits(whole.axis_mask(depth_axis)).take(run_bits).sum();
    let scale_of_element = LinearMap::gathering(!within_run, whole.index_bits());
    let scales = at.reindex(cast(at, scale, Number::F32), &scale_of_element, 0, whole.shape);
    let factor = cast(at, factor, Number::F32);
    let scaled = at.map(&ops::MulF::build(at.location, factor.r#type(), factor, scales, NearestEven, false));
    at.bitcast(scaled, Number::TF32)
}
