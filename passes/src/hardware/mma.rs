//! Which thread holds which elements in a matrix product. See "Matrix Fragments" in the PTX ISA.

use super::{WORD_BYTES, bits_within};
use itertools::chain;
use tilec_dialect::{
    cuda_tile::Number,
    layout::{LANE_BITS, Layout, LinearMap, set_bits},
    tile_gpu::{Shaped, ops},
};

/// One `mma.sync`. Its shape is in bits, so m16n8k16 is 4, 3, 4.
///
/// All of them follow one pattern. The three high bits of a lane are the low bits of the row of
/// `lhs` and of the sum, and of the column of `rhs`. The two low bits come after the elements that
/// share a register: along K for the factors, and along N for the sum, which pairs columns.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub row_bits: usize,
    pub depth_bits: usize,
    /// The low bits along K, which select an element within a register.
    pub packed_bits: usize,
}

pub const COLUMN_BITS: usize = 3;

/// A product of `[batch, rows, depth]` and `[batch, depth, columns]`, with each extent in bits.
#[derive(Clone, Copy)]
pub struct Product {
    pub batch: usize,
    pub rows: usize,
    pub columns: usize,
    pub depth: usize,
    /// Without one, threads multiply and add single elements.
    pub instruction: Option<Instruction>,
}

/// Bit `position` of an axis of `length` bits that starts at bit `first`, or 0 past its end.
fn axis_bit(first: usize, length: usize, position: usize) -> u32 {
    if position < length { 1 << (first + position) } else { 0 }
}

impl Product {
    pub fn of(op: ops::Mma) -> Self {
        let (lhs, sum) = (Shaped::of(op.lhs()), Shaped::of(op.acc()));
        let from_end = |tile: Shaped, axis: usize| tile.shape[tile.shape.len() - axis].ilog2() as usize;
        let (rows, columns, depth) = (from_end(sum, 2), from_end(sum, 1), from_end(lhs, 1));
        let packed_bits = bits_within(WORD_BYTES, lhs.element().bytes());
        let instruction = match lhs.element().number() {
            Number::F32 => None,
            Number::F64 => Some(Instruction { row_bits: 3, depth_bits: 2, packed_bits }),
            _ => Some(Instruction { row_bits: 4, depth_bits: packed_bits + 3, packed_bits }),
        };
        Self { batch: sum.index_bits() - rows - columns, rows, columns, depth, instruction }
    }

    pub fn row(&self, position: usize) -> u32 {
        axis_bit(self.columns, self.rows, position)
    }

    pub fn column(&self, position: usize) -> u32 {
        axis_bit(0, self.columns, position)
    }

    /// From an index of the sum to the first element of `lhs` that it needs.
    pub fn sum_to_lhs(&self) -> LinearMap {
        LinearMap::new(chain(vec![0; self.columns], (0..self.rows + self.batch).map(|bit| 1 << (self.depth + bit))))
    }

    /// From an index of the sum to the first element of `rhs` that it needs.
    pub fn sum_to_rhs(&self) -> LinearMap {
        let batch = (0..self.batch).map(|bit| 1 << (self.depth + self.columns + bit));
        LinearMap::new(chain!((0..self.columns).map(|bit| 1 << bit), vec![0; self.rows], batch))
    }

    /// With `whole_rows`, warps split the rows as far as they can, so that a row stays in one warp.
    pub fn sum_layout(&self, thread_bits: usize, whole_rows: bool) -> Layout {
        let index_bits = self.batch + self.rows + self.columns;
        let Some(instruction) = self.instruction else { return self.scalar_sum_layout(thread_bits) };
        let lanes = [self.column(1), self.column(2), self.row(0), self.row(1), self.row(2)];
        let (mut batch, mut rows, mut columns) = (self.batch, self.rows, self.columns);
        let warps = (LANE_BITS..thread_bits).map(|_| {
            let (has_rows, has_columns) = (rows > instruction.row_bits, columns > COLUMN_BITS);
            if batch > 0 {
                batch -= 1;
                1 << (self.rows + self.columns + batch)
            } else if has_rows && (whole_rows || rows >= columns || !has_columns) {
                rows -= 1;
                self.row(rows)
            } else if has_columns {
                columns -= 1;
                self.column(columns)
            } else {
                0
            }
        });
        Layout::new(index_bits, chain(lanes, sorted(warps)))
    }

    /// Each thread gets a block that is nearly square, in runs of four columns.
    fn scalar_sum_layout(&self, thread_bits: usize) -> Layout {
        let batch = self.batch.min(thread_bits);
        let (mut rows, mut columns) = (0, 0);
        for _ in batch..thread_bits.min(self.batch + self.rows + self.columns) {
            *if self.rows - rows > self.columns - columns { &mut rows } else { &mut columns } += 1;
        }
        let run = (self.columns - columns).min(2);
        let column_bits: Vec<_> = (run..run + columns).map(|bit| self.column(bit)).collect();
        let (near, far) = column_bits.split_at(columns.min(3));
        let batch_bits = (0..batch).map(|bit| 1 << (self.rows + self.columns + bit));
        let threads =
            chain!(near.to_vec(), (0..rows).map(|bit| self.row(bit)), far.to_vec(), batch_bits, std::iter::repeat(0));
        Layout::new(self.batch + self.rows + self.columns, threads.take(thread_bits))
    }

    /// The layouts in which `lhs` and `rhs` must be, for a sum in `sum`.
    pub fn factor_layouts(&self, sum: &Layout) -> [Layout; 2] {
        let lhs = sum.mapped(&self.sum_to_lhs(), self.batch + self.rows + self.depth);
        let rhs = sum.mapped(&self.sum_to_rhs(), self.batch + self.depth + self.columns);
        let Some(Instruction { packed_bits, .. }) = self.instruction else { return [lhs, rhs] };
        let depth = |first| [0, 1].map(|bit| axis_bit(first, self.depth, packed_bits + bit));
        let lhs_lanes = chain(depth(0), lhs.lanes()[2..].to_vec());
        let rhs_lanes = chain(depth(self.columns), [0, 1, 2].map(|bit| self.column(bit)));
        [
            Layout::new(lhs.index_bits, chain(lhs_lanes, lhs.warps().to_vec())),
            Layout::new(rhs.index_bits, chain(rhs_lanes, rhs.warps().to_vec())),
        ]
    }
}

/// The same bits, lowest first, and the zeros last.
fn sorted(bits: impl ExactSizeIterator<Item = u32>) -> impl Iterator<Item = u32> {
    let count = bits.len();
    set_bits(bits.sum()).chain(std::iter::repeat(0)).take(count)
}
