//! Reductions and scans within a warp. Both merge pairs of neighbouring segments, one index bit at a time.

use super::thread::{Thread, kind_of, not_lowered};
use crate::emit::code::Scalar;
use crate::{
    collectives::{is_commutative, is_order_free},
    emit::control::{self},
};
use itertools::{Itertools, izip};
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{Layout, LinearMap, set_bits},
    tile_gpu::ops,
};

/// One element of each input.
type Tuple<'c> = Vec<Scalar<'c>>;

/// A segment's total and its neighbour's, in the order of the axis.
struct Pair<'c> {
    earlier: Tuple<'c>,
    later: Tuple<'c>,
}

impl<'c> Thread<'_, 'c> {
    fn tuples(&self, tiles: &[Value<'c>]) -> Vec<Tuple<'c>> {
        let tiles = tiles.iter().map(|&tile| self.get(tile)).collect_vec();
        (0..tiles[0].len()).map(|register| tiles.iter().map(|tile| tile[register]).collect()).collect()
    }

    fn set_tuples(&self, op: OpRef<'c>, tuples: &[Tuple<'c>]) {
        for (position, result) in op.outputs().into_iter().enumerate() {
            self.set(result, tuples.iter().map(|tuple| tuple[position]));
        }
    }

    fn combine(&self, op: OpRef<'c>, earlier: &Tuple<'c>, later: &Tuple<'c>) -> Result<Tuple<'c>, Error> {
        control::combine(self, op, earlier, later)
    }

    fn choose(&self, condition: Scalar<'c>, yes: &Tuple<'c>, no: &Tuple<'c>) -> Tuple<'c> {
        yes.iter().zip(no).map(|(&yes, &no)| self.code.select(condition, yes, no)).collect()
    }

    /// The bit of the lane's number that selects `bit`, and whether this lane holds the later segment.
    fn lane_of(&self, layout: &Layout, bit: u32, reverse: bool) -> (u32, Scalar<'c>) {
        let lane = layout.to_thread().apply(bit);
        (lane, self.code.equals(self.code.masked(self.number, lane.into()), if reverse { 0 } else { lane.into() }))
    }

    fn across_lanes(&self, own: &Tuple<'c>, lane: u32, is_later: Scalar<'c>) -> Pair<'c> {
        let other = own.iter().map(|&value| self.code.shuffle("bfly", value, Scalar::int(lane))).collect();
        Pair { earlier: self.choose(is_later, &other, own), later: self.choose(is_later, own, &other) }
    }

    fn local_layout(&self, op: OpRef<'c>, axis: u32) -> Result<Layout, Error> {
        Some(self.block.layout(op.inputs()[0]))
            .filter(|layout| layout.warp_mask() & axis == 0)
            .ok_or_else(|| not_lowered(op))
    }

    pub fn reduce(&self, reduce: ops::Reduce<'c>) -> Result<(), Error> {
        let (op, axis) = (reduce.operation(), reduce.axis() as u32);
        let layout = self.local_layout(op, axis)?;
        let (commutes, is_free) = (is_commutative(op.bodies()[0]), is_order_free(op.bodies()[0]));
        let (mut totals, mut registers) = (self.tuples(&reduce.inputs()), layout.register_mask());
        // Where the order is free, registers go first, which leaves fewer values to shuffle.
        for bit in set_bits(axis).sorted_by_key(|bit| is_free && bit & layout.register_mask() == 0) {
            let pairs: Vec<_> = if bit & registers != 0 {
                let distance = 1 << (registers & (bit - 1)).count_ones();
                let (early, late) = if reduce.reverse() { (distance, 0) } else { (0, distance) };
                registers ^= bit;
                let lows = (0..totals.len()).filter(|register| register & distance == 0);
                lows.map(|low| Pair { earlier: totals[low + early].clone(), later: totals[low + late].clone() })
                    .collect()
            } else {
                let (lane, is_later) = self.lane_of(&layout, bit, reduce.reverse());
                totals
                    .iter()
                    .map(|own| self.across_lanes(own, lane, if commutes { Scalar::TRUE } else { is_later }))
                    .collect()
            };
            totals = pairs.iter().map(|pair| self.combine(op, &pair.earlier, &pair.later)).try_collect()?;
        }
        self.set_tuples(op, &totals);
        Ok(())
    }

    pub fn scan(&self, scan: ops::Scan<'c>) -> Result<(), Error> {
        let (op, axis) = (scan.operation(), scan.axis() as u32);
        let layout = self.local_layout(op, axis)?;
        let mut totals = self.tuples(&scan.inputs());
        let identity =
            izip!(scan.inputs(), scan.identities()).map(|(input, &bits)| Scalar::constant(kind_of(input), bits as u64));
        let mut prefixes = if scan.exclusive() { vec![identity.collect(); totals.len()] } else { totals.clone() };
        // A combiner need not be able to take the identity twice: that of a log-sum-exp gives NaN.
        let mut has_elements = vec![if scan.exclusive() { Scalar::FALSE } else { Scalar::TRUE }; totals.len()];
        let extended = |earlier: &Tuple<'c>, prefix: &Tuple<'c>, has_elements: Scalar<'c>| -> Result<_, Error> {
            match has_elements == Scalar::FALSE {
                true => Ok(earlier.clone()),
                false => Ok(self.choose(has_elements, &self.combine(op, earlier, prefix)?, earlier)),
            }
        };
        for bit in set_bits(axis) {
            let distance = layout.to_register().apply(bit) as usize;
            let mut merged = Vec::new();
            for (register, prefix) in prefixes.iter_mut().enumerate() {
                let (pair, is_later) = if distance != 0 {
                    let early = if scan.reverse() { register | distance } else { register & !distance };
                    let pair = Pair { earlier: totals[early].clone(), later: totals[early ^ distance].clone() };
                    (pair, if early == register { Scalar::FALSE } else { Scalar::TRUE })
                } else {
                    let (lane, is_later) = self.lane_of(&layout, bit, scan.reverse());
                    (self.across_lanes(&totals[register], lane, is_later), is_later)
                };
                if is_later != Scalar::FALSE {
                    *prefix = self.choose(is_later, &extended(&pair.earlier, prefix, has_elements[register])?, prefix);
                    has_elements[register] = self.code.any([has_elements[register], is_later]);
                }
                merged.push(self.combine(op, &pair.earlier, &pair.later)?);
            }
            totals = merged;
        }
        if !scan.seeds().is_empty() {
            let seeds = self.tuples(&scan.seeds());
            let to_seed = LinearMap::gathering(layout.register_mask() & !axis, layout.index_bits);
            for (prefix, index, has_elements) in izip!(&mut prefixes, layout.register_indices(), has_elements) {
                *prefix = extended(&seeds[to_seed.apply(index) as usize], prefix, has_elements)?;
            }
        }
        self.set_tuples(op, &prefixes);
        Ok(())
    }
}
