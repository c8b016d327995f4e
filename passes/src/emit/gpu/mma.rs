//! Matrix products whose factors are in registers: `mma.sync`, or single multiply-adds.

use super::thread::{Registers, Thread, kind_of};
use crate::emit::code::{Kind, Scalar};
use crate::hardware::mma::{COLUMN_BITS, Instruction, Product};
use itertools::{Itertools, chain, iproduct};
use tilec_dialect::{
    cuda_tile::{Number, Signedness::Unsigned},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Shaped, ops},
};

/// A factor or its scales, as one thread has them.
pub struct Factor<'c> {
    registers: Registers<'c>,
    /// To a register, from an index of the sum and from a position along K.
    from_sum: LinearMap,
    from_depth: LinearMap,
}

impl<'c> Factor<'c> {
    /// Past the end of K there are zeros.
    fn element(&self, sum_index: u32, depth: u32) -> Scalar<'c> {
        match depth >> self.from_depth.input_bits() {
            0 => self.registers[(self.from_sum.apply(sum_index) | self.from_depth.apply(depth)) as usize],
            _ => self.registers[0].like(0),
        }
    }

    fn elements(&self, sum_index: u32, depth: u32, count: u32) -> Vec<Scalar<'c>> {
        (depth..depth + count).map(|depth| self.element(sum_index, depth)).collect()
    }
}

/// PTX's names for the types of the two factors.
pub fn factor_types(op: ops::Mma) -> [String; 2] {
    [op.lhs_unsigned(), op.rhs_unsigned()].map(|is_unsigned| match Shaped::of(op.lhs()).element().number() {
        Number::I8 if !op.scales().is_empty() => "e2m1".into(),
        Number::I8 => (if is_unsigned { "u8" } else { "s8" }).into(),
        Number::F8E4M3FN => "e4m3".into(),
        Number::F8E5M2 => "e5m2".into(),
        number => number.to_string(),
    })
}

fn halves(has_two: bool, second: u32) -> Vec<u32> {
    chain([0], has_two.then_some(second)).collect()
}

impl<'c> Thread<'_, 'c> {
    /// `side` is 0 for `lhs` and 1 for `rhs`.
    pub fn factor(&self, tile: Value<'c>, product: &Product, side: usize) -> Factor<'c> {
        let to_register = self.block.layout(tile).to_register();
        let depth = LinearMap::new((0..product.depth).map(|bit| product.depth_steps()[side] << bit));
        let from_sum = product.sum_to_factors()[side].then(&to_register);
        Factor { registers: self.get(tile), from_sum, from_depth: depth.then(&to_register) }
    }

    /// The registers that one instruction takes of a factor. `rows` are those that a thread has of `lhs`.
    pub fn fragment(
        &self,
        product: &Product,
        factor: &Factor<'c>,
        corner: u32,
        rows: &[u32],
        depth: u32,
    ) -> Vec<Scalar<'c>> {
        let (code, Some(Instruction { depth_bits, packed_bits, .. })) = (&self.code, product.instruction) else {
            return Vec::new();
        };
        // Where K is shorter than the instruction's, some lanes hold copies, which must count as zeros.
        let missing_lanes = 3 & u64::MAX << product.depth.saturating_sub(packed_bits).min(2);
        let is_real = code.equals(code.masked(self.number, missing_lanes), 0);
        let word = |(half, row): (u32, &u32)| {
            let word = code.pack(&factor.elements(corner | row, depth + half, 1 << packed_bits))[0];
            code.select(is_real, word, word.like(0))
        };
        iproduct!(halves(depth_bits > packed_bits + 2, 4 << packed_bits), rows).map(word).collect()
    }

    pub fn mma(&self, op: ops::Mma<'c>) {
        let (product, layout) = (Product::of(op, self.kernel.target), self.block.layout(op.acc()));
        let (lhs, rhs) = (self.factor(op.lhs(), &product, 0), self.factor(op.rhs(), &product, 1));
        let mut sums = self.get(op.acc()).to_vec();
        let Some(instruction) = product.instruction else {
            for depth in 0..1 << product.depth {
                for (sum, index) in sums.iter_mut().zip(layout.register_indices()) {
                    let operands = [lhs.element(index, depth), rhs.element(index, depth), *sum];
                    *sum = self.code.pure("llvm.intr.fma", "", &operands, sum.kind);
                }
            }
            return self.set(op.result(), sums);
        };

        let runs =
            op.scales().first().map(|&scale| Product::new(Shaped::of(scale), Shaped::of(op.acc()), self.kernel.target));
        let scales =
            runs.iter().flat_map(|runs| [0, 1].map(|side| self.factor(op.scales()[side], runs, side))).collect_vec();
        let run_bits = runs.map_or(0, |runs| product.depth - runs.depth);

        let rows = halves(instruction.row_bits > 3, product.row(3));
        let own = iproduct!(&rows, [0, product.column(0)]).map(|(row, column)| row | column).collect_vec();
        let corners = LinearMap::onto(layout.register_mask() & !own[own.len() - 1]).outputs();
        let (to_register, types) = (layout.to_register(), factor_types(op));
        for (depth, &corner) in iproduct!((0..1 << product.depth).step_by(1 << instruction.depth_bits), &corners) {
            let factors = [
                self.fragment(&product, &lhs, corner, &rows, depth),
                self.fragment(&product, &rhs, corner, &[0], depth),
            ];
            let scales = scales
                .iter()
                .map(|scale| scale.elements(corner, depth >> run_bits, 1 << (instruction.depth_bits - run_bits)));
            let registers = own.iter().map(|index| to_register.apply(corner | index) as usize).collect_vec();
            let given = registers.iter().map(|&register| sums[register]).collect_vec();
            let results = match types[0].as_str() {
                "e4m3" | "e5m2" | "e2m1" => self.narrow_float_mma(&types[0], &factors, &given, &scales.collect_vec()),
                _ => self.nvvm_mma(&types, instruction, &factors, &given, kind_of(op.lhs())),
            };
            registers.into_iter().zip(results).for_each(|(register, sum)| sums[register] = sum);
        }
        self.set(op.result(), sums);
    }

    fn nvvm_mma(
        &self,
        [a, b]: &[String; 2],
        instruction: Instruction,
        factors: &[Vec<Scalar<'c>>; 2],
        sums: &[Scalar<'c>],
        element: Kind,
    ) -> Vec<Scalar<'c>> {
        let (code, kind) = (&self.code, sums[0].kind);
        let factor_kind = match element {
            Kind::F16 => Kind::F16.vector(2),
            Kind::F64 => Kind::F64,
            _ => Kind::I32,
        };
        let width = if kind == Kind::F16 { 2 } else { 1 };
        let (register, count) = (kind.vector(width), sums.len() / width);
        let words = factors.iter().flatten().map(|&word| code.bitcast(word, factor_kind));
        let operands = chain(words, sums.chunks(width).map(|lanes| code.vector(lanes))).collect_vec();

        let (m, n, k) = (1 << instruction.row_bits, 1 << COLUMN_BITS, 1 << instruction.depth_bits);
        let (left, right) = (factors[0].len(), factors[1].len());
        let overflow = if element == Kind::I8 { ", intOverflowBehavior = #nvvm.mma_int_overflow<wrapped>" } else { "" };
        let attributes = format!(
            "shape = #nvvm.shape<m = {m}, n = {n}, k = {k}>, layoutA = #nvvm.mma_layout<row>, \
             layoutB = #nvvm.mma_layout<col>, multiplicandAPtxType = #nvvm.mma_type<{a}>, \
             multiplicandBPtxType = #nvvm.mma_type<{b}>, operandSegmentSizes = array<i32: {left}, {right}, {count}>{overflow}"
        );
        let results = code.pure("nvvm.mma.sync", &attributes, &operands, register.repeated(count));
        code.members(results, register, count).into_iter().flat_map(|result| code.lanes(result, kind, width)).collect()
    }

    /// `nvvm.mma.sync` lacks these types. `scales` is empty, or has each factor's for this instruction.
    fn narrow_float_mma(
        &self,
        name: &str,
        [lhs, rhs]: &[Vec<Scalar<'c>>; 2],
        sums: &[Scalar<'c>],
        scales: &[Vec<Scalar<'c>>],
    ) -> Vec<Scalar<'c>> {
        let (code, ptx) = (&self.code, self.code.assembly_for(Kind::F32, sums.len()));
        let (form, scale_type) = match scales.first().map(Vec::len) {
            None => ("m16n8k32.row.col", ""),
            Some(1) => ("m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X", ".ue8m0"),
            Some(2) => ("m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::2X", ".ue8m0"),
            Some(_) => ("m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X", ".ue4m3"),
        };
        let scales = scales
            .iter()
            .map(|bytes| format!("{}, {{0, 0}}", ptx.input(code.resize(code.pack(bytes)[0], Kind::I32, Unsigned))));
        let operands = chain([ptx.outputs(), ptx.inputs(lhs), ptx.inputs(rhs), ptx.inputs(sums)], scales).join(", ");
        ptx.run(&format!("mma.sync.aligned.{form}.f32.{name}.{name}.f32{scale_type} {operands};"))
    }
}
