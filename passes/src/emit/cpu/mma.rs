//! Matrix products. A few rows of sums stay in registers for a whole pass over the depth.

use super::{index::Index, worker::Worker};
use crate::emit::code::{Kind, Scalar};
use itertools::{Itertools, izip};
use tilec_dialect::{
    layout::LinearMap,
    tile_gpu::{Shaped, ops},
};

/// The steps along the depth in one trip of the innermost loop.
const UNROLLED: u64 = 4;

struct Product<'a, 'c> {
    worker: &'a Worker<'a, 'c>,
    op: ops::Mma<'c>,
    /// From the index of a sum to that of the first element of its row or column in each factor.
    to_factors: [LinearMap; 2],
    /// From a step along the depth to what it adds to those indices.
    depth: [LinearMap; 2],
    rows: LinearMap,
}

impl<'c> Worker<'_, 'c> {
    pub fn mma(&self, op: ops::Mma<'c>) {
        let [lhs, rhs, sums] = [op.lhs(), op.rhs(), op.acc()].map(Shaped::of);
        let (rank, index_bits) = (sums.shape.len(), sums.index_bits());
        let (rows, columns) = (sums.axis_mask(rank - 2), sums.axis_mask(rank - 1));
        let depth = [lhs.axis_mask(rank - 1), rhs.axis_mask(rank - 2)];
        let to_factor = |factor: Shaped, dropped: u32, depth: u32| {
            let others = LinearMap::identity(factor.index_bits()).support() & !depth;
            LinearMap::gathering(!dropped, index_bits).then(&LinearMap::onto(others))
        };
        let product = Product {
            worker: self,
            op,
            to_factors: [to_factor(lhs, columns, depth[0]), to_factor(rhs, rows, depth[1])],
            depth: depth.map(LinearMap::onto),
            rows: LinearMap::onto(rows),
        };

        let column_bits = self.vectors.product_column_bits(sums.element().bytes()).min(columns.count_ones() as usize);
        let lanes = LinearMap::identity(column_bits);
        let (row_count, at_once) = (1 << rows.count_ones(), self.vectors.product_rows());
        // One panel of the right factor stays in the nearest cache while all rows pass.
        self.each(sums, !rows & !lanes.support(), Index::default().with_lanes(lanes), &mut |panel| {
            if row_count >= at_once {
                self.code.for_each(row_count / at_once, |group| {
                    product.add_rows(panel, self.code.times(group, at_once), at_once)
                });
            }
            let rest = row_count % at_once;
            if rest > 0 {
                product.add_rows(panel, Scalar::constant(Kind::I64, row_count - rest), rest);
            }
        });
    }
}

impl<'c> Product<'_, 'c> {
    fn add_rows(&self, panel: &Index<'c>, first: Scalar<'c>, count: u64) {
        let (worker, code, op) = (self.worker, &self.worker.code, self.op);
        let rows = (0..count).map(|row| panel.clone().with_term(first.plus(row), self.rows.clone())).collect_vec();
        let initial = rows.iter().map(|row| code.spread(worker.evaluate(op.acc(), row), panel.width())).collect_vec();
        let factor = |side: usize, index: &Index<'c>, step| {
            let index = index.then(&self.to_factors[side]).with_term(step, self.depth[side].clone());
            worker.evaluate([op.lhs(), op.rhs()][side], &index)
        };
        let multiply_add = |a, b, sum: Scalar<'c>| match Shaped::of(op.acc()).element().is_float() {
            true => code.pure("llvm.intr.fmuladd", "", &[a, b, sum], sum.kind),
            false => code.add(code.multiply(a, b), sum),
        };
        let depth = 1 << self.depth[0].input_bits();
        let unrolled = UNROLLED.min(depth);
        let sums = code.repeat(depth / unrolled, &initial, |trip, sums| {
            (0..unrolled).map(|step| code.times(trip, unrolled).plus(step)).fold(sums.to_vec(), |sums, step| {
                let right = factor(1, panel, step);
                izip!(&rows, sums).map(|(row, sum)| multiply_add(factor(0, row, step), right, sum)).collect()
            })
        });
        izip!(&rows, sums).for_each(|(row, sum)| worker.define(op.result(), row, sum));
    }
}
