//! Tiles of 4-bit elements, which memory and tensor cores take two to a byte.

use super::promised::is_even;
use crate::rewrite::{Build, Integers};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use tilec_dialect::{
    cuda_tile::{
        Number,
        Signedness::{self, Signed, Unsigned},
        ops,
    },
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{
        Shaped,
        ops::{Assert, Rearrange},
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

/// Half a byte has no address, so an odd `count` of elements stops the kernel, if `matters` does not spare it.
pub fn assert_whole_bytes<'c>(at: &Cursor<'c>, count: Value<'c>, matters: Option<Value<'c>>) {
    if !is_even(count) {
        let is_odd = at.resize(count, Number::I1, Unsigned);
        let holds = at.is_zero(matters.map_or(is_odd, |matters| at.and(matters, is_odd)));
        at.insert(Assert::build(at.location, holds, "4-bit elements must start at a whole byte"));
    }
}

pub fn halved<'c>(at: &Cursor<'c>, count: Value<'c>, sign: Signedness) -> Value<'c> {
    at.map(&ops::ShRI::build(at.location, count.r#type(), count, at.constant_like(count, 1), sign))
}

pub fn offset<'c>(at: &Cursor<'c>, op: ops::Offset<'c>) -> Value<'c> {
    let count = at.resize(op.offset(), Number::I64, Signed);
    assert_whole_bytes(at, count, None);
    at.advance(op.ptr(), halved(at, count, Signed))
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
