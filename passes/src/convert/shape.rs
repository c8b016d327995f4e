//! Ops that move elements, as maps between index bits.

use crate::rewrite::{Build, Integers, constant_bits};
use tilec_dialect::{
    cuda_tile::{ComparisonPredicate, Number, Signedness::Unsigned, ops},
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{self, Shaped},
};

pub fn constant<'c>(at: &Cursor<'c>, op: ops::Constant<'c>) -> Value<'c> {
    match op.value().splat() {
        Some(bits) => at.constant_like(op.result(), bits),
        None => {
            let values: Vec<_> = op.value().elements().into_iter().map(|bits| bits as i64).collect();
            at.value(tile_gpu::ops::Table::build(at.location, op.result().r#type(), &values))
        }
    }
}

pub fn reshape<'c>(at: &Cursor<'c>, source: Value<'c>, shape: &[i64]) -> Value<'c> {
    at.reindex(source, &LinearMap::identity(Shaped::of(source).index_bits()), 0, shape)
}

/// The map that keeps each coordinate modulo the source's extent.
fn wrapped(source: Shaped, shape: &[i64]) -> LinearMap {
    let axis_bits =
        |axis: usize| set_bits(source.axis_mask(axis)).chain(std::iter::repeat(0)).take(shape[axis].ilog2() as usize);
    LinearMap::new((0..shape.len()).rev().flat_map(axis_bits))
}

/// Repeats `source` along each axis that is longer in `shape`.
pub fn broadcast<'c>(at: &Cursor<'c>, source: Value<'c>, shape: &[i64]) -> Value<'c> {
    at.reindex(source, &wrapped(Shaped::of(source), shape), 0, shape)
}

/// Lays the 1-D `line` along one axis of `shape`, and repeats it along the others.
pub fn along<'c>(at: &Cursor<'c>, line: Value<'c>, axis: usize, shape: &[i64]) -> Value<'c> {
    let whole = Shaped::of(line).with_shape(shape);
    at.reindex(line, &LinearMap::gathering(whole.axis_mask(axis), whole.index_bits()), 0, shape)
}

/// Swaps the last two axes.
pub fn transposed<'c>(at: &Cursor<'c>, matrix: Value<'c>) -> Value<'c> {
    let rank = Shaped::of(matrix).shape.len() as i32;
    permute(at, matrix, &(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Vec<_>>())
}

pub fn permute<'c>(at: &Cursor<'c>, tile: Value<'c>, axes: &[i32]) -> Value<'c> {
    let source = Shaped::of(tile);
    let bits = LinearMap::new(axes.iter().rev().flat_map(|&axis| set_bits(source.axis_mask(axis as usize))));
    at.reindex(tile, &bits, 0, &axes.iter().map(|&axis| source.shape[axis as usize]).collect::<Vec<_>>())
}

/// The index of a slice's first element: the part that is known, and the part that is not.
fn slice_start<'c>(at: &Cursor<'c>, whole: Shaped, slice: &[i64], indices: &[Value<'c>]) -> (u32, Option<Value<'c>>) {
    let (mut start, mut shift) = (0, None);
    for (axis, &index) in indices.iter().enumerate() {
        let Some(step) = set_bits(whole.axis_mask(axis)).nth(slice[axis].ilog2() as usize) else { continue };
        // An index past the end is undefined; wrapping it keeps every access inside the tile.
        let last = (whole.shape[axis] / slice[axis] - 1) as u64;
        match constant_bits(index) {
            Some(known) => start |= (known & last) as u32 * step,
            None => {
                let part = at.times(at.and(index, at.constant_like(index, last)), step.into());
                shift = Some(shift.map_or(part, |sum| at.add(sum, part)));
            }
        }
    }
    (start, shift)
}

pub fn extract<'c>(at: &Cursor<'c>, op: ops::Extract<'c>) -> Value<'c> {
    let (whole, slice) = (Shaped::of(op.source()), Shaped::of(op.result()).shape);
    let bits = wrapped(whole, slice);
    match slice_start(at, whole, slice, &op.indices()) {
        (start, None) => at.reindex(op.source(), &bits, start, slice),
        (start, shift) => {
            let (result, bits) = (op.result().r#type(), bits.to_attribute());
            at.value(tile_gpu::ops::Rearrange::build(at.location, result, op.source(), shift, &bits, start.into()))
        }
    }
}

/// Takes from `inside`, repeated, where an index has `start` in the bits that pick a slice.
fn overlay<'c>(at: &Cursor<'c>, inside: Value<'c>, outside: Value<'c>, start: Value<'c>) -> Value<'c> {
    let whole = Shaped::of(outside);
    let slice_bits = wrapped(Shaped::of(inside), whole.shape).ignored();
    let index = at.iota(Number::I32, whole.shape);
    let slice = at.and(index, at.constant_like(index, slice_bits.into()));
    let is_inside = at.compare(ComparisonPredicate::Equal, slice, at.splat(start, whole.shape), Unsigned);
    at.select(is_inside, broadcast(at, inside, whole.shape), outside)
}

pub fn insert<'c>(at: &Cursor<'c>, op: ops::Insert<'c>) -> Value<'c> {
    let (start, shift) = slice_start(at, Shaped::of(op.result()), Shaped::of(op.source()).shape, &op.indices());
    let start = at.scalar(Number::I32, start.into());
    overlay(at, op.source(), op.destination(), shift.map_or(start, |shift| at.add(start, shift)))
}

/// Extents are powers of two, so the two halves have the same shape.
pub fn cat<'c>(at: &Cursor<'c>, op: ops::Cat<'c>) -> Value<'c> {
    overlay(at, op.lhs(), broadcast(at, op.rhs(), Shaped::of(op.result()).shape), at.scalar(Number::I32, 0))
}

fn integer_of_width(bits: u32) -> Number {
    [Number::I8, Number::I16, Number::I32].into_iter().find(|number| number.bits() == bits).unwrap_or(Number::I64)
}

pub fn pack<'c>(at: &Cursor<'c>, op: ops::Pack<'c>) -> Value<'c> {
    let (source, result) = (Shaped::of(op.source()), Shaped::of(op.result()));
    let (word, bytes) = (integer_of_width(source.element().bits()), source.element().bytes());
    let element_of_byte = LinearMap::gathering(!(bytes - 1), result.index_bits());
    let words = at.reindex(at.bitcast(op.source(), word), &element_of_byte, 0, result.shape);
    at.resize(field(at, words, bytes, 8), Number::I8, Unsigned)
}

pub fn unpack<'c>(at: &Cursor<'c>, op: ops::Unpack<'c>) -> Value<'c> {
    let result = Shaped::of(op.result());
    let (word, bytes) = (integer_of_width(result.element().bits()), result.element().bytes());
    let first_byte = LinearMap::new((0..result.index_bits()).map(|bit| bytes << bit));
    let placed = (0..bytes).map(|byte| {
        let widened = at.resize(at.reindex(op.source(), &first_byte, byte, result.shape), word, Unsigned);
        at.times(widened, 1 << (8 * byte))
    });
    let words = placed.reduce(|sum, part| at.add(sum, part)).expect("an element has a byte");
    at.bitcast(words, result.element().number())
}

/// Eight to a byte, the first lowest.
pub fn pack_bits<'c>(at: &Cursor<'c>, op: ops::Pack<'c>) -> Value<'c> {
    let (result, widened) = (Shaped::of(op.result()), at.resize(op.source(), Number::I8, Unsigned));
    let first_bit = LinearMap::new((0..result.index_bits()).map(|bit| 8 << bit));
    let placed = (0..8).map(|bit| at.times(at.reindex(widened, &first_bit, bit, result.shape), 1 << bit));
    placed.reduce(|sum, part| at.add(sum, part)).expect("a byte has bits")
}

pub fn unpack_bits<'c>(at: &Cursor<'c>, op: ops::Unpack<'c>) -> Value<'c> {
    let result = Shaped::of(op.result());
    at.resize(
        field(at, at.reindex(op.source(), &LinearMap::gathering(!7, result.index_bits()), 0, result.shape), 8, 1),
        Number::I1,
        Unsigned,
    )
}

/// Each word is repeated `count` times. This shifts each repeat down by `bits` more than the one before.
fn field<'c>(at: &Cursor<'c>, words: Value<'c>, count: u32, bits: u64) -> Value<'c> {
    let tile = Shaped::of(words);
    let position = at.and(at.iota(tile.element().number(), tile.shape), at.constant_like(words, (count - 1).into()));
    at.map(&ops::ShRI::build(at.location, words.r#type(), words, at.times(position, bits), Unsigned))
}
