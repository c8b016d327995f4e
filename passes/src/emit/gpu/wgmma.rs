//! Matrix products that a warpgroup starts, on factors in shared memory, and later waits for.

use super::{
    mma::factor_types,
    thread::{Thread, kind_of},
};
use crate::emit::code::{Kind, Scalar};
use crate::hardware::{
    VECTOR_BYTES,
    mma::{Product, WARPGROUP_ROW_BITS, WARPGROUP_THREAD_BITS},
    wgmma::Matrix,
};
use itertools::{Itertools, iproduct};
use tilec_dialect::{
    ir::prelude::*,
    layout::{LANE_BITS, LinearMap},
    tile_gpu::{Shaped, ops},
};

/// One instruction takes at most 256 columns.
const MAX_COLUMN_BITS: usize = 8;

impl<'c> Thread<'_, 'c> {
    /// Sums of `f16` go two to a register.
    fn sum_registers(&self, sums: &[Scalar<'c>]) -> Vec<Scalar<'c>> {
        if sums[0].kind == Kind::F16 { self.code.pack(sums) } else { sums.to_vec() }
    }

    fn sum_elements(&self, registers: Vec<Scalar<'c>>, kind: Kind) -> Vec<Scalar<'c>> {
        if kind == Kind::F16 { self.code.unpack(&registers, kind) } else { registers }
    }

    /// All instructions are one piece of PTX, so that nothing comes between the fence and the commit.
    pub fn warpgroup_mma(&self, op: ops::Mma<'c>) {
        let (code, product, layout) = (&self.code, Product::of(op, self.kernel.target), self.block.layout(op.acc()));
        let (kind, element_bytes) = (kind_of(op.acc()), kind_of(op.rhs()).bytes());
        let own_columns = (0..product.columns.min(MAX_COLUMN_BITS)).map(|bit| product.column(bit));
        let columns = own_columns.take_while(|bit| bit & layout.warp_mask() == 0).collect_vec();
        let rows = (0..WARPGROUP_ROW_BITS).map(|bit| product.row(bit)).collect_vec();
        let members = LinearMap::new([columns[0], rows[3]].into_iter().chain(columns[3..].to_vec()));
        let corners = LinearMap::onto(layout.register_mask() & !members.support()).outputs();
        let members = members.then(&layout.to_register()).outputs();

        let group = code.shift_down(self.warp_number(), (WARPGROUP_THREAD_BITS - LANE_BITS) as u32);
        let groups = LinearMap::new(layout.threads.bases()[WARPGROUP_THREAD_BITS..].to_vec());
        let in_shared = |side: usize, buffer: Value<'c>, across: &[u32]| {
            let (from_sum, step) = (product.sum_to_factors()[side].clone(), product.depth_steps()[side]);
            let across = across.iter().map(|&bit| from_sum.apply(bit)).collect_vec();
            let matrix = Matrix::new(&Shaped::of(buffer).offsets()?, element_bytes, step, &across);
            let own = code.linear(group, &groups.then(&from_sum).then(&matrix.bytes));
            // Only the slot changes from trip to trip, so it is added last.
            let slot =
                buffer.producer().and_then(ops::View::of).and_then(|view| ops::Slot::of(view.buffer().producer()?));
            let (start, offset) =
                code.add(code.bits(self.scalar(slot.map_or(buffer, |slot| slot.buffer()))), own).parts();
            const ADDRESS_FIELD: u64 = 0x3FFF;
            let first = code.masked(code.shift_down(start, VECTOR_BYTES.ilog2()), ADDRESS_FIELD);
            let slot = slot.map_or(Scalar::int(0), |slot| self.scalar(slot.index()));
            let field = code.add(first, code.times(slot, (Shaped::of(buffer).bytes() / VECTOR_BYTES).into()));
            let is_transposed = matrix.is_transposed;
            let descriptor = move |corner: u32, depth: u32| {
                let bytes = offset + u64::from(matrix.bytes.apply(from_sum.apply(corner) | (depth * step)));
                (field, matrix.descriptor + bytes / u64::from(VECTOR_BYTES))
            };
            Some((descriptor, is_transposed))
        };
        let (lhs, rhs) = (in_shared(0, op.lhs(), &rows), in_shared(1, op.rhs(), &columns).expect("rhs is a buffer"));
        let lhs_registers = lhs.is_none().then(|| self.factor(op.lhs(), &product, 0));

        let [a, b] = factor_types(op);
        let depth_bits = product.instruction.map_or(0, |instruction| instruction.depth_bits);
        let sum_type = if kind == Kind::I32 { "s32".into() } else { kind.to_string() };
        let opcode =
            format!("wgmma.mma_async.sync.aligned.m64n{}k{}.{sum_type}.{a}.{b}", 1 << columns.len(), 1 << depth_bits);
        let signs = if kind == Kind::I32 { "" } else { ", 1, 1" };
        let sides = lhs.iter().chain([&rhs]).filter(|_| element_bytes == 2);
        let transposes = sides.map(|(_, is_transposed)| format!(", {}", u8::from(*is_transposed))).join("");

        let sums = self.sum_registers(&self.get(op.acc()));
        let starts_at_zero = sums.iter().all(|sum| sum.known() == Some(0));
        let ptx = code.assembly_for(sums[0].kind, sums.len());
        let per_register = layout.register_count() / sums.len();
        // Descriptors are made in here, or LLVM would keep each in registers of its own.
        let mut text = String::from("{\n\t.reg .b32 low;\n\t.reg .b64 lhs, rhs;\n\twgmma.fence.sync.aligned;\n");
        let describe = |name: &str, (base, fields): (Scalar<'c>, u64)| {
            let (low, high) = (fields as u32, fields >> 32);
            format!("\tadd.s32 low, {}, {low:#x};\n\tmov.b64 {name}, {{low, {high:#x}}};\n", ptx.input(base))
        };
        for (depth, &corner) in iproduct!((0..1 << product.depth).step_by(1 << depth_bits), &corners) {
            let first = layout.to_register().apply(corner);
            let own = members
                .iter()
                .step_by(per_register)
                .map(|member| format!("${}", (first | member) as usize / per_register));
            text += &describe("rhs", rhs.0(corner, depth));
            text.extend(lhs.iter().map(|(descriptor, _)| describe("lhs", descriptor(corner, depth))));
            let fragment = |factor| ptx.inputs(&self.fragment(&product, factor, corner, &[0, rows[3]], depth));
            let left = lhs_registers.as_ref().map_or("lhs".into(), fragment);
            let keeps_sum = u8::from(depth > 0 || !starts_at_zero);
            text += &format!("\t{opcode} {{{}}}, {left}, rhs, {keeps_sum}{signs}{transposes};\n", { own }.join(", "));
        }
        if !starts_at_zero {
            ptx.update(&sums);
        }
        self.set(op.result(), self.sum_elements(ptx.run(&(text + "\twgmma.commit_group.sync.aligned;\n\t}")), kind));
    }

    /// The sums pass through the wait, so that nothing reads them before it.
    pub fn mma_wait(&self, op: ops::MmaWait<'c>) {
        let sums = self.sum_registers(&self.get(op.sum()));
        let ptx = self.code.assembly_for(sums[0].kind, sums.len());
        ptx.update(&sums);
        let done = ptx.run(&format!("wgmma.wait_group.sync.aligned {};", op.pending()));
        self.set(op.result(), self.sum_elements(done, kind_of(op.sum())));
    }

    /// Follows writes to `buffers`, which tensor cores would not see otherwise.
    pub fn publish(&self, buffers: &[Value<'c>]) {
        if buffers.iter().any(|&buffer| crate::memory::is_read_by_warpgroups(buffer)) {
            self.fence_proxies();
        }
    }
}
