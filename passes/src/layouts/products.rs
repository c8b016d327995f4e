//! What the ops around a matrix product ask of its layout.

use crate::{
    hardware::mma::Product,
    kernel::Kernel,
    rewrite::{flows, real_uses},
};
use rustc_hash::FxHashSet;
use tilec_dialect::{
    ir::prelude::*,
    tile_gpu::{Op, Shaped, ops},
};

/// Whether a tile, after rearrangements and casts, serves only as a factor of products.
pub fn is_only_factor(tile: Value, may_be_written: bool) -> bool {
    real_uses(tile).into_iter().all(|(user, position)| match Op::of(user) {
        Some(Op::Mma(_)) => position != 2,
        Some(Op::Write(_)) => may_be_written,
        _ => false,
    })
}

/// The products whose rows are better kept within a warp: a row of the sum is reduced, or is a row
/// of another product's left factor, as in attention. That other product is one of them too.
pub fn row_wise(kernel: Kernel) -> FxHashSet<Id> {
    let mut found = FxHashSet::default();
    for product in kernel.ops().into_iter().filter_map(ops::Mma::of) {
        let columns = (1 << Product::of(product, kernel.target).columns) - 1;
        let (mut pending, mut seen) = (vec![product.result()], FxHashSet::default());
        while let Some(value) = pending.pop() {
            for (user, position) in value.uses() {
                let next = match Op::of(user) {
                    Some(Op::Mma(_)) if position == 0 => {
                        found.extend([product.operation().id(), user.id()]);
                        Vec::new()
                    }
                    Some(Op::Reduce(reduce)) if reduce.axis() == columns => {
                        found.insert(product.operation().id());
                        Vec::new()
                    }
                    Some(Op::Mma(_)) if position == 2 => user.outputs(),
                    Some(Op::Map(_) | Op::MmaWait(_)) => user.outputs(),
                    Some(Op::Rearrange(op)) if op.bits().is_sorted() && same_size(op) => user.outputs(),
                    _ => flows(user).iter().filter_map(|flow| flow.target_of(position)).collect(),
                };
                pending.extend(next.into_iter().filter(|value| seen.insert(value.id())));
            }
        }
    }
    found
}

fn same_size(op: ops::Rearrange) -> bool {
    Shaped::of(op.source()).index_bits() == op.bits().len()
}
