//! Matrix products, by tensor cores or by single multiply-adds.

use super::{
    code::{Code, Kind, Scalar},
    thread::{Thread, kind_of},
};
use crate::hardware::mma::{COLUMN_BITS, Instruction, Product};
use itertools::{Itertools, chain, iproduct};
use tilec_dialect::{
    cuda_tile::Number,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Shaped, ops},
};

impl<'c> Thread<'_, 'c> {
    pub fn mma(&self, op: ops::Mma<'c>) {
        let (product, layout) = (Product::of(op), self.block.layout(op.acc()));
        let mut sums = self.get(op.acc()).to_vec();
        let factor = |tile: Value<'c>, from_sum: LinearMap, depth_step: u32| {
            let (registers, to_register) = (self.get(tile), self.block.layout(tile).to_register());
            move |sum_index: u32, depth: u32| match depth >> product.depth {
                0 => registers[to_register.apply(from_sum.apply(sum_index) | (depth * depth_step)) as usize],
                _ => registers[0].like(0),
            }
        };
        let (lhs, rhs) =
            (factor(op.lhs(), product.sum_to_lhs(), 1), factor(op.rhs(), product.sum_to_rhs(), 1 << product.columns));
        let Some(instruction) = product.instruction else {
            for (depth, (register, index)) in
                iproduct!(0..1 << product.depth, layout.register_indices().into_iter().enumerate())
            {
                sums[register] = self.code.pure(
                    "llvm.intr.fma",
                    "",
                    &[lhs(index, depth), rhs(index, depth), sums[register]],
                    Kind::F32,
                );
            }
            return self.set(op.result(), sums);
        };

        let Instruction { row_bits, depth_bits, packed_bits } = instruction;
        let halves = |has_two: bool, second: u32| chain([0], has_two.then_some(second)).collect_vec();
        let (rows, depths) =
            (halves(row_bits > 3, product.row(3)), halves(depth_bits > packed_bits + 2, 4 << packed_bits));
        let own = iproduct!(&rows, [0, product.column(0)]).map(|(row, column)| row | column).collect_vec();
        // Where K is shorter than the instruction's, some lanes hold copies, which must count as zeros.
        let missing_lanes = 3 & u64::MAX << product.depth.saturating_sub(packed_bits).min(2);
        let is_real = self.code.equals(self.code.masked(self.number, missing_lanes), 0);
        let fragment = |factor: &dyn Fn(u32, u32) -> Scalar<'c>, index: u32, depth: u32| {
            let elements = (0..1 << packed_bits).map(|packed| factor(index, depth + packed)).collect_vec();
            let word = self.code.pack(&elements)[0];
            self.code.bitcast(self.code.select(is_real, word, word.like(0)), register_kind(elements[0].kind))
        };

        let tensor_core = TensorCore::new(&self.code, op, instruction, [rows.len() * depths.len(), depths.len()]);
        let (to_register, corners) =
            (layout.to_register(), LinearMap::onto(layout.register_mask() & !own[own.len() - 1]).outputs());
        for (depth, &corner) in iproduct!((0..1 << product.depth).step_by(1 << depth_bits), &corners) {
            let left = iproduct!(&depths, &rows).map(|(half, row)| fragment(&lhs, corner | row, depth + half));
            let right = depths.iter().map(|half| fragment(&rhs, corner, depth + half));
            let registers = own.iter().map(|index| to_register.apply(corner | index) as usize).collect_vec();
            let results =
                tensor_core.run(chain(left, right), &registers.iter().map(|&register| sums[register]).collect_vec());
            registers.into_iter().zip(results).for_each(|(register, sum)| sums[register] = sum);
        }
        self.set(op.result(), sums);
    }
}

/// How `nvvm.mma.sync` takes a register of these elements.
fn register_kind(element: Kind) -> Kind {
    match element {
        Kind::F16 => Kind::F16.vector(2),
        Kind::F64 => Kind::F64,
        _ => Kind::I32,
    }
}

struct TensorCore<'a, 'c> {
    code: &'a Code<'a, 'c>,
    attributes: String,
}

impl<'a, 'c> TensorCore<'a, 'c> {
    fn new(code: &'a Code<'a, 'c>, op: ops::Mma<'c>, instruction: Instruction, [left, right]: [usize; 2]) -> Self {
        let number = Shaped::of(op.lhs()).element().number();
        let [a, b] = [op.lhs_unsigned(), op.rhs_unsigned()].map(|is_unsigned| match number {
            Number::I8 => (if is_unsigned { "u8" } else { "s8" }).to_owned(),
            _ => number.to_string(),
        });
        let (m, n, k) = (1 << instruction.row_bits, 1 << COLUMN_BITS, 1 << instruction.depth_bits);
        let sums = if kind_of(op.acc()) == Kind::F16 { m / 8 } else { m / 4 };
        let overflow =
            if number == Number::I8 { ", intOverflowBehavior = #nvvm.mma_int_overflow<wrapped>" } else { "" };
        let attributes = format!(
            "shape = #nvvm.shape<m = {m}, n = {n}, k = {k}>, layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, \
             multiplicandAPtxType = #nvvm.mma_type<{a}>, multiplicandBPtxType = #nvvm.mma_type<{b}>, \
             operandSegmentSizes = array<i32: {left}, {right}, {sums}>{overflow}"
        );
        Self { code, attributes }
    }

    fn run(&self, factors: impl Iterator<Item = Scalar<'c>>, sums: &[Scalar<'c>]) -> Vec<Scalar<'c>> {
        let (code, kind) = (self.code, sums[0].kind);
        let width = if kind == Kind::F16 { 2 } else { 1 };
        let operands = chain(factors, sums.chunks(width).map(|lanes| code.vector(lanes))).collect_vec();
        let (register, count) = (kind.vector(width), sums.len() / width);
        let results = code.pure("nvvm.mma.sync", &self.attributes, &operands, register.repeated(count));
        code.members(results, register, count).into_iter().flat_map(|result| code.lanes(result, kind, width)).collect()
    }
}
