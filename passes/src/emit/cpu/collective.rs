//! Reductions and scans. A loop goes along the axis, and shuffles combine the lanes of a vector.

use super::{index::Index, nest::Source, totals::Total, worker::Worker};
use crate::{
    collectives::is_order_free,
    emit::{code::Scalar, control},
};
use itertools::{Itertools, izip};
use std::cell::RefCell;
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Shaped, ops},
};

/// One vector of each input.
type Tuple<'c> = Vec<Scalar<'c>>;

struct Collective<'a, 'c> {
    worker: &'a Worker<'a, 'c>,
    op: OpRef<'c>,
    axis: u32,
    total: Option<Total>,
    sources: Vec<Source<'c>>,
    /// The lowest index bits.
    lanes: LinearMap,
    /// Of the first body that could not be emitted.
    error: RefCell<Option<Error>>,
}

impl<'a, 'c> Collective<'a, 'c> {
    fn new(worker: &'a Worker<'a, 'c>, op: OpRef<'c>, axis: i64) -> Self {
        let (tile, sources) = (op.inputs()[0], worker.sources_of(op));
        let whole = LinearMap::identity(Shaped::of(tile).index_bits());
        // Lanes cannot take different ways through a branch.
        let is_straight = op.descendants().iter().all(|inner| inner.region_count() == 0);
        let count = if is_straight { worker.lanes(tile, whole.bases(), &sources).input_bits() } else { 0 };
        Self {
            worker,
            op,
            axis: axis as u32,
            total: Total::of(op),
            sources,
            lanes: LinearMap::identity(count),
            error: RefCell::new(None),
        }
    }

    fn combine(&self, earlier: &[Scalar<'c>], later: &[Scalar<'c>]) -> Tuple<'c> {
        if let Some(total) = &self.total {
            return vec![total.combine(&self.worker.code, earlier[0], later[0])];
        }
        control::combine(self.worker, self.op, earlier, later).unwrap_or_else(|error| {
            self.error.borrow_mut().get_or_insert(error);
            later.into()
        })
    }

    fn picked(&self, tuple: &[Scalar<'c>], order: impl Iterator<Item = u32>) -> Tuple<'c> {
        let order = order.collect_vec();
        tuple.iter().map(|&vector| self.worker.code.picked(vector, &order)).collect()
    }

    /// Calls `body` with the first vector of each line along the axis.
    fn each_line(&self, mut body: impl FnMut(&Index<'c>)) -> Result<(), Error> {
        let (tile, start) = (Shaped::of(self.op.inputs()[0]), Index::default().with_lanes(self.lanes.clone()));
        self.worker.each(tile, !self.axis & !self.lanes.support(), start, &mut body);
        self.error.take().map_or(Ok(()), Err)
    }

    /// Goes along the axis. `prepare` gets each vector of the inputs, which is then combined with what `carry` made of
    /// the total before. `width` is that of a total.
    fn along(
        &self,
        line: &Index<'c>,
        is_reversed: bool,
        width: usize,
        prepare: impl Fn(Tuple<'c>) -> Tuple<'c>,
        carry: impl Fn(&Index<'c>, Tuple<'c>) -> Tuple<'c>,
    ) -> Tuple<'c> {
        let (worker, code, steps) =
            (self.worker, &self.worker.code, LinearMap::onto(self.axis & !self.lanes.support()));
        let spread = |tuple: Tuple<'c>, width| tuple.into_iter().map(|vector| code.spread(vector, width)).collect_vec();
        let as_total = |vector| self.total.as_ref().map_or(vector, |total| total.of_element(code, vector));
        let unset = |input| code.unset(as_total(Scalar::constant(worker.kind(input), 0)).kind, width);
        let unset = self.op.inputs().into_iter().map(unset).collect_vec();
        let count = 1 << steps.input_bits();
        code.repeat(count, &unset, |counter, before| {
            let place = if is_reversed { code.xor(counter, counter.like(count - 1)) } else { counter };
            let index = line.clone().with_term(place, steps.clone());
            worker.prefetch_share(self.op, place, count);
            let inputs = worker.sparing_padding(&self.op.inputs(), &self.sources, &index, || {
                worker.serve_guests(self.op, &index);
                spread(
                    self.op.inputs().into_iter().map(|input| as_total(worker.evaluate(input, &index))).collect(),
                    index.width(),
                )
            });
            let own = spread(prepare(inputs), width);
            let is_later = code.likely(code.not(code.equals(counter, 0)));
            carry(&index, code.either(is_later, || spread(self.combine(before, &own), width), || own.clone()))
        })
    }

    /// Combines the lanes that differ only in the bits of the axis, one bit of `bits` after another.
    fn fold(&self, mut tuple: Tuple<'c>, bits: impl Iterator<Item = u32>) -> Tuple<'c> {
        let mut left = self.lanes.support();
        for bit in bits {
            let distance = 1 << (left & (bit - 1)).count_ones();
            let earlier = (0..1u32 << left.count_ones()).filter(|lane| lane & distance == 0);
            tuple = self.combine(
                &self.picked(&tuple, earlier.clone()),
                &self.picked(&tuple, earlier.map(|lane| lane + distance)),
            );
            left ^= bit;
        }
        tuple
    }

    /// Gives each lane the total of the lanes up to it. In each round, a half takes the total of the half before it.
    fn prefixes(&self, mut tuple: Tuple<'c>, is_reversed: bool) -> Tuple<'c> {
        let (code, width, within) =
            (&self.worker.code, 1u32 << self.lanes.input_bits(), self.axis & self.lanes.support());
        let mirror = if is_reversed { within } else { 0 };
        for bit in set_bits(within) {
            let end_of_first_half = |lane: u32| ((lane ^ mirror) & !bit | within & (bit - 1)) ^ mirror;
            let combined = self.combine(&self.picked(&tuple, (0..width).map(end_of_first_half)), &tuple);
            let blend =
                (0..width).map(|lane| if (lane ^ mirror) & bit == 0 { lane } else { lane + width }).collect_vec();
            let merge = |(old, new)| code.shuffled(old, code.spread(new, width as usize), &blend);
            tuple = tuple.into_iter().zip(combined).map(merge).collect();
        }
        tuple
    }

    fn define(&self, index: &Index<'c>, tuple: &[Scalar<'c>]) {
        let code = &self.worker.code;
        for (result, &vector) in izip!(self.op.outputs(), tuple) {
            let bits = self.total.as_ref().map_or(vector, |total| total.element_bits(code, vector));
            self.worker.define(result, index, code.bitcast(bits, self.worker.kind(result)));
        }
    }
}

impl<'c> Worker<'_, 'c> {
    pub fn reduce(&self, op: ops::Reduce<'c>) -> Result<(), Error> {
        let work = Collective::new(self, op.operation(), op.axis());
        let (within, kept) = (work.axis & work.lanes.support(), LinearMap::onto(work.lanes.support() & !work.axis));
        let to_result = LinearMap::gathering(!work.axis, Shaped::of(op.inputs()[0]).index_bits());
        work.each_line(|line| {
            // Where the order is free, the lanes meet only once, at the end.
            let total = if is_order_free(op.operation().bodies()[0]) {
                work.fold(work.along(line, false, line.width(), |own| own, |_, total| total), set_bits(within).rev())
            } else {
                work.along(
                    line,
                    false,
                    1 << kept.input_bits(),
                    |own| work.fold(own, set_bits(within)),
                    |_, total| total,
                )
            };
            work.define(&line.with_lanes(kept.clone()).then(&to_result), &total);
        })
    }

    pub fn scan(&self, op: ops::Scan<'c>) -> Result<(), Error> {
        let work = Collective::new(self, op.operation(), op.axis());
        let within = work.axis & work.lanes.support();
        let last = |lane: u32| if op.reverse() { lane & !within } else { lane | within };
        work.each_line(|line| {
            let carry = |index: &Index<'c>, prefixes: Tuple<'c>| {
                work.define(index, &prefixes);
                work.picked(&prefixes, (0..line.width() as u32).map(last))
            };
            work.along(line, op.reverse(), line.width(), |own| work.prefixes(own, op.reverse()), carry);
        })
    }
}
