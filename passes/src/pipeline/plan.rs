//! How deep a loop's pipeline is, and what fills it.

use super::{engine::Tensor, stream::Stream};
use crate::{
    analysis::{Patterns, Span, Timeline},
    hardware::{REGISTER_FILE, WORD_BYTES, target::Feature},
    kernel::{Block, Kernel},
    memory, remarks,
    rewrite::known_trips,
};
use itertools::Itertools;
use tilec_dialect::{
    cuda_tile::ops::For,
    ir::prelude::*,
    tile_gpu::{Shaped, ops},
};

const MAX_STAGES: u32 = 4;
/// With fewer threads than this on a multiprocessor, nothing runs while one block waits at a barrier.
const WANTED_THREADS: u32 = 256;
/// What the driver keeps for each block.
const RESERVED_BYTES: u32 = 1024;
/// A loop of fewer trips does not repay building tensor maps.
const MIN_TMA_TRIPS: u64 = 8;

/// What plans need to know of the whole kernel. It stays true for a loop while others as deep as it are rewritten.
pub struct Survey<'c> {
    pub kernel: Kernel<'c>,
    block: Block,
    patterns: Patterns,
    timeline: Timeline,
    pub buffers: memory::Buffers<'c>,
    most_blocks: u32,
    /// The places of the products on the timeline, in order.
    products: Vec<usize>,
}

impl<'c> Survey<'c> {
    pub fn of(kernel: Kernel<'c>, block: Block) -> Self {
        let (patterns, timeline) = (Patterns::of(kernel), Timeline::of(kernel));
        let products = kernel.ops().into_iter().filter(|op| op.full_name() == ops::Mma::NAME);
        let products = products.map(|op| timeline.op(op).first).collect();
        let (buffers, most_blocks) = (memory::Buffers::of(kernel, &timeline), most_blocks(kernel, block));
        Self { kernel, block, patterns, timeline, buffers, most_blocks, products }
    }

    pub fn span(&self, looping: For) -> Span {
        self.timeline.op(looping.operation())
    }

    fn has_product(&self, span: Span) -> bool {
        self.products.get(self.products.partition_point(|&at| at < span.first)).is_some_and(|&at| at <= span.last)
    }
}

pub struct Plan<'c> {
    pub streams: Vec<Stream<'c>>,
    /// One for each stream, if TMA copies them.
    pub tensors: Option<Vec<Tensor<'c>>>,
    pub stages: u32,
    /// How many trips ahead copies start.
    pub lead: u32,
    /// The products that may still run when the next trip starts, each with its place among the carried values.
    pub in_flight: Vec<(ops::MmaWait<'c>, usize)>,
    /// The loop around this one, if the rings can stay through all of its trips.
    pub outer: Option<For<'c>>,
}

impl<'c> Plan<'c> {
    pub fn of(survey: &Survey<'c>, looping: For<'c>) -> Option<Self> {
        let &Survey { kernel, block, ref patterns, .. } = survey;
        let mut streams = Stream::all(kernel, block, looping, patterns);
        let note = |stream: &Stream<'c>, reason| remarks::note(kernel.context, stream.load.operation(), reason);
        let trips = known_trips(looping).unwrap_or(u64::MAX);
        if trips < 2 {
            streams.drain(..).for_each(|stream| note(&stream, "the loop has fewer than two trips"));
        }
        // Where memory is short, tiles that could stay in registers give way first, then the largest.
        streams.sort_by_key(|stream| (stream.old_buffer().is_none(), stream.buffer.bytes()));
        let (blocks, stages) = loop {
            match (!streams.is_empty()).then(|| depth(survey, looping, &streams))? {
                Some(found) => break found,
                None => note(&streams.pop()?, "shared memory has no room for a second buffer"),
            }
        };
        let outer = looping.operation().ancestors().next().and_then(For::of).and_then(|outer| {
            let (outer_blocks, outer_stages) = depth(survey, outer, &streams)?;
            (outer_blocks == blocks && outer_stages >= stages.min(3)).then_some((outer, outer_stages))
        });
        let stages = outer.map_or(stages, |(_, stages)| stages).min(trips.min(MAX_STAGES.into()) as u32);

        let tensor = |stream: &Stream<'c>| match trips < MIN_TMA_TRIPS && outer.is_none() {
            true => Err("the loop is too short to repay TMA"),
            false => Tensor::of(looping.operation(), patterns, stream),
        };
        let noted = |stream: &Stream<'c>| {
            let tensor = tensor(stream);
            note(stream, tensor.as_ref().err().unwrap_or(&"another load of the loop cannot use TMA"));
            tensor.ok()
        };
        let tensors = kernel.target.has(Feature::WarpgroupMma).then(|| streams.iter().map(noted).collect_vec());
        let tensors: Option<Vec<_>> = tensors.and_then(|tensors| tensors.into_iter().collect());

        // Threads learn that a slot is free only at the next trip's barrier, which costs `cp.async` a stage.
        let spare = u32::from(tensors.is_none());
        let in_flight = lasting_products(looping, &streams).filter(|_| stages > 1 + spare).unwrap_or_default();
        let lead = stages - 1 - if in_flight.is_empty() { 0 } else { spare };
        Some(Self { streams, tensors, stages, lead, in_flight, outer: outer.map(|(outer, _)| outer) })
    }
}

/// The blocks on a multiprocessor, and the stages that each has room for during `looping`. Two stages
/// matter more than the wanted blocks.
fn depth<'c>(survey: &Survey<'c>, looping: For<'c>, streams: &[Stream<'c>]) -> Option<(u32, u32)> {
    const SIGNAL_BYTES: u32 = 16;
    let stage_bytes = streams.iter().map(|stream| stream.buffer.bytes()).sum::<u32>() + SIGNAL_BYTES;
    let (&Survey { kernel, block, .. }, span) = (survey, survey.span(looping));
    let other_bytes = survey.buffers.bytes_during(span, &Stream::old_buffers(streams));
    let fitting = |blocks: u32| {
        let budget = ((kernel.target.shared_bytes + RESERVED_BYTES) / blocks).saturating_sub(RESERVED_BYTES);
        (blocks, (budget.saturating_sub(other_bytes) / stage_bytes).min(MAX_STAGES))
    };
    let wanted_threads = if survey.has_product(span) { WANTED_THREADS } else { 2 * WANTED_THREADS };
    let blocks = kernel.hint("occupancy").unwrap_or(1).max(wanted_threads / block.threads());
    (1..=blocks.min(survey.most_blocks)).rev().map(fitting).find(|&(_, stages)| stages > 1)
}

/// How many blocks the registers of a multiprocessor hold at best, going by the largest sum.
pub fn most_blocks(kernel: Kernel, block: Block) -> u32 {
    const OTHER_REGISTERS: u32 = 32;
    let sums =
        kernel.ops().into_iter().filter_map(ops::Mma::of).map(|product| Shaped::of(product.acc()).bytes() / WORD_BYTES);
    (REGISTER_FILE as u32 / (sums.max().unwrap_or(0) + OTHER_REGISTERS * block.threads())).clamp(1, 32)
}

/// The loop's `wgmma`s, if each only adds to a sum that nothing else in the loop touches.
fn lasting_products<'c>(looping: For<'c>, streams: &[Stream<'c>]) -> Option<Vec<(ops::MmaWait<'c>, usize)>> {
    let body = looping.operation().bodies()[0];
    let stays = |buffer: Value<'c>| {
        let root = memory::root(buffer);
        !looping.operation().contains(root) || streams.iter().any(|stream| stream.old_buffer() == Some(root))
    };
    let lasting = |wait: ops::MmaWait<'c>| {
        let product = ops::Mma::of(wait.sum().producer()?)?;
        let (exit, position) = wait.result().uses().into_iter().exactly_one().ok()?;
        let is_carried = Some(exit) == body.terminator() && body.parameters()[1 + position] == product.acc();
        let is_untouched = product.acc().uses().len() == 1 && Shaped::of(product.acc()).element().bytes() == WORD_BYTES;
        (is_carried && is_untouched && wait.buffers().len() == 2 && wait.buffers().into_iter().all(stays))
            .then_some((wait, position))
    };
    looping.operation().descendants().into_iter().filter_map(ops::MmaWait::of).map(lasting).collect()
}
