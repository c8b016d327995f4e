//! The sums of a product that no store writes, as at the edges of a matrix. They need not be computed.

use crate::{analysis::Timeline, rewrite::flows};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

/// For each product whose elements only ever reach stores at their own index, those stores. What their masks are
/// computed from is moved before the product.
pub fn final_stores<'c>(entry: OpRef<'c>) -> FxHashMap<Id, Vec<ops::Store<'c>>> {
    let timeline = Timeline::within(entry);
    let planned = entry.descendants().into_iter().filter_map(ops::Mma::of).filter_map(|product| {
        let (start, stores) = destinations(product)?;
        let is_later = |op: OpRef| timeline.op(op).first > timeline.op(start).last;
        let masks = stores.iter().flat_map(|store| store.masks()).collect();
        let mut moved = slice(masks, |op| timeline.op(op).first < timeline.op(start).first)?;
        moved.sort_by_key(|&op| timeline.op(op).first);
        stores.iter().all(|store| is_later(store.operation())).then_some((product, start, stores, moved))
    });
    let (mut stores, mut placed) = (FxHashMap::default(), FxHashSet::default());
    // An op that several products need goes before the first.
    for (product, start, its_stores, moved) in planned.sorted_by_key(|plan| timeline.op(plan.1).first) {
        moved.into_iter().filter(|op| placed.insert(op.id())).for_each(|op| op.move_to_before(start));
        stores.insert(product.operation().id(), its_stores);
    }
    stores
}

/// The outermost loop that carries the product's sums, or else the product, and the stores of those sums.
fn destinations<'c>(product: ops::Mma<'c>) -> Option<(OpRef<'c>, Vec<ops::Store<'c>>)> {
    let (mut pending, mut seen) = (vec![product.result()], FxHashSet::default());
    let (mut start, mut stores) = (product.operation(), Vec::new());
    while let Some(tile) = pending.pop() {
        let same = LinearMap::identity(Shaped::of(tile).index_bits()).to_attribute();
        for (user, position) in tile.uses().into_iter().filter(|(user, position)| seen.insert((user.id(), *position))) {
            match Op::of(user) {
                Some(Op::Map(_)) => pending.push(user.output()),
                Some(Op::Rearrange(op)) if op.bits() == same => pending.push(user.output()),
                Some(Op::Mma(_)) if position == 2 => pending.push(user.output()),
                Some(Op::Store(store)) if position == 1 => stores.push(store),
                _ => {
                    let looping = cuda_tile::ops::Continue::of(user).and(user.ancestors().next());
                    let looping =
                        looping.filter(|&op| cuda_tile::ops::For::of(op).is_some() && op.contains(product.result()))?;
                    start = if start.contains(looping.bodies()[0].parameters()[0]) { start } else { looping };
                    pending.extend(flows(user).iter().map(|flow| flow.targets[position]));
                }
            }
        }
    }
    Some((start, stores))
}

/// The ops that compute `values` from single elements that `are_early`, if they do nothing else.
fn slice<'c>(mut values: Vec<Value<'c>>, is_early: impl Fn(OpRef<'c>) -> bool) -> Option<Vec<OpRef<'c>>> {
    let (mut seen, mut late) = (FxHashSet::default(), Vec::new());
    while let Some(value) = values.pop() {
        let origin = value.producer().or(value.home().parent_operation())?;
        if !seen.insert(value.id()) || (is_early(origin) && Shaped::of(value).index_bits() == 0) {
            continue;
        }
        let is_constant = cuda_tile::ops::Constant::of(origin).is_some();
        (is_constant || matches!(Op::of(origin), Some(Op::Map(_) | Op::Rearrange(_) | Op::Iota(_)))).then_some(())?;
        late.extend(Some(origin).filter(|&op| !is_early(op)));
        values.extend(origin.inputs());
    }
    Some(late)
}
