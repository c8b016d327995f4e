//! The loads of a loop that asynchronous copies can replace.

use super::slice::{Slice, has_whole_trips, is_unordered};
use crate::{
    analysis::{Masking, Patterns},
    hardware::{WORD_BYTES, banks::Accessor, exchange::Wanted, target::Feature},
    kernel::{Block, Kernel},
    remarks,
    rewrite::{Build, constant_bits},
    staging,
};
use itertools::{Itertools, chain};
use tilec_dialect::{
    cuda_tile::ops::For,
    ir::prelude::*,
    tile_gpu::{Access, Shaped, ops},
};

/// A smaller tile that could stay in registers is not worth the way through shared memory.
const MIN_DETOUR_BYTES: u32 = 2048;

pub struct Stream<'c> {
    pub load: ops::Load<'c>,
    /// Where the loop puts the tile in shared memory, if it does.
    pub write: Option<ops::Write<'c>>,
    pub buffer: Shaped<'c>,
    /// How many elements one copy instruction moves.
    pub vector: u32,
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn write_of(load: ops::Load) -> Option<ops::Write> {
    let mut writes = load.result().uses().into_iter().filter_map(|(user, _)| ops::Write::of(user));
    writes.find(|write| {
        write.operation().home() == load.operation().home()
            && Shaped::of(write.buffer()).bytes() == Shaped::of(load.result()).bytes()
    })
}

/// The loads that go to shared memory anyway. Where few blocks share a multiprocessor, as with
/// products or a persistent grid, nothing else hides their latency, so other large loads count too.
pub fn candidates(looping: For) -> Vec<ops::Load> {
    let body = looping.operation().bodies()[0].ops();
    let is_alone = constant_bits(looping.step()).is_none() || body.iter().any(|op| op.full_name() == ops::Mma::NAME);
    let is_worth = |&load: &ops::Load| {
        write_of(load).is_some() || (is_alone && Shaped::of(load.result()).bytes() >= MIN_DETOUR_BYTES)
    };
    body.into_iter().filter_map(ops::Load::of).filter(is_worth).collect()
}

impl<'c> Stream<'c> {
    pub fn all(kernel: Kernel<'c>, block: Block, looping: For<'c>, patterns: &Patterns) -> Vec<Self> {
        let has_whole_trips = has_whole_trips(looping);
        let noted = |load: ops::Load<'c>| {
            let stream =
                Self::of(kernel, block, patterns, load).and_then(|stream| stream.early_in(looping, has_whole_trips));
            stream.inspect_err(|reason| remarks::note(kernel.context, load.operation(), reason)).ok()
        };
        let streams = candidates(looping).into_iter().filter_map(noted).collect_vec();
        let Some(slice) = Slice::of(looping, streams.iter().flat_map(Self::address)) else { return Vec::new() };
        let (early, streams): (Vec<_>, Vec<_>) =
            streams.into_iter().partition(|stream| slice.contains(stream.load.operation()));
        early.iter().for_each(|stream| {
            remarks::note(kernel.context, stream.load.operation(), "the addresses of a load come from it")
        });
        streams
    }

    /// The error says why the load cannot be a stream.
    pub fn of(
        kernel: Kernel<'c>,
        block: Block,
        patterns: &Patterns,
        load: ops::Load<'c>,
    ) -> Result<Self, &'static str> {
        require(kernel.target.has(Feature::AsyncCopy), "this GPU has no asynchronous copies")?;
        require(load.masks().is_empty() || constant_bits(load.fallback()) == Some(0), "its padding is not zero")?;

        let (tile, layout, write) = (Shaped::of(load.result()), block.layout(load.result()), write_of(load));
        // An `i1` is not its byte in memory, which can be any nonzero value.
        require(tile.element().bits() >= 8, "its elements are booleans")?;
        let reach = patterns.reach(&Access::of(load.operation()).expect("a load is an access"));
        let (widest, bytes, writer) =
            (reach.vector(&layout), tile.element().bytes(), Accessor::plain(Wanted::whole(&layout)));
        let offsets = write.and_then(|write| Shaped::of(write.buffer()).offsets());
        let offsets = offsets.unwrap_or_else(|| staging::offsets(tile, 0, widest, std::slice::from_ref(&writer)));
        let stored = writer.vector(&offsets, bytes);
        let is_uniform =
            |vector: &[u32]| load.masks().iter().all(|&mask| patterns.masking(mask, vector) != Masking::Arbitrary);
        let vectors = (0..=widest.len()).rev().map(|length| &widest[..length]);
        let vector =
            1 << { vectors }.find(|vector| stored.starts_with(vector) && is_uniform(vector)).map_or(0, <[u32]>::len);
        require(
            vector * bytes >= WORD_BYTES,
            "fewer than 4 bytes are known to be adjacent, aligned and under one mask",
        )?;

        let buffer = Shaped::of_type(tile.in_buffer(kernel.context, &offsets)).expect("a buffer has a shape");
        Ok(Self { load, write, buffer, vector })
    }

    fn early_in(self, looping: For<'c>, has_whole_trips: bool) -> Result<Self, &'static str> {
        require(has_whole_trips, "the loop has a `continue` inside a branch")?;
        require(is_unordered(looping, self.load), "it is ordered after an access inside the loop")?;
        let can_run_early = Slice::of(looping, self.address()).is_some();
        require(can_run_early, "its addresses depend on a branch, an inner loop, a reduction or an ordered access")?;
        Ok(self)
    }

    pub fn address(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        chain([self.load.pointer()], self.load.masks())
    }

    /// The buffer that a ring replaces.
    pub fn old_buffer(&self) -> Option<Value<'c>> {
        self.write.map(|write| write.buffer())
    }

    pub fn old_buffers(streams: &[Self]) -> Vec<Id> {
        streams.iter().filter_map(Self::old_buffer).map(|buffer| buffer.id()).collect()
    }

    /// Replaces the load and its write by the slot of `ring` that holds this trip's tile.
    pub fn read_from(&self, kernel: Kernel<'c>, ring: Value<'c>, slot: Value<'c>, done: Value<'c>) {
        let (at, tile, old_buffer) = (kernel.before(self.load.operation()), self.load.result(), self.old_buffer());
        let buffer = at.value(ops::Slot::build(at.location, ring.r#type(), ring, slot));
        self.write.into_iter().for_each(|write| write.operation().erase());
        if tile.is_used() {
            tile.replace_uses(at.read_whole(buffer, tile));
        }
        self.load.done().replace_uses(done);
        self.load.operation().erase();
        old_buffer.and_then(ValueExt::producer).into_iter().for_each(|alloc| alloc.replace_with(&[buffer]));
    }
}
