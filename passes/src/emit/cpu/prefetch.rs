//! Fetches each access's next tile into the cache while there is other work to do.
//!
//! An access is taken to move as far as it last did, which holds for the next trip of a loop and for the next block alike.

use super::{buffers::Buffers, costs::Costs, index::Index, plan::is_tile, worker::Worker};
use crate::{
    analysis::Patterns,
    emit::code::{Kind, Scalar},
    hardware::{bits_within, cpu::CACHE_LINE_BYTES},
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use tilec_dialect::{
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Access, Op, Shaped, ops},
};

/// A larger tile would push out of the cache what is still needed.
const MAX_TILE_BYTES: u32 = 256 << 10;
const MAX_LINES_AT_ONCE: u64 = 4;

struct Stream<'c> {
    pointer: Value<'c>,
    /// The index bits that pick a cache line of the tile, nearest first.
    lines: LinearMap,
    is_one_row: bool,
    /// Where the scratch memory has the last tile's address, and then the next one's.
    history: u64,
    /// From one to the other, once the access has been reached.
    distance: Cell<Option<Scalar<'c>>>,
}

#[derive(Default)]
pub struct Prefetches<'c> {
    /// By access.
    streams: FxHashMap<Id, Stream<'c>>,
    /// For an op, the accesses that it fetches for.
    duties: FxHashMap<Id, Vec<Id>>,
}

impl<'c> Prefetches<'c> {
    /// A product fetches for the loads before it, and other tiles of several rows fetch for themselves. The hardware
    /// follows a single row, but loses it during a reduction. So a long reduction fetches it, or else its access.
    pub fn new(ops: &[OpRef<'c>], patterns: &Patterns, costs: &Costs, buffers: &Buffers) -> Self {
        let is_long = |op: &OpRef| costs.is_high(op.inputs()[0]);
        let reductions = ops.iter().copied().filter(|&op| ops::Reduce::of(op).is_some() && !is_tile(op.output()));
        let reductions: FxHashMap<_, _> = reductions.sorted_by_key(is_long).map(|op| (op.home().id(), op)).collect();

        let (mut prefetches, mut next_products) = (Self::default(), FxHashMap::default());
        for &op in ops.iter().rev() {
            if let Some(Op::Mma(_)) = Op::of(op) {
                next_products.insert(op.home().id(), op);
            }
            let Some(Access { pointer, data, writes, is_weak: true, .. }) = Access::of(op) else { continue };
            let (tile, run) = (Shaped::of(data), patterns.likely_run(pointer));
            let (bytes, is_one_row) = (tile.element().bytes(), run.len() == tile.index_bits());
            let fetcher = match is_one_row {
                true => {
                    reductions.get(&op.home().id()).map(|reduction| if is_long(reduction) { reduction } else { &op })
                }
                false => next_products.get(&op.home().id()).filter(|_| !writes).or(Some(&op)),
            };
            if let Some(fetcher) =
                fetcher.filter(|_| bytes << run.len() >= CACHE_LINE_BYTES && tile.bytes() <= MAX_TILE_BYTES)
            {
                let order = run.into_iter().chain(set_bits(LinearMap::identity(tile.index_bits()).support())).unique();
                let lines = LinearMap::new(order.skip(bits_within(CACHE_LINE_BYTES, bytes)));
                let stream =
                    Stream { pointer, lines, is_one_row, history: buffers.reserve(16), distance: Cell::new(None) };
                prefetches.streams.insert(op.id(), stream);
                prefetches.duties.entry(fetcher.id()).or_default().push(op.id());
            }
        }
        prefetches
    }

    fn of(&self, op: OpRef) -> impl Iterator<Item = &Stream<'c>> {
        self.duties.get(&op.id()).into_iter().flatten().map(|access| &self.streams[access])
    }
}

impl<'c> Worker<'_, 'c> {
    /// Notes where the access `op` is this time.
    pub fn track(&self, op: OpRef<'c>) {
        let Some(stream) = self.prefetches.streams.get(&op.id()) else { return };
        let (code, history) = (&self.code, self.scratch.plus(stream.history));
        let now = self.evaluated.apart(|| self.evaluate(stream.pointer, &Index::default()));
        let distance = code.subtract(code.bits(now), code.bits(code.load(history, Kind::GENERIC, 1, "")));
        code.store(history, now, 1, "");
        code.store(history.plus(8), code.add(now, distance), 1, "");
        stream.distance.set(Some(distance));
    }

    /// A row that starts inside a line ends in one that its neighbour does not have, so this takes the later line.
    fn fetch(&self, address: Scalar<'c>) {
        let [read, second_level, data] = [0, 2, 1].map(Scalar::int);
        self.code
            .run_intrinsic("llvm.prefetch", &[address.plus((CACHE_LINE_BYTES - 1).into()), read, second_level, data]);
    }

    /// For `bytes` that `op` accesses at `address`.
    pub fn prefetch(&self, op: OpRef<'c>, address: Scalar<'c>, bytes: u32) {
        for distance in self.prefetches.of(op).filter_map(|stream| stream.distance.get()) {
            let next = self.code.add(address, distance);
            (0..bytes).step_by(CACHE_LINE_BYTES as usize).for_each(|offset| self.fetch(next.plus(offset.into())));
        }
    }

    /// What a product or a reduction fetches in one of its `trips`.
    pub fn prefetch_share(&self, op: OpRef<'c>, trip: Scalar<'c>, trips: u64) {
        let code = &self.code;
        for stream in self.prefetches.of(op) {
            let count = 1u64 << stream.lines.input_bits();
            let at_once = count.div_ceil(trips).min(MAX_LINES_AT_ONCE);
            let first = code.times(code.shift_down(trip, (trips / count).max(1).ilog2()), at_once);
            let next_row =
                stream.is_one_row.then(|| code.load(self.scratch.plus(stream.history + 8), Kind::GENERIC, 1, ""));
            for line in (0..at_once).map(|line| code.masked(first.plus(line), count - 1)) {
                let index = Index::default().with_term(line, stream.lines.clone());
                let now = || self.evaluated.apart(|| self.evaluate(stream.pointer, &index));
                self.fetch(match next_row {
                    Some(row) => code.add(row, code.times(line, CACHE_LINE_BYTES.into())),
                    None => code.add(now(), stream.distance.get().expect("the load comes first")),
                });
            }
        }
    }
}
