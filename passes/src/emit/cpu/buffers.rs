//! Where the kept tiles are in a thread's scratch memory.

use super::plan::{Kept, Way, is_tile};
use crate::{
    Vectors,
    analysis::{Span, Timeline},
    hardware::cpu::CACHE_LINE_BYTES,
    rewrite::{flows, is_loop},
};
use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{cell::Cell, ops::Range};
use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Op, Shaped, ops},
};

/// Sizes are powers of two. Without a gap, equal indices of different buffers would compete for one set of the cache.
const GAP_BYTES: u64 = 3 * CACHE_LINE_BYTES as u64;

#[derive(Clone, PartialEq)]
pub struct Buffer {
    pub offset: u64,
    /// From an element's position to its index.
    pub order: LinearMap,
}

pub struct Buffers<'c> {
    homes: FxHashMap<Id, Buffer>,
    /// For each op, the tiles of earlier ops that its nest writes on the way, in program order.
    guests: FxHashMap<Id, Vec<Value<'c>>>,
    all_guests: FxHashSet<Id>,
    pub bytes: Cell<u64>,
}

fn room(tile: Value) -> u64 {
    u64::from(Shaped::of(tile).bytes()).next_multiple_of(CACHE_LINE_BYTES.into()) + GAP_BYTES
}

/// Row-major, but a product's right factor is in panels of the columns that the product takes at once.
fn order(tile: Value, vectors: Vectors) -> LinearMap {
    let shaped = Shaped::of(tile);
    let is_right_factor = tile.uses().into_iter().any(|(user, position)| position == 1 && ops::Mma::of(user).is_some());
    let whole = LinearMap::identity(shaped.index_bits());
    if !is_right_factor || tile.producer().is_none_or(|op| op.region_count() > 0) {
        return whole;
    }
    let [depth, columns] = [2, 1].map(|from_end| set_bits(shaped.axis_mask(shaped.shape.len() - from_end)));
    let panel = columns.take(vectors.patch_column_bits(shaped.element().bytes()));
    LinearMap::new(chain!(panel, depth, whole.bases().iter().copied()).unique())
}

impl<'c> Buffers<'c> {
    pub fn new(kept: &[Kept<'c>], timeline: &Timeline, vectors: Vectors) -> Self {
        let by_id: FxHashMap<_, _> = kept.iter().map(|kept| (kept.tile.id(), kept)).collect();
        let mut owners = FxHashMap::default();
        for looping in kept.iter().map(|kept| kept.writer).filter(is_loop).unique_by(Identified::id) {
            for (tile, parameter) in updates_in_place(looping, &by_id, timeline, vectors) {
                owners.entry(tile.id()).or_insert(parameter);
            }
        }
        let lifetime = |kept: &Kept<'c>| {
            let written = timeline.op(kept.writer);
            let last = kept.readers.iter().map(|reader| timeline.until(kept.tile, reader.op).last);
            Span { last: last.fold(written.last, usize::max), ..written }
        };
        let groups = kept.iter().rev().into_group_map_by(|kept| owners.get(&kept.tile.id()).unwrap_or(&kept.tile).id());
        let spans = groups
            .into_values()
            .filter_map(|group| Some((group.iter().copied().map(lifetime).reduce(Span::hull)?, group)));
        // The map's order must not show in the code.
        let ranks: FxHashMap<_, _> = kept.iter().map(|kept| kept.tile.id()).zip(0u32..).collect();

        let (mut homes, mut live, mut bytes) = (FxHashMap::default(), Vec::<(Range<u64>, usize)>::new(), 0);
        for (span, group) in spans.sorted_by_key(|(span, group)| (span.first, ranks[&group[0].tile.id()])) {
            live.retain(|&(_, last)| last >= span.first);
            let size = room(group[0].tile);
            let ends = chain([0], live.iter().map(|(range, _)| range.end));
            let starts = chain(live.iter().map(|(range, _)| range.start), [u64::MAX]);
            let (gap, (offset, _)) =
                ends.zip(starts).find_position(|(end, start)| start - end >= size).expect("the last gap is endless");
            live.insert(gap, (offset..offset + size, span.last));
            bytes = bytes.max(offset + size);
            homes
                .extend(group.iter().map(|kept| (kept.tile.id(), Buffer { offset, order: order(kept.tile, vectors) })));
        }

        let mut guests = FxHashMap::<Id, Vec<_>>::default();
        for kept in kept.iter().rev().filter(|kept| kept.tile.producer().is_some_and(|op| op != kept.writer)) {
            guests.entry(kept.writer.id()).or_default().push(kept.tile);
        }
        let all_guests = guests.values().flatten().map(Identified::id).collect();
        Self { homes, guests, all_guests, bytes: Cell::new(bytes) }
    }

    pub fn home(&self, tile: Value) -> Option<&Buffer> {
        self.homes.get(&tile.id())
    }

    pub fn guests(&self, op: OpRef) -> &[Value<'c>] {
        self.guests.get(&op.id()).map_or(&[], Vec::as_slice)
    }

    pub fn is_guest(&self, tile: Value) -> bool {
        self.all_guests.contains(&tile.id())
    }

    /// Memory that nothing else has.
    pub fn reserve(&self, bytes: u64) -> u64 {
        self.bytes.replace(self.bytes.get() + bytes.next_multiple_of(CACHE_LINE_BYTES.into()))
    }

    pub fn temporary(&self, tile: Value) -> Buffer {
        Buffer { offset: self.reserve(room(tile)), order: LinearMap::identity(Shaped::of(tile).index_bits()) }
    }
}

/// The tiles that can share the buffer of one of a loop's parameters, each with that parameter.
fn updates_in_place<'c>(
    looping: OpRef<'c>,
    kept: &FxHashMap<Id, &Kept<'c>>,
    timeline: &Timeline,
    vectors: Vectors,
) -> Vec<(Value<'c>, Value<'c>)> {
    let body = looping.bodies()[0];
    let can_replace = |new: &Kept<'c>, old: &Kept<'c>| {
        let is_own_nest =
            new.tile.producer() == Some(new.writer) && matches!(Op::of(new.writer), Some(Op::Map(_) | Op::Mma(_)));
        let is_done = |op: OpRef<'c>, way| {
            timeline.op(op).first < timeline.op(new.writer).first
                || (op == new.writer && way == Way::InStep && is_own_nest)
        };
        new.tile.home() == body
            && new.tile.producer().and_then(Op::of).is_some()
            && order(new.tile, vectors) == order(old.tile, vectors)
            && old.readers.iter().all(|reader| is_done(reader.op, reader.way))
    };
    let next_trip = body.terminator().and_then(cuda_tile::ops::Continue::of).map(|op| op.operation().inputs());
    let parameters = flows(looping).swap_remove(0).targets;
    let updates = next_trip.into_iter().flatten().zip(parameters.clone()).filter(|(new, old)| {
        kept.get(&new.id()).zip(kept.get(&old.id())).is_some_and(|(new, old)| can_replace(new, old))
    });
    // A `for` leaves with what it would hand to the next trip.
    let results = cuda_tile::ops::For::of(looping).into_iter().flat_map(|_| looping.outputs()).zip(parameters);
    updates.chain(results.filter(|&(result, _)| is_tile(result))).collect()
}
