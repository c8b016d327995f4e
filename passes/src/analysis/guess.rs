//! Guesses at how addresses relate, by computing them on made-up inputs. Whoever acts on one checks it at run time, or
//! loses only speed.

use crate::rewrite::constant_bits;
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped},
};

/// Deeper than this, a value counts as an input.
const MAX_DEPTH: u32 = 64;

/// Each input is a random 64-bit number, nothing wraps earlier, and no index is clamped. So a difference is small only
/// if it is a constant.
#[derive(Default)]
pub struct Guess(FxHashMap<(Id, u32), i64>);

impl Guess {
    /// With `input`, a single element, one higher than in other guesses.
    pub fn after_raising(input: Value) -> Self {
        let raised = Self::default().element(input, 0).wrapping_add(1);
        Self([((input.id(), 0), raised)].into_iter().collect())
    }

    pub fn element(&mut self, tile: Value, index: u32) -> i64 {
        self.within(MAX_DEPTH, tile, index)
    }

    fn within(&mut self, depth: u32, tile: Value, index: u32) -> i64 {
        let key = (tile.id(), index);
        if let Some(&known) = self.0.get(&key) {
            return known;
        }
        let computed = depth.checked_sub(1).and_then(|depth| self.compute(depth, tile, index));
        *self
            .0
            .entry(key)
            .or_insert(computed.unwrap_or(BuildHasherDefault::<DefaultHasher>::default().hash_one(key) as i64))
    }

    fn compute(&mut self, depth: u32, tile: Value, index: u32) -> Option<i64> {
        use cuda_tile::Op::*;
        if let Some(bits) = constant_bits(tile) {
            let unused = 64 - Shaped::of(tile).element().bits();
            return Some((bits << unused) as i64 >> unused);
        }
        let map = match Op::of(tile.producer()?)? {
            Op::Iota(_) => return Some(index.into()),
            Op::Rearrange(op) => {
                return Some(self.within(
                    depth,
                    op.source(),
                    LinearMap::from_attribute(op.bits()).apply(index) ^ op.start() as u32,
                ));
            }
            Op::Map(map) => map,
            _ => return None,
        };
        let mut input = |position: usize| self.within(depth, map.inputs()[position], index);
        Some(match map.scalar_op()? {
            AddI(_) => input(0).wrapping_add(input(1)),
            SubI(_) => input(0).wrapping_sub(input(1)),
            MulI(_) => input(0).wrapping_mul(input(1)),
            Offset(_) => input(0).wrapping_add(input(1).wrapping_mul(Shaped::of(tile).element().stride().into())),
            Assume(_) | ExtI(_) | TruncI(_) | PtrToPtr(_) | MinI(_) | MaxI(_) => input(0),
            _ => return None,
        })
    }
}
