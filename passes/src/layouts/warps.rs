//! How many warps run a tile block.

use super::{
    derived::{Derived, is_wide},
    products::is_only_factor,
};
use crate::{
    analysis::Timeline,
    hardware::{REGISTER_FILE, VECTOR_BYTES, WORD_BYTES},
    kernel::Kernel,
};
use tilec_dialect::{
    ir::prelude::*,
    layout::LANE_BITS,
    tile_gpu::{Access, Op, Shaped, ops},
};

/// One for each scheduler of a multiprocessor.
const USUAL_WARPS: u64 = 4;
/// Of the 255 registers that a thread can have, what tiles may take beside addresses and temporaries.
const MAX_TILE_REGISTERS: u64 = 200;
/// Products need registers for their factors too.
const PRODUCT_TILE_REGISTERS: u64 = 144;
/// Between several products there is other work, with temporaries of its own.
const CHAINED_TILE_REGISTERS: u64 = 96;
/// Without products, more threads with fewer registers hide more latency.
const STREAMING_TILE_REGISTERS: u64 = 64;
/// With more warps than this, a thread gets fewer than 255 of the 65,536 registers.
const FULL_REGISTER_WARPS: u64 = 8;

pub fn count<'c>(kernel: Kernel<'c>, derived: &Derived<'c>) -> u32 {
    let ops = kernel.ops();
    let demand = peak_words(kernel, derived);
    let warps_for = |registers: u64| demand.div_ceil(registers << LANE_BITS).next_power_of_two();
    let filled = ops.iter().map(|&op| useful_threads(op)).max().unwrap_or(0) >> LANE_BITS;
    let has = |name| ops.iter().any(|op| op.full_name() == name);
    let fewest = if has(ops::MmaWait::NAME) { USUAL_WARPS } else { 1 };
    let least = filled.clamp(fewest, USUAL_WARPS);
    let chosen = if demand > REGISTER_FILE * 2 && !has(ops::MmaWait::NAME) {
        // It spills whatever we do, so keep each thread's program short.
        32
    } else if has(ops::Mma::NAME) {
        let is_single = ops.iter().filter(|op| op.full_name() == ops::Mma::NAME).count() == 1;
        warps_for(if is_single { PRODUCT_TILE_REGISTERS } else { CHAINED_TILE_REGISTERS })
            .clamp(least, FULL_REGISTER_WARPS)
    } else if demand > REGISTER_FILE * 5 / 8 && demand < REGISTER_FILE * 7 / 8 {
        FULL_REGISTER_WARPS
    } else {
        warps_for(STREAMING_TILE_REGISTERS).clamp(least, 16)
    };
    let spread = (demand >> LANE_BITS).next_power_of_two().min(kernel.level.spreading_warps());
    let ceiling = if has(ops::MmaWait::NAME) { FULL_REGISTER_WARPS } else { 32 };
    let (needed, most) = (warps_for(MAX_TILE_REGISTERS).max(fewest), chosen.max(FULL_REGISTER_WARPS));
    let fits = |warps: &u64| warps.is_power_of_two() && (needed..=most).contains(warps);
    let hinted = kernel.hint("num_worker_warps_per_cta").map(u64::from).filter(fits);
    hinted.unwrap_or(chosen.max(spread.min(ceiling))).max(warps_to_report(&ops).min(ceiling)) as u32
}

/// Enough for each thread's share of what is printed or asserted to be short, though it may take no registers.
fn warps_to_report(ops: &[OpRef]) -> u64 {
    const ELEMENTS_PER_THREAD: u64 = 256;
    let reports = ops.iter().filter(|&&op| matches!(Op::of(op), Some(Op::Print(_) | Op::Assert(_))));
    let bits = reports.flat_map(|op| op.inputs()).filter(is_wide).map(|tile| Shaped::of(tile).index_bits()).max();
    (1 << bits.unwrap_or(0) >> LANE_BITS) / ELEMENTS_PER_THREAD
}

/// How many threads an op can keep busy.
fn useful_threads(op: OpRef) -> u64 {
    const ELEMENTS_PER_THREAD: u64 = 8;
    match Access::of(op) {
        Some(access) => (Shaped::of(access.data).bytes() / VECTOR_BYTES).into(),
        None if needs_whole_tiles(op) => {
            (1 << Shaped::of(ops::Mma::of(op).map_or(op.inputs()[0], |product| product.acc())).index_bits())
                / ELEMENTS_PER_THREAD
        }
        None => 0,
    }
}

/// Between such ops, a thread can work on a few elements at a time.
fn needs_whole_tiles(op: OpRef) -> bool {
    matches!(Op::of(op), Some(Op::Mma(_) | Op::Reduce(_) | Op::Scan(_)))
}

/// The most 32-bit words that the block holds in registers at once.
pub fn peak_words<'c>(kernel: Kernel<'c>, derived: &Derived<'c>) -> u64 {
    let (ops, timeline) = (kernel.ops(), Timeline::of(kernel));
    let mut changes = vec![0; ops.len() + 2];
    let parameters = ops.iter().flat_map(|op| op.bodies()).flat_map(BlockExt::parameters);
    for tile in ops.iter().flat_map(|op| op.outputs()).chain(parameters).filter(is_wide) {
        // Factors wait in shared memory.
        if derived.contains(tile) || is_only_factor(tile, true) {
            continue;
        }
        if let Some(span) = timeline.value(tile, |user| derived.is_made_by(user)) {
            let words = i64::from(Shaped::of(tile).bytes() / WORD_BYTES);
            changes[span.first] += words;
            changes[span.last] -= words;
        }
    }
    let mut live = changes;
    for position in 1..live.len() {
        live[position] += live[position - 1];
    }
    let whole = ops.iter().filter(|&&op| needs_whole_tiles(op) || Access::of(op).is_some());
    let around = |&op: &OpRef| {
        let span = timeline.op(op);
        let inputs = op.inputs().into_iter().filter(is_wide).filter(|&tile| !is_only_factor(tile, true));
        // Even a derived operand has to exist for a moment.
        let own = inputs.map(|tile| 1 << Shaped::of(tile).index_bits()).max().unwrap_or(0) / 2;
        live[span.first - 1].max(live[span.last]).max(own)
    };
    whole.map(around).max().unwrap_or(0) as u64
}
