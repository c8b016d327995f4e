//! Overlaps a loop's loads with its work: a load becomes an asynchronous copy that starts some trips
//! ahead, into a ring of buffers. With three stages:
//!
//! ```text
//! copy trip 0 to slot 0
//! copy trip 1 to slot 1
//! for each trip i:
//!     wait for slot i % 3
//!     copy trip i + 2 to slot (i + 2) % 3
//!     work on slot i % 3
//! ```
//!
//! A copy for a trip past the last does not start.

mod direct;
mod engine;
mod overlap;
mod plan;
mod slice;
mod stream;

pub use plan::most_blocks;

use crate::{
    kernel::Kernel,
    memory, remarks,
    rewrite::{Build, Integers, erase_dead_ops, loop_depth},
};
use engine::Engine;
use itertools::{Itertools, chain};
use melior::ir::{Block, Region};
use plan::{Plan, Survey};
use slice::{Slice, Trip};
use std::cmp::Reverse;
use stream::Stream;
use tilec_dialect::{
    Error,
    cuda_tile::{self, Number, ops::For},
    ir::prelude::*,
    tile_gpu::{Op, Shaped, ops},
};

pub fn loops(kernel: Kernel) -> Result<(), Error> {
    let block = kernel.block()?;
    if !kernel.level.copies_ahead() {
        let loads = kernel.ops().into_iter().filter_map(For::of).flat_map(stream::candidates);
        loads.for_each(|load| remarks::note(kernel.context, load.operation(), "that takes -O2 or -O3"));
        return Ok(());
    }
    // Inner loops come first. Rewriting one leaves the ops around it in place.
    let loops = kernel.ops().into_iter().rev().filter_map(For::of);
    let by_depth = loops.into_group_map_by(|looping| Reverse(loop_depth(looping.operation())));
    for (_, loops) in by_depth.into_iter().sorted_by_key(|&(depth, _)| depth) {
        let mut survey = None;
        for looping in loops.into_iter().filter(|&looping| !stream::candidates(looping).is_empty()) {
            let survey = survey.get_or_insert_with(|| Survey::of(kernel, block));
            if let Some(plan) = Plan::of(survey, looping) {
                rewrite(survey, looping, &plan);
            }
        }
    }
    erase_dead_ops(kernel.entry.operation());
    direct::copy_large_tiles(kernel, block);
    Ok(())
}

fn rewrite<'c>(survey: &mut Survey<'c>, looping: For<'c>, plan: &Plan<'c>) {
    let (kernel, mut span) = (survey.kernel, survey.span(looping));
    survey.buffers.remove(&Stream::old_buffers(&plan.streams));
    let (at, old_body) = (kernel.before(looping.operation()), looping.operation().bodies()[0]);
    let engine = Engine::new(kernel, looping.operation(), &plan.streams, plan.tensors.as_deref(), plan.stages);
    let slice = Slice::of(looping, engine.addresses()).expect("each stream can run early");
    let number = |value: u32| at.scalar(Number::I32, value.into());

    let (mut prologue, mut trip) = (engine.open(&at), slice.first_trip(&at));
    for slot in 0..plan.lead {
        let values = slice.run(&at, &trip);
        prologue.extend(engine.copy(&at, &values, trip.is_reached, number(slot)));
        trip = slice.next_trip(&at, &trip, &values);
    }

    let initial = chain!(looping.init_values(), [0, plan.lead, 0].map(number), trip.into_values()).collect_vec();
    let types = initial.iter().map(ValueLike::r#type).collect_vec();
    let region = Region::new();
    let parameters = chain([looping.step().r#type()], types.clone()).map(|kind| (kind, at.location)).collect_vec();
    let body = region.append_block(Block::new(&parameters));
    let parameters = body.parameters();
    let (&[read_slot, write_slot, parity], trip) =
        parameters[old_body.argument_count()..].split_first_chunk().expect("three are carried");

    // The new ops go into the old body, which then moves as a whole.
    let (top, exit) = (kernel.before(old_body.ops()[0]), old_body.terminator().expect("a body ends in `continue`"));
    let done = engine.wait(&top, read_slot, parity, plan.lead - 1);
    // Each thread has run this trip's early loads by the time that it waits.
    slice.awaited_loads().into_iter().for_each(|load| also_await(kernel, load, done));
    let (ahead, trip) = (copying_place(kernel, plan, old_body).unwrap_or(top), Trip::from_values(trip));
    let values = slice.run(&ahead, &trip);
    engine.copy(&ahead, &values, trip.is_reached, write_slot);
    let next_trip = slice.next_trip(&ahead, &trip, &values);

    let bottom = kernel.before(exit);
    let step = |slot: Value<'c>| {
        let is_last = bottom.is_zero(bottom.subtract(slot, number(plan.stages - 1)));
        (bottom.select(is_last, number(0), bottom.add(slot, number(1))), is_last)
    };
    let (next_read, wraps) = step(read_slot);
    let next_write = if plan.lead + 1 == plan.stages { read_slot } else { step(write_slot).0 };
    let next_parity = bottom.select(wraps, bottom.subtract(number(1), parity), parity);
    let carried = chain!(exit.inputs(), [next_read, next_write, next_parity], next_trip.into_values()).collect_vec();
    let new_exit = Cursor::at_end(kernel.context, body, at.location)
        .insert(cuda_tile::ops::Continue::build(exit.location(), &carried));
    exit.erase();
    old_body.ops().into_iter().for_each(|op| op.move_to_before(new_exit));
    old_body.parameters().iter().zip(&parameters).for_each(|(old, &new)| old.replace_uses(new));
    plan.streams.iter().zip(&engine.rings).for_each(|(stream, &ring)| stream.read_from(kernel, ring, read_slot, done));

    let (first, end, step) = (looping.lower_bound(), looping.upper_bound(), looping.step());
    let mut results = at
        .insert(For::build(at.location, &types, first, end, step, &initial, looping.unsigned_cmp(), region))
        .outputs();
    for &(wait, position) in &plan.in_flight {
        wait.operation().set("pending", at.integer_attribute(plan.in_flight.len() as i64));
        let (sum, buffers) = (results[position], wait.buffers().into_iter().map(memory::root).collect_vec());
        results[position] = at.value(ops::MmaWait::build(at.location, sum.r#type(), sum, &buffers, 0));
    }
    engine.close(&at);
    let epilogue = looping.operation().next_in_block().expect("a block ends in a terminator");
    looping.operation().replace_with(&results);
    if let Some(outer) = plan.outer
        && overlap::across_trips(kernel, outer, &engine.memory(), &prologue, epilogue)
    {
        span = survey.span(outer);
    }
    let allocs = engine.memory().into_iter().filter_map(ValueExt::producer).filter_map(ops::Alloc::of);
    allocs.for_each(|alloc| survey.buffers.add(alloc, span));
}

/// Makes what waits for `load` wait for `token` too.
fn also_await<'c>(kernel: Kernel<'c>, load: ops::Load<'c>, token: Value<'c>) {
    let (at, users) = (Cursor::after(kernel.context, load.operation()), load.done().uses());
    let both = at.value(cuda_tile::ops::JoinTokens::build(at.location, token.r#type(), &[load.done(), token]));
    users.into_iter().for_each(|(user, position)| user.set_input(position, both));
}

/// Where in the body the copies start, unless at its top: while the tensor cores are busy, and the slot is free.
fn copying_place<'c>(kernel: Kernel<'c>, plan: &Plan<'c>, body: BlockRef<'c>) -> Option<Cursor<'c>> {
    if plan.tensors.is_some() && !plan.in_flight.is_empty() {
        return body.terminator().map(|exit| kernel.before(exit));
    }
    let is_read_by_threads = |load: ops::Load| load.result().uses().len() > 1;
    let first_reader = body.ops().into_iter().find(|&op| match Op::of(op) {
        Some(Op::Load(load)) => plan
            .streams
            .iter()
            .any(|stream| stream.load.operation() == op && (stream.old_buffer().is_none() || is_read_by_threads(load))),
        Some(Op::Mma(product)) => Shaped::of(product.rhs()).offsets().is_some(),
        other => matches!(other, Some(Op::Read(_))),
    });
    first_reader.filter(|op| op.full_name() == ops::Mma::NAME).map(|product| Cursor::after(kernel.context, product))
}
