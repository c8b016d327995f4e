use crate::{
    analysis::{Span, Timeline},
    kernel::Kernel,
    memory,
};
use tilec_dialect::tile_gpu::{Shaped, ops};

/// Room for a tile to pass through in parts, however much else is kept.
pub const PASSAGE_BYTES: u32 = 16 << 10;

/// The shared memory that tiles keep from their definition to their last use.
pub struct Budget {
    limit: u32,
    kept: Vec<(Span, u32)>,
}

impl Budget {
    /// It starts with the buffers that exist, and leaves `reserve` free beside a passage.
    pub fn of(kernel: Kernel, timeline: &Timeline, reserve: u32) -> Self {
        let allocs = kernel.ops().into_iter().filter_map(ops::Alloc::of);
        let kept =
            allocs.map(|alloc| (memory::lifetime(timeline, alloc), Shaped::of(alloc.result()).bytes())).collect();
        Self { limit: kernel.target.shared_bytes.saturating_sub(reserve + PASSAGE_BYTES), kept }
    }

    /// The most that is kept at once during `span`.
    pub fn taken(&self, span: Span) -> u32 {
        let during = || self.kept.iter().filter(|(other, _)| other.overlaps(span));
        let at = |first: usize| {
            during().filter(|(other, _)| other.overlaps(Span { first, last: first })).map(|(_, bytes)| bytes).sum()
        };
        during().map(|(other, _)| at(other.first.max(span.first))).max().unwrap_or(0)
    }

    /// Takes `bytes` for `span`, if they are free.
    pub fn take(&mut self, span: Span, bytes: u32) -> bool {
        let fits = self.taken(span) + bytes <= self.limit;
        self.kept.extend(fits.then_some((span, bytes)));
        fits
    }
}
