//! Keeps what a kernel loads more than once in registers, as for a row that takes several passes, or
//! the neighbours in a stencil.

use crate::rewrite::{Build, constant_bits, known_trips};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{
    cuda_tile::ops::For,
    ir::prelude::*,
    tile_gpu::{Op, Shaped, ops::Load},
};

/// A quarter of a multiprocessor's registers.
const MAX_HELD_BYTES: u64 = 64 << 10;
const MAX_UNROLLED_TRIPS: u64 = 16;
/// A square of five by five.
const MAX_TAPS: u64 = 25;
const MAX_UNROLLED_OPS: u64 = 4096;

/// Unrolls short loops that read the same array in the same number of trips.
pub fn unroll_passes<'c>(context: &'c Context, entry: OpRef<'c>) {
    let passes = entry.descendants().into_iter().filter_map(For::of).filter(|&looping| is_short_pass(looping));
    let reads = passes.flat_map(|looping| {
        let loads = weak_loads(looping.operation().bodies()[0]);
        loads.map(move |load| {
            ((looping.operation().home().id(), array(load.pointer()).id(), known_trips(looping)), looping)
        })
    });
    let groups = reads
        .into_group_map()
        .into_values()
        .map(|loops| loops.into_iter().dedup_by(|a, b| a.operation() == b.operation()).collect_vec());
    let repeated = groups.filter(|loops| loops.len() > 1).flatten().unique_by(|looping| looping.operation().id());
    repeated.collect_vec().into_iter().for_each(|looping| unroll(context, looping));
}

/// Unrolls loops over a few loads that only compute. A CPU then makes one pass of them all.
pub fn unroll_taps<'c>(context: &'c Context, entry: OpRef<'c>) {
    for looping in entry.descendants().into_iter().rev().filter_map(For::of) {
        let (body, trips) = (looping.operation().bodies()[0], known_trips(looping).unwrap_or(u64::MAX));
        let computes = |op: &OpRef| match Op::of(*op) {
            Some(Op::Load(load)) => load.semantics().is_none(),
            known => {
                op.region_count() == 0 && matches!(known, None | Some(Op::Map(_) | Op::Rearrange(_) | Op::Iota(_)))
            }
        };
        let [loads, ops] = [weak_loads(body).count(), body.ops().len()].map(|count| trips.saturating_mul(count as u64));
        if trips <= MAX_TAPS.isqrt()
            && (1..=MAX_TAPS).contains(&loads)
            && ops <= MAX_UNROLLED_OPS
            && body.ops().iter().all(computes)
        {
            unroll(context, looping);
        }
    }
}

fn weak_loads(block: BlockRef) -> impl Iterator<Item = Load> {
    block.ops().into_iter().filter_map(Load::of).filter(|load| load.semantics().is_none())
}

fn is_short_pass(looping: For) -> bool {
    let body = looping.operation().bodies()[0];
    let is_plain =
        |op: &OpRef| !matches!(Op::of(*op), Some(Op::Mma(_))) && (op.region_count() == 0 || Op::of(*op).is_some());
    let bytes: u64 = weak_loads(body).map(|load| u64::from(Shaped::of(load.result()).bytes())).sum();
    body.ops().iter().all(is_plain)
        && known_trips(looping).is_some_and(|trips| trips <= MAX_UNROLLED_TRIPS && trips * bytes <= MAX_HELD_BYTES)
}

/// The value that `pointer` is offset from.
fn array(pointer: Value) -> Value {
    let is_step = |op: &OpRef| matches!(Op::of(*op), Some(Op::Map(_) | Op::Rearrange(_) | Op::Window(_)));
    let mut value = pointer;
    while let Some(op) = value.producer().filter(is_step) {
        value = op.inputs()[0];
    }
    value
}

fn unroll<'c>(context: &'c Context, looping: For<'c>) {
    let (at, body) = (Cursor::before(context, looping.operation()), looping.operation().bodies()[0]);
    let [first, step] = [looping.lower_bound(), looping.step()].map(|bound| constant_bits(bound).unwrap_or(0));
    let (ops, mut carried) = (body.ops(), looping.init_values());
    let (exit, work) = ops.split_last().expect("a body ends in `continue`");
    for trip in 0..known_trips(looping).unwrap_or(0) {
        let mut values = ValueMap::default();
        values.extend(
            &body.parameters(),
            &[vec![at.constant_like(looping.step(), first + trip * step)], carried].concat(),
        );
        work.iter().for_each(|&op| _ = at.copy(op, &mut values));
        carried = values.get_all(&exit.inputs());
    }
    looping.operation().replace_with(&carried);
}

/// Weak loads with the same operands and token may see the same memory, whatever is stored in between.
pub fn merge_loads(block: BlockRef) {
    let mut earlier = FxHashMap::default();
    for load in weak_loads(block).filter(|load| u64::from(Shaped::of(load.result()).bytes()) <= MAX_HELD_BYTES) {
        let op = load.operation();
        let first = *earlier.entry(op.inputs().iter().map(Identified::id).collect_vec()).or_insert(op);
        if first != op {
            op.replace_with(&first.outputs());
        }
    }
    block.ops().into_iter().flat_map(OperationExt::bodies).for_each(merge_loads);
}
