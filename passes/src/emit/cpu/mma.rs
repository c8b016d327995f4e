//! Matrix products. A few rows of sums stay in registers for a whole pass over the depth.

use super::{index::Index, plan::is_tile, worker::Worker};
use crate::emit::code::Scalar;
use itertools::{Itertools, izip};
use tilec_dialect::{
    ir::prelude::*,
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
    /// How many times `add_rows` runs.
    patches: u64,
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
        let column_bits = self.vectors.patch_column_bits(sums.element().bytes()).min(columns.count_ones() as usize);
        let lanes = LinearMap::identity(column_bits);
        let outer = LinearMap::identity(index_bits).support() & !rows & !lanes.support();
        let (row_count, at_once) = (1u64 << rows.count_ones(), self.vectors.product_rows());
        let groups = row_count.div_ceil(at_once);
        let product = Product {
            worker: self,
            op,
            to_factors: [to_factor(lhs, columns, depth[0]), to_factor(rhs, rows, depth[1])],
            depth: depth.map(LinearMap::onto),
            patches: groups << outer.count_ones(),
        };
        // One panel of the right factor stays in the nearest cache while all rows pass.
        let code = &self.code;
        code.for_each(1 << outer.count_ones(), |number| {
            let panel = Index::default().with_lanes(lanes.clone()).with_term(number, LinearMap::onto(outer));
            let add = |group, count| {
                let rows = (0..count)
                    .map(|row| panel.clone().with_term(code.times(group, at_once).plus(row), LinearMap::onto(rows)));
                product.add_rows(&panel, &rows.collect_vec(), code.add(code.times(number, groups), group));
            };
            if row_count >= at_once {
                code.for_each(row_count / at_once, |group| add(group, at_once));
            }
            if row_count % at_once > 0 {
                add(number.like(groups - 1), row_count % at_once);
            }
        });
    }
}

impl<'c> Product<'_, 'c> {
    /// A condition under which no store writes any of `rows`.
    fn is_unused(&self, rows: &[Index<'c>]) -> Scalar<'c> {
        let stores = self.worker.final_stores.get(&self.op.operation().id());
        // A buffer may not be written yet.
        let is_known =
            |store: &ops::Store<'c>| store.masks().into_iter().all(|mask| self.worker.sources(mask).is_empty());
        stores.filter(|stores| !stores.is_empty() && stores.iter().all(is_known)).map_or(Scalar::FALSE, |stores| {
            let pairs = stores.iter().cartesian_product(rows);
            self.worker.code.all(pairs.map(|(store, row)| self.worker.is_idle(&store.masks(), row)))
        })
    }

    fn add_rows(&self, panel: &Index<'c>, rows: &[Index<'c>], patch: Scalar<'c>) {
        let (worker, code, op) = (self.worker, &self.worker.code, self.op);
        let factor = |side: usize, index: &Index<'c>, step| {
            let index = index.then(&self.to_factors[side]).with_term(step, self.depth[side].clone());
            worker.evaluate([op.lhs(), op.rhs()][side], &index)
        };
        let (kind, is_float) = (worker.kind(op.acc()), Shaped::of(op.acc()).element().is_float());
        let add = |a, b| if is_float { code.binary("llvm.fadd", a, b) } else { code.add(a, b) };
        let multiply_add = |a, b, sum| match is_float {
            true => code.pure("llvm.intr.fmuladd", "", &[a, b, sum], kind),
            false => add(code.multiply(a, b), sum),
        };
        let depth = 1 << self.depth[0].input_bits();
        let (unrolled, trips) = (UNROLLED.min(depth), depth.div_ceil(UNROLLED));
        // A single sum is no buffer's, so it must have a value either way.
        let is_needed = if is_tile(op.result()) { code.not(self.is_unused(rows)) } else { Scalar::TRUE };
        code.when(code.likely(is_needed), || {
            // Adding the accumulator last loses less of it, and keeps the chains of a long loop short.
            let nothing =
                code.spread(Scalar::constant(kind, if is_float { kind.sign_bit() } else { 0 }), panel.width());
            let sums = code.repeat(trips, &vec![nothing; rows.len()], |trip, sums| {
                worker.prefetch_share(op.operation(), code.add(code.times(patch, trips), trip), self.patches * trips);
                (0..unrolled).map(|step| code.times(trip, unrolled).plus(step)).fold(sums.to_vec(), |sums, step| {
                    let right = factor(1, panel, step);
                    izip!(rows, sums).map(|(row, sum)| multiply_add(factor(0, row, step), right, sum)).collect()
                })
            });
            izip!(rows, sums)
                .for_each(|(row, sum)| worker.define(op.result(), row, add(worker.evaluate(op.acc(), row), sum)));
        });
    }
}
