//! Which thread holds which elements in a matrix product. See "Matrix Fragments" in the PTX ISA.

use super::{
    WORD_BYTES, bits_within,
    target::{Feature, Target},
};
use itertools::chain;
use tilec_dialect::{
    cuda_tile::Number,
    layout::{Layout, LinearMap, set_bits},
    tile_gpu::{Shaped, ops},
};

/// One `mma.sync`, or one warp's share of a `wgmma`. Its shape is in bits, so m16n8k16 is 4, 3, 4.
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
    /// Whether the GPU has a `wgmma` for this type.
    has_warpgroup_form: bool,
}

pub const COLUMN_BITS: usize = 3;
/// The four warps of a warpgroup take 64 rows.
pub const WARPGROUP_ROW_BITS: usize = 6;
pub const WARPGROUP_THREAD_BITS: usize = 7;
/// A right factor must be in shared memory all at once, beside whatever else is there.
const MAX_RHS_BYTES: u32 = 64 << 10;

impl Instruction {
    fn of(factor: Shaped, target: Target) -> Option<Self> {
        let packed_bits = bits_within(WORD_BYTES, factor.element().bytes());
        let (row_bits, depth_bits) = match (factor.element().number(), target.has(Feature::AmpereMath)) {
            (Number::F32, _) | (Number::F64, false) => return None,
            (Number::F64, true) | (Number::I8, false) => (3, packed_bits + 2),
            (_, false) => (4, packed_bits + 2),
            (_, true) => (4, packed_bits + 3),
        };
        Some(Self {
            row_bits,
            depth_bits,
            packed_bits,
            has_warpgroup_form: row_bits == 4 && target.has(Feature::WarpgroupMma),
        })
    }
}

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
    pub fn of(op: ops::Mma, target: Target) -> Self {
        Self::new(Shaped::of(op.lhs()), Shaped::of(op.acc()), target)
    }

    pub fn new(lhs: Shaped, sum: Shaped, target: Target) -> Self {
        let from_end = |tile: Shaped, axis: usize| tile.shape[tile.shape.len() - axis].ilog2() as usize;
        let (rows, columns, depth) = (from_end(sum, 2), from_end(sum, 1), from_end(lhs, 1));
        Self {
            batch: sum.index_bits() - rows - columns,
            rows,
            columns,
            depth,
            instruction: Instruction::of(lhs, target),
        }
    }

    /// Whether `wgmma` does it, which reads `rhs`, and `lhs` if it likes, from shared memory.
    pub fn suits_warpgroups(&self) -> bool {
        let is_small = |instruction: Instruction| {
            let rhs_bits = self.batch + self.depth + self.columns;
            WORD_BYTES << rhs_bits.saturating_sub(instruction.packed_bits) <= MAX_RHS_BYTES
        };
        let fits = |instruction: Instruction| instruction.has_warpgroup_form && self.depth >= instruction.depth_bits;
        self.instruction.is_some_and(|instruction| fits(instruction) && is_small(instruction))
            && self.rows >= WARPGROUP_ROW_BITS
            && self.columns >= COLUMN_BITS
    }

    pub fn row(&self, position: usize) -> u32 {
        axis_bit(self.columns, self.rows, position)
    }

    pub fn column(&self, position: usize) -> u32 {
        axis_bit(0, self.columns, position)
    }

    /// For `lhs` and for `rhs`, from an index of the sum to the first element that it needs.
    pub fn sum_to_factors(&self) -> [LinearMap; 2] {
        let lhs = chain(vec![0; self.columns], (0..self.rows + self.batch).map(|bit| 1 << (self.depth + bit)));
        let batch = (0..self.batch).map(|bit| 1 << (self.depth + self.columns + bit));
        [LinearMap::new(lhs), LinearMap::new(chain!((0..self.columns).map(|bit| 1 << bit), vec![0; self.rows], batch))]
    }

    /// For `lhs` and for `rhs`, what one step along K adds to an index.
    pub fn depth_steps(&self) -> [u32; 2] {
        [1, 1 << self.columns]
    }

    /// With `whole_rows`, warps split the rows as far as they can, so that a row stays in one warp.
    pub fn sum_layout(&self, thread_bits: usize, whole_rows: bool) -> Layout {
        let Some(instruction) = self.instruction else { return self.scalar_sum_layout(thread_bits) };
        let mut together = vec![self.column(1), self.column(2), self.row(0), self.row(1), self.row(2)];
        let mut least_rows = instruction.row_bits;
        if self.suits_warpgroups() {
            together.extend([self.row(4), self.row(5)]);
            least_rows = WARPGROUP_ROW_BITS;
        }
        let (mut batch, mut rows, mut columns) = (self.batch, self.rows, self.columns);
        let apart = (together.len()..thread_bits).map(|_| {
            let (has_rows, has_columns) = (rows > least_rows, columns > COLUMN_BITS);
            if batch > 0 {
                batch -= 1;
                1 << (self.rows + self.columns + batch)
            } else if has_rows && (whole_rows || self.suits_warpgroups() || rows >= columns || !has_columns) {
                rows -= 1;
                self.row(rows)
            } else if has_columns {
                columns -= 1;
                self.column(columns)
            } else {
                0
            }
        });
        let apart = set_bits(apart.sum()).chain(std::iter::repeat(0));
        Layout::new(self.batch + self.rows + self.columns, chain(together, apart).take(thread_bits))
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
        let threads = chain!(
            near.iter().copied(),
            (0..rows).map(|bit| self.row(bit)),
            far.iter().copied(),
            batch_bits,
            std::iter::repeat(0)
        );
        Layout::new(self.batch + self.rows + self.columns, threads.take(thread_bits))
    }

    /// The layouts in which `lhs` and `rhs` must be, for a sum in `sum`.
    pub fn factor_layouts(&self, sum: &Layout) -> [Layout; 2] {
        let along_depth = |first, packed_bits| [0, 1].map(|bit| axis_bit(first, self.depth, packed_bits + bit));
        let quads = self
            .instruction
            .map(|instruction| [0, self.columns].map(|first| along_depth(first, instruction.packed_bits)));
        self.operand_layouts(sum, quads)
    }

    /// Likewise for block scales, if this product has their depth. A pair of lanes gives rows 8 apart.
    pub fn scale_layouts(&self, sum: &Layout) -> [Layout; 2] {
        self.operand_layouts(sum, Some([[axis_bit(self.depth, self.rows, 3), 0], [0, 0]]))
    }

    /// `quads` are what the two low bits of a lane select in each operand.
    fn operand_layouts(&self, sum: &Layout, quads: Option<[[u32; 2]; 2]>) -> [Layout; 2] {
        let [to_lhs, to_rhs] = self.sum_to_factors();
        let lhs = sum.mapped(&to_lhs, self.batch + self.rows + self.depth);
        let rhs = sum.mapped(&to_rhs, self.batch + self.depth + self.columns);
        let Some([left, right]) = quads else { return [lhs, rhs] };
        [
            Layout::new(lhs.index_bits, chain(left, lhs.threads.bases()[2..].to_vec())),
            Layout::new(
                rhs.index_bits,
                chain!(right, [0, 1, 2].map(|bit| self.column(bit)), rhs.warps().iter().copied()),
            ),
        ]
    }
}
