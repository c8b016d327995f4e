//! Overlaps a loop's loads with its work: a load that goes to shared memory becomes an asynchronous
//! copy that starts some trips ahead, into a ring of buffers. With three stages:
//!
//! ```text
//! copy trip 0 to slot 0; commit
//! copy trip 1 to slot 1; commit
//! for each trip i:
//!     wait for all but the last group
//!     copy trip i + 2 to slot (i + 2) % 3; commit
//!     work on slot i % 3
//! ```
//!
//! A copy for a trip past the last is masked off, so it reads nothing.

mod ahead;
mod stream;

use crate::{
    analysis::Patterns,
    kernel::{Block, Kernel},
    memory,
    rewrite::{Build, Integers, constant_bits, erase_dead_ops, is_loop},
};
use ahead::Ahead;
use itertools::chain;
use melior::ir::{Block as MlirBlock, Region};
use stream::Stream;
use tilec_dialect::{
    Error,
    cuda_tile::{self, ComparisonPredicate, Number, Signedness, ops::For},
    ir::prelude::*,
    tile_gpu::{Shaped, ops},
};

const MAX_STAGES: u32 = 4;
/// With fewer threads than this on a multiprocessor, nothing runs while one block waits at a barrier.
const WANTED_THREADS: u32 = 256;
/// What the driver keeps for each block.
const RESERVED_BYTES: u32 = 1024;

pub fn loops(kernel: Kernel) -> Result<(), Error> {
    let block = kernel.block()?;
    // Inner loops come first. Rewriting one leaves the ops around it in place.
    for looping in kernel.ops().into_iter().rev().filter_map(For::of).collect::<Vec<_>>() {
        if !stream::has_candidates(looping) || leaves_trips_early(looping) {
            continue;
        }
        let streams = Stream::all(looping, block, &Patterns::of(kernel));
        let stages = stage_count(kernel, block, looping, &streams);
        if stages > 1 {
            rewrite(kernel, looping, &streams, stages);
        }
    }
    erase_dead_ops(kernel.entry.operation());
    Ok(())
}

fn leaves_trips_early(looping: For) -> bool {
    let own = |op: &OpRef| op.ancestors().find(is_loop).is_some_and(|outer| outer.id() == looping.operation().id());
    let inside = looping.operation().descendants();
    inside.into_iter().filter(|op| op.full_name() == cuda_tile::ops::Continue::NAME).filter(own).count() != 1
}

/// As many stages as leave room for enough blocks, or else two if they fit at all.
fn stage_count<'c>(kernel: Kernel<'c>, block: Block, looping: For<'c>, streams: &[Stream<'c>]) -> u32 {
    let stage_bytes: u32 = streams.iter().map(|stream| Shaped::of(stream.write.buffer()).bytes()).sum();
    if stage_bytes == 0 {
        return 1;
    }
    let other_bytes = memory::bytes_during(
        kernel,
        looping.operation(),
        &streams.iter().map(|stream| stream.write.buffer()).collect::<Vec<_>>(),
    );
    let fitting = |blocks: u32| {
        let budget = ((kernel.target.shared_bytes + RESERVED_BYTES) / blocks).saturating_sub(RESERVED_BYTES);
        budget.saturating_sub(other_bytes) / stage_bytes
    };
    let blocks = kernel.hint("occupancy").unwrap_or(1).max(WANTED_THREADS / block.threads());
    let stages = (1..=blocks.min(32)).rev().map(fitting).find(|&stages| stages > 1).unwrap_or(1).min(MAX_STAGES);
    match [looping.lower_bound(), looping.upper_bound(), looping.step()].map(constant_bits) {
        [Some(first), Some(end), Some(step @ 1..)] if first <= end => {
            stages.min((end - first).div_ceil(step).min(MAX_STAGES.into()) as u32)
        }
        _ => stages,
    }
}

fn rewrite<'c>(kernel: Kernel<'c>, looping: For<'c>, streams: &[Stream<'c>], stages: u32) {
    let at = kernel.before(looping.operation());
    let ring = |stream: &Stream<'c>| {
        at.value(ops::Alloc::build(at.location, stream.write.buffer().r#type(), stages.into(), None))
    };
    let rings: Vec<_> = streams.iter().map(ring).collect();
    let ahead = Ahead::new(looping, streams, &rings);
    let slot_number = |slot: u32| at.scalar(Number::I32, slot.into());
    let primed = (0..stages - 1).fold(ahead.first_trip(&at), |trip, slot| ahead.copy(&at, &trip, slot_number(slot)));

    let initial: Vec<_> = chain!(looping.init_values(), [slot_number(0), slot_number(stages - 1)], primed).collect();
    let old_body = looping.operation().bodies()[0];
    let old_parameters = old_body.parameters();
    let types: Vec<_> = initial.iter().map(ValueLike::r#type).collect();
    let region = Region::new();
    let parameter_types: Vec<_> =
        chain([old_parameters[0].r#type()], types.clone()).map(|kind| (kind, at.location)).collect();
    let body = region.append_block(MlirBlock::new(&parameter_types));
    let parameters = body.parameters();
    let (&[read_slot, write_slot], trip) =
        parameters[old_parameters.len()..].split_first_chunk().expect("two slots are carried");

    let inside = Cursor::at_end(kernel.context, body, at.location);
    let wait = |at: &Cursor<'c>, pending: u32| {
        let tokens: Vec<_> = streams.iter().map(|stream| stream.load.token()).collect();
        let token = match tokens.iter().all(|token| *token == tokens[0]) {
            true => tokens[0],
            false => at.value(cuda_tile::ops::JoinTokens::build(at.location, tokens[0].r#type(), &tokens)),
        };
        at.value(ops::Wait::build(at.location, token.r#type(), token, &rings, pending.into()))
    };
    let done = wait(&inside, stages - 2);
    let next_trip = ahead.copy(&inside, trip, write_slot);
    let following = inside.add(read_slot, slot_number(1));
    let wraps = inside.compare(ComparisonPredicate::Equal, following, slot_number(stages), Signedness::Unsigned);
    let next_slots = [inside.select(wraps, slot_number(0), following), read_slot];

    let exit = old_body.terminator().expect("a body ends in `continue`");
    let carried: Vec<_> = chain!(exit.inputs(), next_slots, next_trip).collect();
    let new_exit = inside.insert(cuda_tile::ops::Continue::build(exit.location(), &carried));
    exit.erase();
    old_body.ops().into_iter().for_each(|op| op.move_to_before(new_exit));
    old_parameters.iter().zip(&parameters).for_each(|(old, &new)| old.replace_uses(new));
    for (stream, &ring) in streams.iter().zip(&rings) {
        stream.read_from(kernel, ring, read_slot, done);
    }

    let (first, end, step) = (looping.lower_bound(), looping.upper_bound(), looping.step());
    let pipelined =
        at.insert(For::build(at.location, &types, first, end, step, &initial, looping.unsigned_cmp(), region));
    // Masked copies still write zeros, so they must end before the memory is used again.
    wait(&at, 0);
    looping.operation().replace_with(&pipelined.outputs());
}
