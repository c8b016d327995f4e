//! Loops over a tile, and the lanes that suit what they read and write.

use super::{index::Index, plan::is_tile, worker::Worker};
use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;
use tilec_dialect::{
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

/// Pieces of eight elements are worth an access each, and a vector is made of up to eight pieces.
const PIECE_BITS: usize = 3;

/// A tile in memory that a nest reads.
pub struct Source<'c> {
    pub tile: Value<'c>,
    /// From the nest's index to the tile's.
    pub bits: LinearMap,
    /// The tile's index bits along which its elements are adjacent.
    run: Vec<u32>,
}

fn in_step(tile: Value) -> (Value, LinearMap) {
    (tile, LinearMap::identity(Shaped::of(tile).index_bits()))
}

impl<'c> Worker<'_, 'c> {
    /// What evaluating `tiles` reads, or computing them for those in `computed`.
    fn find_sources(&self, tiles: impl Iterator<Item = Value<'c>>, computed: &[Value<'c>]) -> Vec<Source<'c>> {
        let mut pending = tiles.filter(|&tile| is_tile(tile)).map(in_step).collect_vec();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some((tile, bits)) = pending.pop() {
            if !seen.insert((tile.id(), bits.clone())) {
                continue;
            } else if let Some(buffer) = self.buffers.home(tile).filter(|_| !computed.contains(&tile)) {
                found.push(Source { tile, bits, run: buffer.order.bases().into() });
                continue;
            }
            let op = tile.producer().expect("a parameter is kept");
            if let Some(load) = ops::Load::of(op) {
                found.push(Source { tile, bits: bits.clone(), run: self.patterns.likely_run(load.pointer()) });
            }
            let inner = match Op::of(op) {
                Some(Op::Rearrange(op)) => bits.then(&LinearMap::from_attribute(op.bits())),
                _ => bits,
            };
            pending.extend(
                op.inputs().into_iter().rev().filter(|&input| is_tile(input)).map(|input| (input, inner.clone())),
            );
        }
        found
    }

    pub fn sources(&self, tile: Value<'c>) -> Vec<Source<'c>> {
        self.find_sources([tile].into_iter(), &[])
    }

    /// What the nest of a pointwise op, a reduction or a scan reads.
    pub fn sources_of(&self, op: OpRef<'c>) -> Vec<Source<'c>> {
        let tiles = if op.region_count() == 0 { vec![op.output()] } else { op.inputs() };
        self.find_sources(tiles.into_iter(), &[self.buffers.guests(op), &op.outputs()].concat())
    }

    /// Those of `sources` that are loaded in the nest.
    pub fn waiting_loads(&self, sources: &[Source<'c>]) -> impl Iterator<Item = ops::Load<'c>> {
        let waiting = sources.iter().filter(|source| self.buffers.home(source.tile).is_none());
        waiting.filter_map(|source| ops::Load::of(source.tile.producer()?))
    }

    /// The index bits of `tile` that one vector spans, where its elements go to a place that is adjacent along `run`.
    /// If sources are adjacent along other bits, a vector is a small square that is transposed in registers.
    pub fn lanes(&self, tile: Value<'c>, run: &[u32], sources: &[Source<'c>]) -> LinearMap {
        let own_run = |source: &Source| {
            let back = source.bits.reversed(Shaped::of(source.tile).index_bits());
            source.run.iter().map(|&bit| back.apply(bit)).take_while(|&bit| bit != 0).collect_vec()
        };
        let whole_sources = sources.iter().filter(|source| source.bits.ignored() == 0);
        let mut runs = chain([run.to_vec()], whole_sources.map(own_run)).filter(|run| !run.is_empty()).collect_vec();
        let shortest = runs.iter().map(Vec::len).min().unwrap_or(0);
        let common = (0..shortest).take_while(|&position| runs.iter().map(|run| run[position]).all_equal()).count();
        let width = self.vectors.step_bits(Shaped::of(tile).element().bytes());
        let count = if common >= PIECE_BITS { common } else { shortest + PIECE_BITS };
        runs.push(in_step(tile).1.bases().into());
        let (rest, runs) = runs.split_last().expect("one was added");
        let in_turns = (0..width).flat_map(|position| runs.iter().filter_map(move |run| run.get(position)));
        LinearMap::new(in_turns.chain(rest).copied().unique().take(count.min(width)))
    }

    /// Loops over the index bits `bits` of `tile`, with one loop for each axis.
    pub fn each(&self, tile: Shaped, bits: u32, index: Index<'c>, body: &mut dyn FnMut(&Index<'c>)) {
        match (0..tile.shape.len()).map(|axis| tile.axis_mask(axis) & bits).find(|&along| along != 0) {
            None => body(&index),
            Some(along) => self.code.for_each(1 << along.count_ones(), |counter| {
                self.each(tile, bits & !along, index.with_term(counter, LinearMap::onto(along)), body)
            }),
        }
    }

    pub fn each_vector(&self, tile: Value<'c>, lanes: &LinearMap, mut body: impl FnMut(&Index<'c>)) {
        self.each(Shaped::of(tile), !lanes.support(), Index::default().with_lanes(lanes.clone()), &mut body);
    }

    pub fn each_element(&self, tile: Value<'c>, body: impl FnMut(&Index<'c>)) {
        self.each_vector(tile, &LinearMap::default(), body);
    }
}
