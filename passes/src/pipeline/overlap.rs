//! In a persistent kernel, starts the next tile's first copies before this tile's epilogue.

use super::slice::{Slice, Trip, has_whole_trips};
use crate::{kernel::Kernel, rewrite::Build};
use melior::ir::{Block, Region};
use tilec_dialect::{
    cuda_tile::ops::{For, If, Yield},
    ir::prelude::*,
};

/// Moves `prologue`, the ops that start an inner loop's copies into `memory`, a trip of `outer` ahead:
/// one copy goes before `outer`, and one before `epilogue`. Tells whether they could run early.
pub fn across_trips<'c>(
    kernel: Kernel<'c>,
    outer: For<'c>,
    memory: &[Value<'c>],
    prologue: &[OpRef<'c>],
    epilogue: OpRef<'c>,
) -> bool {
    let allocs: Vec<_> = memory.iter().filter_map(|buffer| buffer.producer()).collect();
    let slice = Slice::of(outer, prologue.iter().flat_map(|op| op.inputs()));
    if !has_whole_trips(outer) || slice.is_none_or(|slice| slice.carries_values() || !slice.awaited_loads().is_empty())
    {
        return false;
    }
    allocs.into_iter().for_each(|alloc| alloc.move_to_before(outer.operation()));
    let slice = Slice::of(outer, prologue.iter().flat_map(|op| op.inputs())).expect("it was a slice a moment ago");

    let start = |at: &Cursor<'c>, trip: Trip<'c>| {
        let branch = Region::new();
        let inside = Cursor::at_end(at.context, branch.append_block(Block::new(&[])), at.location);
        let mut values = slice.run(&inside, &trip);
        prologue.iter().for_each(|&op| _ = inside.copy(op, &mut values));
        inside.insert(Yield::build(at.location, &[]));
        at.insert(If::build(at.location, &[], trip.is_reached, branch, Region::new()));
    };
    let at = kernel.before(outer.operation());
    start(&at, slice.first_trip(&at));
    let at = kernel.before(epilogue);
    let counter = outer.operation().bodies()[0].parameters()[0];
    let current = Trip { counter, is_reached: at.scalar(tilec_dialect::cuda_tile::Number::I1, 1), carried: Vec::new() };
    start(&at, slice.next_trip(&at, &current, &ValueMap::default()));
    prologue.iter().for_each(|op| op.erase());
    true
}
