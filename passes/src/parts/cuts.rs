//! Which bits of each tile's index say what part an element belongs to.

use super::carry;
use crate::{
    hardware::mma::Product,
    kernel::Kernel,
    layouts::{Derived, is_only_factor, is_wide},
    rewrite::flows,
};
use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Op, Shaped, ops},
};

/// From a part's number to the index of its first element. With only zeros, each part has the whole tile.
pub type Cut = LinearMap;

#[derive(Clone)]
pub struct Cuts<'c> {
    pub bits: usize,
    /// For the tiles that are not derived.
    pub tiles: FxHashMap<Id, (Value<'c>, Cut)>,
    /// For each user and the position of its operand.
    pub operands: FxHashMap<(Id, usize), (OpRef<'c>, Cut)>,
}

struct Finder<'a, 'c> {
    kernel: Kernel<'c>,
    derived: &'a Derived<'c>,
    /// For a parameter or result of control flow, the operands that reach it.
    incoming: FxHashMap<Id, Vec<(OpRef<'c>, usize)>>,
}

impl<'c> Cuts<'c> {
    /// Cuts each store along the top of one axis, and whatever it depends on to match.
    pub fn find(kernel: Kernel<'c>, derived: &Derived<'c>, bits: usize) -> Option<Self> {
        let all = kernel.ops();
        let edges = all.iter().flat_map(|&op| {
            flows(op).into_iter().flat_map(move |flow| {
                flow.targets.into_iter().zip(flow.first_operand..).map(move |(target, at)| (target.id(), (op, at)))
            })
        });
        let finder = Finder { kernel, derived, incoming: edges.into_group_map().into_iter().collect() };
        let mut cuts = Self { bits, tiles: Default::default(), operands: Default::default() };
        let stores = all.iter().copied().filter_map(ops::Store::of);
        for store in stores.sorted_by_key(|store| std::cmp::Reverse(Shaped::of(store.value()).index_bits())) {
            let tile = Shaped::of(store.value());
            let tops = (0..tile.shape.len()).map(|axis| Cut::new(set_bits(tile.axis_mask(axis)).tail(bits)));
            cuts = tops
                .filter(|cut| cut.input_bits() == bits)
                .find_map(|cut| finder.spread(cuts.clone(), store.operation(), cut))?;
        }
        // What is left gives scalars, or nothing, and every part does all of it.
        for &op in all.iter().filter(|&&op| !derived.is_made_by(op) && Op::of(op).is_some()) {
            if op
                .inputs()
                .iter()
                .enumerate()
                .any(|(at, input)| is_wide(input) && !cuts.operands.contains_key(&(op.id(), at)))
            {
                cuts = finder.spread(cuts, op, Cut::new(vec![0; bits]))?;
            }
        }
        let has_all_edges = finder
            .incoming
            .values()
            .flatten()
            .all(|&(op, at)| !is_wide(&op.inputs()[at]) || cuts.operands.contains_key(&(op.id(), at)));
        let held = cuts.tiles.values().filter(|(tile, _)| !is_only_factor(*tile, true));
        let helps =
            held.max_set_by_key(|(tile, _)| Shaped::of(*tile).index_bits()).iter().all(|(_, cut)| cut.ignored() == 0);
        let has_table = all.iter().any(|op| op.full_name() == ops::Table::NAME);
        let has_one_order = cuts.carried_scans(&all).iter().map(|scan| scan.reverse()).all_equal();
        (has_all_edges && helps && !has_table && has_one_order).then_some(cuts)
    }

    /// The scans among `ops` whose axis is cut.
    pub fn carried_scans(&self, ops: &[OpRef<'c>]) -> Vec<ops::Scan<'c>> {
        let is_cut = |scan: &ops::Scan| {
            self.operands
                .get(&(scan.operation().id(), 0))
                .is_some_and(|(_, cut)| cut.support() & scan.axis() as u32 != 0)
        };
        ops.iter().copied().filter_map(ops::Scan::of).filter(is_cut).collect()
    }
}

impl<'c> Finder<'_, 'c> {
    /// `None` if some tile would have to be cut in two ways.
    fn spread(&self, mut cuts: Cuts<'c>, root: OpRef<'c>, cut: Cut) -> Option<Cuts<'c>> {
        let mut pending = self.needs(root, &cut)?;
        while let Some((user, position, cut)) = pending.pop() {
            let operand = user.inputs()[position];
            if !is_wide(&operand) {
                continue;
            }
            if let Some((_, known)) = cuts.operands.insert((user.id(), position), (user, cut.clone())) {
                (known == cut).then_some(())?;
                continue;
            }
            for source in self.derived.sources(operand) {
                let cut = cut.then(&source.bits);
                let producer = source.value.producer().filter(|&op| Op::of(op).is_some());
                if let Some((_, known)) = cuts.tiles.get(&source.value.id()) {
                    (*known == cut).then_some(())?;
                    continue;
                }
                cuts.tiles.extend(self.siblings(source.value).into_iter().map(|tile| (tile.id(), (tile, cut.clone()))));
                pending.extend(match producer {
                    Some(op) => self.needs(op, &cut)?,
                    None => {
                        self.incoming.get(&source.value.id())?.iter().map(|&(op, at)| (op, at, cut.clone())).collect()
                    }
                });
            }
        }
        Some(cuts)
    }

    /// The tiles that must be cut as `tile` is: its op's other results, or a `for`'s parameter and result.
    fn siblings(&self, tile: Value<'c>) -> Vec<Value<'c>> {
        match self.incoming.get(&tile.id()).and_then(|edges| edges.first()) {
            Some(&(op, at)) => flows(op).iter().filter_map(|flow| flow.target_of(at)).collect(),
            None => tile.producer().into_iter().flat_map(OperationExt::outputs).filter(is_wide).collect(),
        }
    }

    /// How each operand of `op` is cut, if its result or what it stores has `cut`.
    fn needs(&self, op: OpRef<'c>, cut: &Cut) -> Option<Vec<(OpRef<'c>, usize, Cut)>> {
        let inputs = op.inputs();
        let same = |cut: Cut| vec![cut; inputs.len()];
        let cuts = match Op::of(op)? {
            Op::Mma(product) => {
                let factors = |lhs: Value| {
                    Product::new(Shaped::of(lhs), Shaped::of(product.acc()), self.kernel.target)
                        .sum_to_factors()
                        .map(|map| cut.then(&map))
                };
                chain!(
                    factors(product.lhs()),
                    [cut.clone()],
                    product.scales().first().map(|&scale| factors(scale)).into_iter().flatten()
                )
                .collect()
            }
            Op::Reduce(reduce) => same(cut.then(&LinearMap::onto(!reduce.axis() as u32))),
            Op::Scan(scan)
                if cut.support() & scan.axis() as u32 != 0 && !carry::is_possible(self.kernel, scan, cut) =>
            {
                return None;
            }
            Op::Rearrange(slice) if slice.shift().is_some() && cut.support() != 0 => return None,
            Op::Rearrange(slice) => same(cut.then(&LinearMap::from_attribute(slice.bits()))),
            _ => same(cut.clone()),
        };
        Some(cuts.into_iter().enumerate().map(|(position, cut)| (op, position, cut)).collect())
    }
}
