//! Tiles of 4-bit elements, which memory and tensor cores take two to a byte.

use crate::rewrite::{Build, Integers, constant_bits};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use tilec_dialect::{
    cuda_tile::{
        Number, Op,
        Signedness::{self, Signed, Unsigned},
        attributes::DivBy,
        ops,
    },
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{
        Shaped,
        ops::{Assert, Map, Rearrange},
    },
};

/// For each tile that `split` made, its bytes and the index bit that picks a byte's half.
#[derive(Default)]
pub struct Nibbles<'c>(RefCell<FxHashMap<Id, (Value<'c>, u32)>>);

fn resized(shape: &[i64], axis: usize, extent: i64) -> Vec<i64> {
    [&shape[..axis], &[extent], &shape[axis + 1..]].concat()
}

fn lowest_bit(tile: Shaped, axis: usize) -> u32 {
    1 << tile.axis_mask(axis).trailing_zeros()
}

/// Whether constants and `assume`s show it, within `depth` steps.
fn is_even(value: Value, depth: u32) -> bool {
    let Some(map) = value.producer().and_then(Map::of).filter(|_| depth > 0) else {
        return constant_bits(value).is_some_and(|bits| bits % 2 == 0);
    };
    let mut inputs = map.inputs().into_iter().map(|input| is_even(input, depth - 1));
    match map.scalar_op() {
        Some(Op::Assume(op))
            if DivBy::of(op.predicate()).is_some_and(|by| by.every().is_none() && by.divisor() % 2 == 0) =>
        {
            true
        }
        Some(Op::Assume(_) | Op::ExtI(_) | Op::MulI(_)) => inputs.any(|is_even| is_even),
        Some(Op::AddI(_) | Op::SubI(_)) => inputs.all(|is_even| is_even),
        _ => false,
    }
}

/// A count of 4-bit elements in bytes. Half a byte has no address, so an odd one stops the kernel `unless` it is unused.
pub fn to_bytes<'c>(
    at: &Cursor<'c>,
    count: Value<'c>,
    sign: Signedness,
    unless: impl FnOnce() -> Option<Value<'c>>,
) -> Value<'c> {
    let one = at.constant_like(count, 1);
    if !is_even(count, 6) {
        let holds = at.is_zero(at.and(count, one));
        let holds = unless().map_or(holds, |is_unused| at.select(is_unused, is_unused, holds));
        at.insert(Assert::build(at.location, holds, "4-bit elements must start at a whole byte"));
    }
    at.map(&ops::ShRI::build(at.location, count.r#type(), count, one, sign))
}

pub fn offset<'c>(at: &Cursor<'c>, op: ops::Offset<'c>) -> Value<'c> {
    at.advance(op.ptr(), to_bytes(at, at.resize(op.offset(), Number::I64, Signed), Signed, || None))
}

impl<'c> Nibbles<'c> {
    /// Each byte becomes two neighbours along `axis`, the low half first.
    pub fn split(&self, at: &Cursor<'c>, bytes: Value<'c>, axis: usize, number: Number) -> Value<'c> {
        let shape = resized(Shaped::of(bytes).shape, axis, 2 * Shaped::of(bytes).shape[axis]);
        let index = at.iota(Number::I32, &shape);
        let half = lowest_bit(Shaped::of(index), axis);
        let repeated = at.reindex(bytes, &LinearMap::gathering(!half, Shaped::of(index).index_bits()), 0, &shape);
        let high = at.shift_up(repeated, -4);
        let halves = at.select(at.is_zero(at.and(index, at.constant_like(index, half.into()))), repeated, high);
        let tile = at.bitcast(at.resize(halves, Number::I4, Unsigned), number);
        self.0.borrow_mut().insert(tile.id(), (bytes, half));
        tile
    }

    /// The reverse of `split`. Bytes that were only split and rearranged are used as they are.
    pub fn join(&self, at: &Cursor<'c>, tile: Value<'c>, axis: usize) -> Value<'c> {
        let whole = Shaped::of(tile);
        let (shape, half) = (resized(whole.shape, axis, whole.shape[axis] / 2), lowest_bit(whole, axis));
        let low_of_pair = LinearMap::onto(((1 << whole.index_bits()) - 1) & !half);

        let (source, bits, start) = match tile.producer().and_then(Rearrange::of).filter(|op| op.shift().is_none()) {
            Some(op) => (op.source(), LinearMap::from_attribute(op.bits()), op.start() as u32),
            None => (tile, LinearMap::identity(whole.index_bits()), 0),
        };
        let origin = self.0.borrow().get(&source.id()).copied();
        if let Some((bytes, source_half)) = origin.filter(|&(_, source_half)| bits.apply(half) == source_half) {
            let to_byte = LinearMap::gathering(!source_half, Shaped::of(source).index_bits());
            return at.reindex(bytes, &low_of_pair.then(&bits).then(&to_byte), to_byte.apply(start), &shape);
        }

        let widened = at.resize(at.bitcast(tile, Number::I4), Number::I8, Unsigned);
        let [low, high] = [0, half].map(|start| at.reindex(widened, &low_of_pair, start, &shape));
        at.add(low, at.shift_up(high, 4))
    }
}
