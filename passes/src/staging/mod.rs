//! Turns each change of layout that shuffles cannot do well into a write to shared memory and a read.

mod budget;
mod panels;
mod swizzle;

pub use panels::place_warpgroup_factors;
pub use swizzle::offsets;

use crate::{
    analysis::{Patterns, Span, Timeline},
    hardware::{WORD_BYTES, banks::Accessor, exchange::Exchange},
    kernel::{Block, Kernel},
    rewrite::{Build, is_loop, real_uses},
};
use budget::{Budget, PASSAGE_BYTES};
use itertools::Itertools;
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Access, Op, Shaped, ops},
};

/// A larger tile moves in parts, so that more blocks fit on a multiprocessor. Factors are exempt.
const PART_BYTES: u32 = 32 << 10;
/// A factor that takes more registers than this is read again on each trip of a loop.
const MAX_RESIDENT_WORDS: u32 = 32;

pub fn through_shared_memory(kernel: Kernel) -> Result<(), Error> {
    let block = kernel.block()?;
    let ops = kernel.ops();
    let (patterns, timeline) = (Patterns::of(kernel), Timeline::of(kernel));
    let moves = ops.iter().copied().filter(|&op| is_staged(block, op)).filter_map(ops::Rearrange::of);
    let readers = moves.map(|op| Reader { op, place: reading_place(block, &timeline, op) });
    let groups = readers.into_group_map_by(|reader| reader.op.source().id()).into_values();
    let groups = groups.sorted_by_key(|readers| timeline.op(readers[0].op.operation()).first);

    let stager = Stager { kernel, block, patterns };
    let mut budget = Budget::of(kernel, &timeline, 0);
    let mut replacements = Vec::new();
    for readers in groups {
        let source = readers[0].op.source();
        let spans = readers.iter().map(|reader| timeline.until(source, reader.place));
        let (span, bytes) = (spans.reduce(Span::hull).expect("a group is not empty"), Shaped::of(source).bytes());
        let is_worth_keeping = bytes <= PART_BYTES || readers.iter().any(|reader| feeds_product(reader.op.result()));
        // Tensor cores may have a copy already.
        let is_early = |write: &ops::Write| {
            let written = timeline.op(write.operation()).first;
            write.operation().home() == source.home()
                && readers.iter().all(|reader| written < timeline.op(reader.place).first)
        };
        let written = source.uses().into_iter().filter_map(|(user, _)| ops::Write::of(user)).find(is_early);
        if (written.is_some() || is_worth_keeping) && budget.take(span, bytes) {
            replacements.extend(stager.whole(source, &readers, written.map(|write| write.buffer())));
        } else {
            let is_alone = !is_worth_keeping && budget.taken(span) == 0;
            for reader in &readers {
                let is_roomy = is_alone && budget.take(timeline.op(reader.place), PART_BYTES - PASSAGE_BYTES);
                replacements.push(stager.in_parts(reader, if is_roomy { PART_BYTES } else { PASSAGE_BYTES }));
            }
        }
    }
    for (old, new) in replacements {
        old.operation().replace_with(&[new]);
    }
    kernel.ops().into_iter().for_each(|op| stager.share_result(op));
    Ok(())
}

fn is_staged(block: Block, op: OpRef) -> bool {
    ops::Rearrange::of(op).is_some_and(|op| Exchange::of(block, op).uses_shared_memory())
}

struct Reader<'c> {
    op: ops::Rearrange<'c>,
    /// The op before which the read goes.
    place: OpRef<'c>,
}

fn feeds_product(value: Value) -> bool {
    real_uses(value).iter().any(|(user, _)| user.full_name() == ops::Mma::NAME)
}

/// As late as possible, to spare registers. Only a large factor is read inside a loop that it came from outside.
fn reading_place<'c>(block: Block, timeline: &Timeline, op: ops::Rearrange<'c>) -> OpRef<'c> {
    let words =
        block.layout(op.result()).register_count() as u32 * Shaped::of(op.result()).element().bytes() / WORD_BYTES;
    let may_enter_loops = words > MAX_RESIDENT_WORDS && feeds_product(op.result());
    let users = op.result().uses().into_iter().map(|(user, _)| user).collect_vec();
    // A tile that goes on to shared memory is written where it is defined.
    let is_written = users.iter().any(|&user| is_staged(block, user));
    let first = users.iter().min_by_key(|&&user| timeline.op(user).first);
    let Some(&first) = first.filter(|_| !is_written) else { return op.operation() };
    let last = users.iter().map(|&user| timeline.op(user).first).max().unwrap_or(0);
    let home = op.result().home();
    let mut chain = std::iter::once(first)
        .chain(first.ancestors())
        .take_while_inclusive(|outer| outer.home() != home)
        .collect_vec();
    let mut place = chain.pop().expect("the user is below the definition's block");
    while let Some(inner) = chain.pop() {
        let covers_all = inner.home().terminator().is_some_and(|exit| timeline.op(exit).last >= last);
        // A combiner runs many times, and holds no barrier.
        let is_combiner = matches!(Op::of(place), Some(Op::Reduce(_) | Op::Scan(_)));
        if !covers_all || is_combiner || (is_loop(&place) && !may_enter_loops) {
            break;
        }
        place = inner;
    }
    place
}

struct Stager<'c> {
    kernel: Kernel<'c>,
    block: Block,
    patterns: Patterns,
}

impl<'c> Stager<'c> {
    fn accessor(&self, op: ops::Rearrange<'c>) -> Accessor {
        let Exchange { wanted, element_bytes, .. } = Exchange::of(self.block, op);
        Accessor::reader(
            wanted,
            self.block.layout(op.result()).lanes(),
            &LinearMap::from_attribute(op.bits()),
            element_bytes,
        )
    }

    /// A buffer for the elements of `source` that agree in the bits `outside`.
    fn allocate(&self, at: &Cursor<'c>, source: Value<'c>, readers: Vec<Accessor>, outside: u32) -> Value<'c> {
        let (tile, layout) = (Shaped::of(source), self.block.layout(source));
        // A load that a loop repeats may become an asynchronous copy, which cannot reorder its vector.
        let streamed = source.producer().filter(|op| outside == 0 && op.ancestors().any(|outer| is_loop(&outer)));
        let reach = streamed.and_then(Access::of).map(|access| self.patterns.reach(&access));
        let vector = reach.as_ref().map_or(&[][..], |reach| reach.vector(&layout));
        let accessors =
            std::iter::once(Accessor::writer(&layout, tile.element().bytes(), self.kernel.target)).chain(readers);
        let accessors = accessors.map(|accessor| accessor.within(!outside)).collect_vec();
        let offsets = swizzle::offsets(tile, outside, vector, &accessors);
        at.value(ops::Alloc::build(at.location, tile.in_buffer(at.context, &offsets), 1, None))
    }

    fn read(&self, reader: &Reader<'c>, buffer: Value<'c>, earlier: Option<Value<'c>>, part: u32) -> Value<'c> {
        let (op, at) = (reader.op, self.kernel.before(reader.place));
        let result = op.result().r#type();
        at.value(ops::Read::build(
            op.location(),
            result,
            buffer,
            op.shift(),
            earlier,
            op.bits(),
            op.start(),
            part.into(),
        ))
    }

    /// One write, as early as possible, serves every reader.
    fn whole(
        &self,
        source: Value<'c>,
        readers: &[Reader<'c>],
        written: Option<Value<'c>>,
    ) -> Vec<(ops::Rearrange<'c>, Value<'c>)> {
        let buffer = written.unwrap_or_else(|| {
            let at = Cursor::after_value(self.kernel.context, source);
            let buffer = self.allocate(&at, source, readers.iter().map(|reader| self.accessor(reader.op)).collect(), 0);
            at.insert(ops::Write::build(at.location, source, buffer, 0));
            buffer
        });
        readers.iter().map(|reader| (reader.op, self.read(reader, buffer, None, 0))).collect()
    }

    fn in_parts(&self, reader: &Reader<'c>, part_bytes: u32) -> (ops::Rearrange<'c>, Value<'c>) {
        let (source, at) = (reader.op.source(), self.kernel.before(reader.place));
        let Exchange { held, wanted, .. } = Exchange::of(self.block, reader.op);
        // Best is a bit that selects registers on both sides, since then no thread sits a part out.
        let merit = |&bit: &u32| {
            (bit & wanted.registers.support() != 0, bit & held.register_mask() != 0, bit & held.lane_mask() == 0, bit)
        };
        let part_bits = (Shaped::of(source).bytes() / part_bytes).max(1).ilog2() as usize;
        let high_bits = set_bits(held.index_mask()).skip(3);
        let outside = high_bits.sorted_by_key(merit).rev().take(part_bits).sum();
        let buffer = self.allocate(&at, source, vec![self.accessor(reader.op)], outside);
        let result = LinearMap::onto(outside).outputs().into_iter().fold(None, |earlier, part| {
            at.insert(ops::Write::build(at.location, source, buffer, part.into()));
            Some(self.read(reader, buffer, earlier, part))
        });
        (reader.op, result.expect("there is at least one part"))
    }

    /// Where several threads hold an element, only the first runs an ordered access, and the rest need its result.
    fn share_result(&self, op: OpRef<'c>) {
        let Some(Access { data, .. }) = Access::of(op).filter(|access| !access.is_weak && op.result_count() == 2)
        else {
            return;
        };
        let (layout, users) = (self.block.layout(data), data.uses());
        let users = users.into_iter().filter(|(user, _)| user.full_name() != ops::Write::NAME).collect_vec();
        if layout.threads.ignored() == 0 || users.is_empty() {
            return;
        }
        let at = Cursor::after(self.kernel.context, op);
        let buffer = self.allocate(&at, data, Vec::new(), 0);
        at.insert(ops::Write::build(at.location, data, buffer, 0));
        let shared = at.read_whole(buffer, data);
        users.into_iter().for_each(|(user, position)| user.set_input(position, shared));
    }
}
