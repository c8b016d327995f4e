//! The widest instruction that moves a thread's elements to or from a buffer, and its bank conflicts.

use super::{
    VECTOR_BYTES, WORD_BYTES, bits_within,
    exchange::Wanted,
    target::{Feature, Target},
};
use itertools::{Itertools, chain};
use tilec_dialect::layout::{LANE_BITS, Layout, LinearMap, set_bits};

/// Shared memory serves this many bytes at once, if they lie in different banks.
pub const LINE_BYTES: u32 = 128;
/// A bank conflict counts as this many instructions.
const CONFLICT_COST: u32 = 4;

/// One instruction's share of a tile. All bits are index bits of the buffer's tile.
pub enum Transfer {
    /// A load or store of the elements that differ in these bits.
    Vector(Vec<u32>),
    Matrices(Matrices),
}

/// An `ldmatrix` or `stmatrix`.
#[derive(Clone)]
pub struct Matrices {
    pub transposed: bool,
    /// The bits within a register.
    pub packed: Vec<u32>,
    /// The bits within a row of 16 bytes.
    pub row: Vec<u32>,
    /// The bits that select one of a matrix's eight rows.
    pub rows: Vec<u32>,
    /// The bits that select a matrix, and so a register.
    pub matrices: Vec<u32>,
}

/// A read or a write of a buffer.
#[derive(Clone)]
pub struct Accessor {
    pub wanted: Wanted,
    /// The matrix forms that move what threads want, if the buffer's rows suit.
    pub loads: Vec<Matrices>,
}

impl Accessor {
    /// One that moves only vectors.
    pub fn plain(wanted: Wanted) -> Self {
        Self { wanted, loads: Vec::new() }
    }

    pub fn writer(layout: &Layout, element_bytes: u32, target: Target) -> Self {
        let (wanted, same) = (Wanted::whole(layout), LinearMap::identity(layout.index_bits));
        match target.has(Feature::HopperBasics) && !layout.lanes().contains(&0) {
            true => Self::reader(wanted, layout.lanes(), &same, element_bytes),
            false => Self::plain(wanted),
        }
    }

    /// `lanes` are the lanes' bits in the result, and `bits` maps the result's index to the buffer's.
    pub fn reader(wanted: Wanted, lanes: &[u32], bits: &LinearMap, element_bytes: u32) -> Self {
        let registers = wanted.registers.support();
        let packed_bits = bits_within(WORD_BYTES, element_bytes);
        let packed: Vec<_> = (0..packed_bits).map(|bit| bits.apply(lanes[0] >> (packed_bits - bit))).collect();
        if element_bytes > WORD_BYTES || packed.iter().any(|bit| bit & registers == 0) {
            return Self::plain(wanted);
        }
        // This order gives the registers of one `mma.sync` factor side by side, as the hardware needs them.
        let next = [lanes[1] << 1, lanes[4] << 1].into_iter().sorted().rev().map(|bit| bits.apply(bit));
        let free = chain(next, set_bits(registers)).filter(|bit| bit & registers != 0 && !packed.contains(bit));
        let matrices: Vec<_> = free.unique().take(2).collect();
        let (low, high) = wanted.threads.bases()[..LANE_BITS].split_at(2);
        let (across, down) = (chain(&packed, low).copied().collect_vec(), high.to_vec());
        let form = |transposed, row, rows| Matrices {
            transposed,
            packed: packed.clone(),
            row,
            rows,
            matrices: matrices.clone(),
        };
        let mut loads = vec![form(false, across.clone(), down.clone())];
        if element_bytes == 2 {
            loads.push(form(true, down, across));
        }
        loads.retain(|load| !load.row.contains(&0));
        Self { wanted, loads }
    }

    pub fn vector(&self, offsets: &LinearMap, element_bytes: u32) -> Vec<u32> {
        let run = contiguous(offsets, bits_within(VECTOR_BYTES, element_bytes));
        run.into_iter().take_while(|bit| bit & self.wanted.registers.support() != 0).collect()
    }

    pub fn transfer(&self, offsets: &LinearMap, element_bytes: u32) -> Transfer {
        let run = contiguous(offsets, bits_within(VECTOR_BYTES, element_bytes));
        match self.loads.iter().find(|load| load.row == run) {
            Some(load) => Transfer::Matrices(load.clone()),
            None => Transfer::Vector(self.vector(offsets, element_bytes)),
        }
    }

    /// The same accessor, on a part of the tile in which only the bits `inside` vary.
    pub fn within(mut self, inside: u32) -> Self {
        let registers = self.wanted.registers.bases().iter().map(|basis| basis & inside);
        self.wanted.registers = LinearMap::new(registers);
        self.loads.retain(|load| chain!(&load.row, &load.rows, &load.matrices).all(|bit| bit & !inside == 0));
        self
    }

    /// The bits in which the elements of one pass through the banks differ.
    pub fn together(&self, offsets: &LinearMap, element_bytes: u32) -> Vec<u32> {
        match self.transfer(offsets, element_bytes) {
            Transfer::Matrices(load) => chain(load.row, load.rows).collect(),
            Transfer::Vector(vector) => {
                let passes = (element_bytes << vector.len()).div_ceil(WORD_BYTES);
                let lanes = &self.wanted.threads.bases()[..LANE_BITS - passes.ilog2() as usize];
                chain(&vector, lanes).copied().collect()
            }
        }
    }

    /// The instructions that a thread runs, and more for the extra passes that bank conflicts add to them.
    pub fn cost(&self, offsets: &LinearMap, element_bytes: u32) -> u32 {
        let (own_bits, first) = match self.transfer(offsets, element_bytes) {
            Transfer::Matrices(load) => (load.packed.len() + load.matrices.len(), None),
            Transfer::Vector(vector) => (vector.len(), vector.first().copied()),
        };
        // Narrow elements are likely to share registers with their nearest neighbours, before and after.
        let nearest = self.wanted.registers.bases().iter().copied().find(|&bit| bit != 0);
        let is_repacked = element_bytes < WORD_BYTES && first.is_some() && first != nearest;
        let instructions = 1 << (self.wanted.registers.rank() - own_bits);
        let passes = instructions * (element_bytes << own_bits).div_ceil(WORD_BYTES);
        let together = self.together(offsets, element_bytes).into_iter().map(|bit| offsets.apply(bit)).collect_vec();
        let repacking = if is_repacked { passes } else { 0 };
        instructions + repacking + CONFLICT_COST * passes * ((1 << conflict_bits(&together, element_bytes)) - 1)
    }
}

/// The logarithm of how many words share a bank, among all sums of `offsets`.
pub fn conflict_bits(offsets: &[u32], element_bytes: u32) -> usize {
    let bytes = offsets.iter().map(|offset| offset * element_bytes);
    let words = bytes.chain((WORD_BYTES < element_bytes).then_some(WORD_BYTES)).map(|byte| byte / WORD_BYTES);
    let banks = LinearMap::new(words.clone().map(|word| word % (LINE_BYTES / WORD_BYTES)));
    LinearMap::new(words).rank() - banks.rank()
}

/// The index bits that alone decide the lowest bits of an offset, up to `limit` of them.
fn contiguous(offsets: &LinearMap, limit: usize) -> Vec<u32> {
    let sole_source = |low: usize| {
        let (bit, &offset) =
            offsets.bases().iter().enumerate().filter(|(_, offset)| *offset >> low & 1 == 1).exactly_one().ok()?;
        (offset == 1 << low).then_some(1 << bit)
    };
    (0..limit).map_while(sole_source).collect()
}
