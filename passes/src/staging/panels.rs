//! Puts the factors of each `wgmma` into shared memory, before layouts are chosen.

use super::budget::Budget;
use crate::{
    analysis::{Patterns, Timeline},
    hardware::{
        mma::{Product, WARPGROUP_ROW_BITS},
        wgmma::panels,
    },
    kernel::Kernel,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Access, Shaped, ops},
};

pub fn place_warpgroup_factors(kernel: Kernel) -> Result<(), Error> {
    let is_open = |op: &ops::Mma| Shaped::of(op.rhs()).offsets().is_none();
    let suits = |op: &ops::Mma| Product::of(*op, kernel.target).suits_warpgroups();
    let products = kernel.ops().into_iter().filter_map(ops::Mma::of).filter(is_open).filter(suits).collect_vec();
    if products.is_empty() || !kernel.level.uses_warpgroups() {
        return Ok(());
    }
    let (timeline, patterns) = (Timeline::of(kernel), Patterns::of(kernel));
    let factors = products.iter().flat_map(|&op| [0, 1].map(|side| Factor::of(kernel, &patterns, op, side))).flatten();
    let factors = factors.collect_vec();

    // A buffer is written once for all its products, if it can stay that long.
    let largest_rhs = products.iter().map(|op| Shaped::of(op.rhs()).bytes()).max().unwrap_or(0);
    let mut budget = Budget::of(kernel, &timeline, largest_rhs);
    let key = |factor: &Factor| (factor.source.id(), factor.offsets.clone());
    let groups = factors.iter().into_group_map_by(|factor| key(factor));
    let mut buffers = FxHashMap::default();
    for factor in factors.iter().unique_by(|factor| key(factor)) {
        let spans = groups[&key(factor)].iter().map(|other| timeline.until(factor.source, other.product.operation()));
        if spans.reduce(|a, b| a.hull(b)).is_some_and(|span| budget.take(span, Shaped::of(factor.source).bytes())) {
            buffers.insert(key(factor), factor.write(&Cursor::after_value(kernel.context, factor.source)));
        }
    }
    for factor in &factors {
        let at = kernel.before(factor.product.operation());
        // Failing that, `rhs` is written just in time and `lhs` stays in registers.
        if let Some(buffer) =
            buffers.get(&key(factor)).copied().or_else(|| (factor.side == 1).then(|| factor.write(&at)))
        {
            let operand = Shaped::of(factor.product.operation().inputs()[factor.side]);
            let viewed = operand.in_buffer(at.context, &factor.bits.then(&factor.offsets));
            factor.product.operation().set_input(factor.side, at.value(ops::View::build(at.location, viewed, buffer)));
        }
    }
    for op in products {
        let (at, users) = (Cursor::after(kernel.context, op.operation()), op.result().uses());
        let buffers =
            [op.lhs(), op.rhs()].into_iter().filter(|&factor| Shaped::of(factor).offsets().is_some()).collect_vec();
        let done = at.value(ops::MmaWait::build(at.location, op.result().r#type(), op.result(), &buffers, 0));
        users.into_iter().for_each(|(user, position)| user.set_input(position, done));
    }
    crate::rewrite::erase_dead_ops(kernel.entry.operation());
    Ok(())
}

struct Factor<'c> {
    product: ops::Mma<'c>,
    side: usize,
    /// The factor is this tile, with its index bits reordered by `bits`.
    source: Value<'c>,
    bits: LinearMap,
    /// For the source's index.
    offsets: LinearMap,
}

impl<'c> Factor<'c> {
    /// `None` for a left factor that is better taken from registers.
    fn of(kernel: Kernel<'c>, patterns: &Patterns, product: ops::Mma<'c>, side: usize) -> Option<Self> {
        let operand = product.operation().inputs()[side];
        let (tile, shape) = (Shaped::of(operand), Product::of(product, kernel.target));
        let index_bits = tile.index_bits();
        let reordering = operand
            .producer()
            .and_then(ops::Rearrange::of)
            .map(|op| (op.source(), LinearMap::from_attribute(op.bits())));
        let (source, bits) = reordering
            .filter(|(source, bits)| Shaped::of(*source).index_bits() == index_bits && bits.covers(index_bits))
            .unwrap_or((operand, LinearMap::identity(index_bits)));

        let axis = |from_end: usize| {
            set_bits(tile.axis_mask(tile.shape.len() - from_end)).map(|bit| bits.apply(bit)).collect_vec()
        };
        let (depth, across) = (axis(1 + side), axis(2 - side));
        let loaded = source.producer().and_then(Access::of).filter(|access| access.is_weak);
        let nearest = loaded.as_ref().map_or(1, |access| patterns.reach(access).nearest_bit());
        let (runs_across, can_transpose) = (across.contains(&nearest), tile.element().bytes() == 2);
        if side == 0 && (loaded.is_none() || (runs_across && !can_transpose)) {
            return None;
        }
        let offsets = if runs_across && can_transpose {
            // Two warpgroups may split the columns, and each starts at a panel.
            let may_split = side == 1 && shape.batch == 0 && shape.rows == WARPGROUP_ROW_BITS && across.len() > 3;
            panels(&across, &depth, across.len() - usize::from(may_split), index_bits, 2)
        } else {
            panels(&depth, &across, depth.len(), index_bits, tile.element().bytes())
        };
        Some(Self { product, side, source, bits, offsets })
    }

    fn write(&self, at: &Cursor<'c>) -> Value<'c> {
        let buffer = at.value(ops::Alloc::build(
            at.location,
            Shaped::of(self.source).in_buffer(at.context, &self.offsets),
            1,
            None,
        ));
        at.insert(ops::Write::build(at.location, self.source, buffer, 0));
        buffer
    }
}
