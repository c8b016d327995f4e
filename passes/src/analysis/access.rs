use super::{Patterns, pattern::Pattern, residue::Residue};
use crate::hardware::{VECTOR_BYTES, banks::LINE_BYTES, bits_within};
use itertools::Itertools;
use tilec_dialect::{
    ir::prelude::*,
    layout::Layout,
    tile_gpu::{Access, Shaped},
};

/// Global memory moves in aligned pieces of this size.
const SECTOR_BYTES: u64 = 32;
/// In instructions: a multiprocessor issues several in the time that it gets one sector from the L2 cache.
const SECTOR_COST: f64 = 1.5;

/// How a mask varies within one vector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Masking {
    Uniform,
    /// Some first elements are true, and the rest false.
    Prefix,
    Arbitrary,
}

/// The addresses of one access to global memory.
pub struct Reach {
    pointer: Pattern,
    element_bytes: u32,
    /// The index bits, least significant first, that one aligned instruction can cover.
    run: Vec<u32>,
}

impl Patterns {
    pub fn reach(&self, access: &Access) -> Reach {
        let bytes = Shaped::of(access.pointer).element().stride();
        let pointer = self.get(access.pointer);
        let mut run = if access.in_vectors { pointer.aligned_run(bytes) } else { Vec::new() };
        run.truncate(bits_within(VECTOR_BYTES, bytes));
        Reach { pointer, element_bytes: bytes, run }
    }

    /// The index bits, least significant first, along which `pointer`'s elements may well be adjacent.
    pub fn likely_run(&self, pointer: Value) -> Vec<u32> {
        let (tile, pattern) = (Shaped::of(pointer), self.get(pointer));
        let axis_of = |bit| (0..tile.shape.len()).map(|axis| tile.axis_mask(axis)).find(|axis| axis & bit != 0);
        let with_step = |size: i64| pattern.bits().find(|(_, step)| step.likely() == Some(size)).map(|(bit, _)| bit);
        let unit = i64::from(tile.element().stride());
        let Some(axis) = axis_of(with_step(unit).unwrap_or(1)) else { return Vec::new() };
        let fits = |(position, (bit, step)): (usize, (u32, Residue))| {
            step.likely().is_none_or(|size| size == unit << position).then_some(bit)
        };
        pattern.bits().filter(|(bit, _)| bit & axis != 0).enumerate().map_while(fits).collect()
    }

    pub fn is_multiple(&self, value: Value, divisor: u32) -> bool {
        self.get(value).any().zeros() >= divisor.ilog2()
    }

    pub fn masking(&self, mask: Value, vector: &[u32]) -> Masking {
        let mask = self.get(mask);
        if vector.iter().all(|bit| bit & mask.constant() != 0) {
            Masking::Uniform
        } else if mask.falling.starts_with(vector) {
            Masking::Prefix
        } else {
            Masking::Arbitrary
        }
    }
}

impl Reach {
    /// The index bits that each instruction covers, in `layout`.
    pub fn vector(&self, layout: &Layout) -> &[u32] {
        &self.run[..layout.leading_registers(&self.run)]
    }

    fn distance(&self, bit: u32) -> Option<u64> {
        bit.checked_ilog2().map_or(Some(0), |bit| self.pointer.steps[bit as usize].likely().map(i64::unsigned_abs))
    }

    /// The index bit along which addresses lie closest together.
    pub fn nearest_bit(&self) -> u32 {
        self.coalesced(self.pointer.steps.len().max(1)).threads.bases()[0]
    }

    /// Why a vector in `layout` is no wider.
    pub fn limit(&self, layout: &Layout) -> &'static str {
        let next = u64::from(self.element_bytes) << self.run.len();
        if self.vector(layout).len() < self.run.len() {
            "wider vectors would cost a change of layout"
        } else if self.pointer.bits().any(|(bit, _)| self.distance(bit) == Some(next)) {
            "the addresses are adjacent, but not known to be aligned; `assume` what divides the base, strides and indices"
        } else {
            "the addresses are not known to be adjacent; give an axis a constant stride of 1"
        }
    }

    /// The layout that gives each thread a wide vector, and each warp the nearest addresses after that.
    pub fn coalesced(&self, thread_bits: usize) -> Layout {
        self.coalesced_keeping(0, thread_bits)
    }

    /// Leaves the index bits `kept` in registers, unless they lie within a cache line or threads need them.
    pub fn coalesced_keeping(&self, kept: u32, thread_bits: usize) -> Layout {
        let index_bits = self.pointer.steps.len();
        let vector = &self.run[..self.run.len().min(index_bits.saturating_sub(thread_bits))];
        let rest = self.pointer.bits().map(|(bit, _)| bit).filter(|bit| !vector.contains(bit));
        let nearest = rest.sorted_by_key(|&bit| match self.distance(bit).unwrap_or(u64::MAX - 1) {
            0 => (true, u64::MAX),
            distance => (bit & kept != 0 && distance > LINE_BYTES.into(), distance),
        });
        Layout::new(index_bits, nearest.chain(std::iter::repeat(0)).take(thread_bits))
    }

    /// An estimate of each thread's work: its instructions, and the sectors that they touch.
    pub fn cost(&self, layout: &Layout) -> f64 {
        let distinct = (layout.register_mask() & !self.pointer.constant()).count_ones() as usize;
        let instructions = 1 << (distinct - self.vector(layout).len());
        let far_lanes =
            layout.lanes().iter().filter(|&&lane| self.distance(lane).is_none_or(|bytes| bytes >= SECTOR_BYTES));
        f64::from(instructions) * (1.0 + f64::from(1 << far_lanes.count()) * SECTOR_COST)
    }
}
