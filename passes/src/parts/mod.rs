//! Runs a kernel whose tiles outgrow the registers as a loop over parts of them: attention on 256
//! queries becomes two rounds of 128. That is possible where the parts do not depend on each other, but
//! for the totals of scans.

mod carry;
mod cuts;
mod rewrite;

use crate::{
    kernel::Kernel,
    layouts::{Derived, peak_words},
    rewrite::is_loop,
};
use cuts::Cuts;
use tilec_dialect::{
    Error, cuda_tile,
    ir::prelude::*,
    tile_gpu::{Access, ops},
    upstream,
};

/// In 32-bit words, what a block with products can hold beside their factors.
const PRODUCT_WORDS: u64 = 44 << 10;
/// Without products, a block that holds more than this leaves little room for another.
const STREAMING_WORDS: u64 = 32 << 10;

pub fn divide_large_tiles(kernel: Kernel) -> Result<(), Error> {
    let all = kernel.ops();
    if kernel.has_layouts() || !all.iter().all(|&op| can_be_reordered(op)) {
        return Ok(());
    }
    let derived = Derived::find(kernel);
    let demand = peak_words(kernel, &derived);
    let parts = match all.iter().any(|op| op.full_name() == ops::Mma::NAME) {
        true => demand.div_ceil(PRODUCT_WORDS),
        false if demand > STREAMING_WORDS => demand.div_ceil(STREAMING_WORDS / 4),
        false => 1,
    };
    let parts = kernel.level.part_words().map_or(parts, |words| demand.div_ceil(words));
    let most = parts.next_power_of_two().ilog2() as usize;
    if let Some(cuts) = (1..=most).rev().find_map(|bits| Cuts::find(kernel, &derived, bits)) {
        rewrite::into_loop(kernel, &derived, &cuts);
        upstream::cse(kernel.context, kernel.entry.operation())?;
        upstream::hoist_loop_invariants(kernel.context, kernel.entry.operation())?;
    }
    Ok(())
}

/// Whether one part's `op` may run before another part's earlier ops.
fn can_be_reordered(op: OpRef) -> bool {
    use cuda_tile::Op::*;
    match (Access::of(op), cuda_tile::Op::of(op)) {
        (Some(access), _) => {
            access.is_weak && matches!(access.token.producer().and_then(cuda_tile::Op::of), Some(MakeToken(_)))
        }
        (_, Some(Return(_))) => !op.ancestors().any(|outer| is_loop(&outer)),
        (_, Some(Alloca(_) | GdcWaitTko(_) | GdcLaunchDependentsTko(_) | MemoryFenceAliasTko(_))) => false,
        _ => op.full_name() != ops::Print::NAME,
    }
}
