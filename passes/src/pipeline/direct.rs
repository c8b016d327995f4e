//! Copies a large tile that is not streamed straight to shared memory too, which spares its registers.

use super::stream::Stream;
use crate::{
    analysis::{Patterns, Timeline},
    hardware::VECTOR_BYTES,
    kernel::{Block, Kernel},
    memory, remarks,
    rewrite::{Build, is_loop, may_leave},
};
use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;
use std::iter::successors;
use tilec_dialect::{
    cuda_tile::Number,
    ir::prelude::*,
    tile_gpu::{Shaped, ops},
};

/// For each thread.
const MIN_BYTES: u32 = 4 * VECTOR_BYTES;

pub fn copy_large_tiles(kernel: Kernel, block: Block) {
    let is_only_written = |load: &ops::Load| matches!(load.result().uses().as_slice(), [(user, _)] if user.full_name() == ops::Write::NAME);
    let is_large = |load: &ops::Load| {
        load.semantics().is_none() && Shaped::of(load.result()).bytes() >= MIN_BYTES * block.threads()
    };
    // Its wait would also wait for the later trips of a pipeline around it.
    let commits = kernel.ops().into_iter().filter(|op| op.full_name() == ops::Commit::NAME);
    let pipelines: FxHashSet<_> = commits.flat_map(OperationExt::ancestors).filter(is_loop).map(|op| op.id()).collect();
    let is_in_pipeline = |load: &ops::Load| load.operation().ancestors().any(|outer| pipelines.contains(&outer.id()));
    let loads = kernel.ops().into_iter().filter_map(ops::Load::of).filter(is_large).filter(is_only_written);
    let loads = loads.filter(|load| !is_in_pipeline(load)).collect_vec();
    if loads.is_empty() {
        return;
    }
    let (patterns, timeline) = (Patterns::of(kernel), Timeline::of(kernel));
    let streams = loads.into_iter().filter_map(|load| Stream::of(kernel, block, &patterns, load).ok());
    // The buffer's swizzle was not made for narrower copies.
    let streams = streams.filter(|stream| stream.vector * stream.buffer.element().bytes() == VECTOR_BYTES);
    let placed = streams.filter_map(|stream| {
        let (write, home) = (stream.write?, stream.load.operation().home());
        let readers = memory::users(write.buffer()).into_iter().filter(|&user| user != write.operation());
        let users = chain(readers, stream.load.done().uses().into_iter().map(|(user, _)| user));
        let beside = users.filter_map(|user| chain([user], user.ancestors()).find(|outer| outer.home() == home));
        let first_user = beside.min_by_key(|&user| timeline.op(user).first)?;
        let is_later = timeline.op(first_user).first > timeline.op(write.operation()).first;
        // No path may leave with the copy still under way.
        let mut after = successors(write.operation().next_in_block(), OperationLike::next_in_block);
        let waiting = is_later.then(|| after.find(|&op| op == first_user || may_leave(op)))??;
        Some((stream, write, waiting))
    });

    let mut replaced = Vec::new();
    for (Stream { load, vector, .. }, write, waiting) in placed.collect_vec() {
        let (at, token) = (kernel.before(write.operation()), load.token());
        let always = at.scalar(Number::I1, 1);
        let copy = ops::AsyncCopy::build(
            load.location(),
            load.pointer(),
            write.buffer(),
            always,
            token,
            &load.masks(),
            vector.into(),
        );
        let copy = at.insert(copy);
        remarks::noted(load.operation()).into_iter().for_each(|reason| remarks::note(at.context, copy, reason));
        at.insert(ops::Commit::build(at.location));
        let done =
            kernel.before(waiting).value(ops::Wait::build(at.location, token.r#type(), token, &[write.buffer()], 0));
        load.done().replace_uses(done);
        replaced.extend([write.operation(), load.operation()]);
    }
    replaced.into_iter().for_each(OperationExt::erase);
}
