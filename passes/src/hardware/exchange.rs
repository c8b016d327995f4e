//! How threads get the elements that a change of layout gives them.

use super::{VECTOR_BYTES, WORD_BYTES, bits_within};
use crate::kernel::Block;
use tilec_dialect::{
    ir::prelude::*,
    layout::{LANE_BITS, Layout, LinearMap},
    tile_gpu::{Shaped, ops},
};

/// In instructions: the wait at two barriers.
const BARRIER_COST: u32 = 12;

/// The elements of a source tile that each thread wants: `threads(t) ^ registers(r) ^ start ^ shift`.
#[derive(Clone, PartialEq)]
pub struct Wanted {
    pub threads: LinearMap,
    pub registers: LinearMap,
    pub start: u32,
    /// The bits that the shift can have.
    pub shifted: u32,
}

impl Wanted {
    /// For a result in `layout` whose element `i` is the source's element `bits(i)`.
    pub fn new(layout: &Layout, bits: &LinearMap) -> Self {
        let registers = LinearMap::onto(layout.register_mask()).then(bits);
        Self { threads: layout.threads.then(bits), registers, start: 0, shifted: 0 }
    }

    pub fn whole(layout: &Layout) -> Self {
        Self::new(layout, &LinearMap::identity(layout.index_bits))
    }

    /// For the fields that `rearrange` and `read` share.
    pub fn by(block: Block, op: OpRef, bits: &[i64], start: i64, shift: Option<Value>) -> Self {
        let bits = LinearMap::from_attribute(bits);
        let source_mask = (1 << Shaped::of(op.inputs()[0]).index_bits()) - 1;
        let shifted = shift.map_or(0, |_| source_mask & !bits.support());
        Self { start: start as u32, shifted, ..Self::new(&block.layout(op.output()), &bits) }
    }
}

pub struct Exchange {
    pub held: Layout,
    pub wanted: Wanted,
    pub element_bytes: u32,
}

impl Exchange {
    pub fn of(block: Block, op: ops::Rearrange) -> Self {
        let wanted = Wanted::by(block, op.operation(), op.bits(), op.start(), op.shift());
        Self { held: block.layout(op.source()), wanted, element_bytes: Shaped::of(op.source()).element().bytes() }
    }

    /// Whether some thread bit in `range` selects one thing in the source and another in the result.
    fn differs(&self, range: std::ops::Range<usize>) -> bool {
        let (held, wanted) = (self.held.threads.bases(), self.wanted.threads.bases());
        range.into_iter().any(|bit| held[bit] != 0 && held[bit] != wanted[bit])
    }

    pub fn crosses_warps(&self) -> bool {
        self.differs(LANE_BITS..self.held.threads.input_bits())
    }

    pub fn crosses_lanes(&self) -> bool {
        self.differs(0..LANE_BITS)
    }

    /// The register bits of the source that are only known at run time. They take selects.
    pub fn picked(&self) -> u32 {
        (self.wanted.threads.support() | self.wanted.shifted) & self.held.register_mask()
    }

    fn warp_cost(&self) -> Option<u32> {
        let (results, choices) = (1u32 << self.wanted.registers.rank(), 1u32 << self.picked().count_ones());
        let shuffles = if self.crosses_lanes() { 2 * choices } else { 0 };
        let words = self.element_bytes.div_ceil(WORD_BYTES);
        (!self.crosses_warps()).then(|| results.saturating_mul((shuffles + choices - 1) * words))
    }

    fn shared_cost(&self) -> u32 {
        let common = (self.held.register_mask() & self.wanted.registers.support()).count_ones() as usize;
        let vector_bits = common.min(bits_within(VECTOR_BYTES, self.element_bytes));
        let elements = self.held.register_count() as u32 + (1 << self.wanted.registers.rank());
        (elements >> vector_bits) + (elements * self.element_bytes).div_ceil(2 * WORD_BYTES) + BARRIER_COST
    }

    pub fn uses_shared_memory(&self) -> bool {
        self.warp_cost().is_none_or(|cost| cost > self.shared_cost())
    }

    /// An estimate of the instructions that each thread runs.
    pub fn cost(&self) -> u32 {
        self.warp_cost().unwrap_or(u32::MAX).min(self.shared_cost())
    }
}
