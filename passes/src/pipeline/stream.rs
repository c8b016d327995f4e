use super::ahead;
use crate::{
    analysis::{Masking, Patterns},
    hardware::{WORD_BYTES, banks::Accessor, exchange::Wanted},
    kernel::{Block, Kernel},
    rewrite::constant_bits,
};
use tilec_dialect::{
    cuda_tile::ops::For,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Access, Shaped, ops},
};

/// A load on each trip of a loop, and its write to shared memory, that an asynchronous copy can replace.
pub struct Stream<'c> {
    pub load: ops::Load<'c>,
    pub write: ops::Write<'c>,
    /// How many elements one copy instruction moves.
    pub vector: u32,
}

fn candidates<'c>(looping: For<'c>) -> impl Iterator<Item = (ops::Load<'c>, ops::Write<'c>)> {
    let writes = looping.operation().bodies()[0].ops().into_iter().filter_map(ops::Write::of);
    let pairs = writes.filter_map(|write| Some((ops::Load::of(write.value().producer()?)?, write)));
    pairs.filter(move |(load, _)| looping.operation().contains(load.result()))
}

pub fn has_candidates(looping: For) -> bool {
    candidates(looping).next().is_some()
}

impl<'c> Stream<'c> {
    pub fn all(looping: For<'c>, block: Block, patterns: &Patterns) -> Vec<Self> {
        let stream = |(load, write): (ops::Load<'c>, ops::Write<'c>)| {
            let (buffer, layout) = (Shaped::of(write.buffer()), block.layout(load.result()));
            let (offsets, bytes) = (buffer.offsets()?, buffer.element().bytes());
            let reach = patterns.reach(&Access::of(load.operation())?);
            let stored = Accessor::writer(Wanted::whole(&layout)).vector(&offsets, bytes);
            let fits = |vector: &&[u32]| {
                stored.starts_with(vector)
                    && load.masks().iter().all(|&mask| patterns.masking(mask, vector) != Masking::Arbitrary)
            };
            let widest = reach.vector(&layout);
            let vector = 1 << (0..=widest.len()).rev().map(|length| &widest[..length]).find(fits)?.len();
            let fills_with_zeros = load.masks().is_empty() || constant_bits(load.fallback()) == Some(0);
            // An `i1` is not its byte in memory, which can be any nonzero value.
            let is_plain_copy = offsets.ignored() == 0 && buffer.element().bits() >= 8 && vector * bytes >= WORD_BYTES;
            (fills_with_zeros && is_plain_copy && ahead::can_run_early(looping, load)).then_some(Self {
                load,
                write,
                vector,
            })
        };
        let streams: Vec<_> = candidates(looping).filter_map(stream).collect();
        // A tile that addresses come from is needed earlier than its copy would arrive.
        let slice = ahead::Slice::of(looping, streams.iter().map(|stream| stream.load)).unwrap_or_default();
        streams.into_iter().filter(|stream| !slice.contains(stream.load.operation())).collect()
    }

    /// Replaces the load and its write by the slot of `ring` that holds this trip's tile.
    pub fn read_from(&self, kernel: Kernel<'c>, ring: Value<'c>, slot: Value<'c>, done: Value<'c>) {
        let (at, tile, old_buffer) = (kernel.before(self.load.operation()), self.load.result(), self.write.buffer());
        let buffer = at.value(ops::Slot::build(at.location, ring.r#type(), ring, slot));
        self.write.operation().erase();
        old_buffer.replace_uses(buffer);
        let same = LinearMap::identity(Shaped::of(tile).index_bits()).to_attribute();
        let read = at.value(ops::Read::build(at.location, tile.r#type(), buffer, None, None, &same, 0, 0));
        self.load.operation().replace_with(&[read, done]);
        old_buffer.producer().into_iter().for_each(OperationExt::erase);
    }
}
