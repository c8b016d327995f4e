//! Which tiles are kept in memory, and which are computed again by each nest of loops that reads them.

use super::costs::Costs;
use crate::{
    analysis::{Patterns, Timeline},
    rewrite::{flows, loop_depth},
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Access, Element, Op, Shaped, ops},
};

/// Reading an array again costs no more than reading a copy, but for the checks of its masks.
const MAX_RELOADS: usize = 3;
/// These bound the code of one nest, and the depth of the walk that writes it.
const MAX_DEPTH: u32 = 96;
const MAX_ROUTES: usize = 8;

/// How a nest reads a tile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Way {
    /// Each element once, at the nest's own index.
    InStep,
    /// Each element at most once.
    Moved,
    Repeatedly,
}

#[derive(Clone, Copy)]
pub struct Reader<'c> {
    /// The op whose nest it is.
    pub op: OpRef<'c>,
    pub way: Way,
    /// Tells apart the reads of one op that cannot share their work.
    route: u64,
}

#[derive(Default)]
struct Demand<'c> {
    readers: Vec<Reader<'c>>,
    /// Whether addresses or masks come from it. An access must see how they are computed to know them adjacent.
    is_addressing: bool,
    depth: u32,
}

pub struct Kept<'c> {
    pub tile: Value<'c>,
    /// The op whose nest writes it.
    pub writer: OpRef<'c>,
    pub readers: Vec<Reader<'c>>,
}

/// Whether `value` has several elements. A single one stays in a register.
pub fn is_tile(value: Value) -> bool {
    Shaped::of_type(value.r#type()).is_some_and(|tile| tile.index_bits() > 0)
}

/// Whether any of the op's results can be computed on its own, at any time.
pub fn is_pointwise(op: OpRef) -> bool {
    match Op::of(op) {
        Some(Op::Map(_) | Op::Rearrange(_) | Op::Iota(_) | Op::Table(_)) => true,
        _ => ops::Load::of(op).is_some_and(|load| load.semantics().is_none()),
    }
}

/// The kept tiles, the last first. `ops` are a kernel's, in program order.
pub fn kept_tiles<'c>(ops: &[OpRef<'c>], timeline: &Timeline, patterns: &Patterns, costs: &Costs) -> Vec<Kept<'c>> {
    let is_fence = |&op: &OpRef<'c>| Access::of(op).is_some() && !is_pointwise(op);
    let fences = ops.iter().copied().filter(is_fence).map(|op| timeline.op(op).first).collect();
    let mut planner = Planner {
        timeline,
        patterns,
        fences,
        costs,
        factors: ops.iter().copied().filter_map(ops::Mma::of).flat_map(|op| [op.lhs().id(), op.rhs().id()]).collect(),
        demands: Default::default(),
        kept: Vec::new(),
    };
    ops.iter().rev().for_each(|&op| planner.visit(op));
    planner.kept
}

/// The kernel's parameter that `pointer` is offset from, if that is known.
fn parameter(mut pointer: Value) -> Option<Value> {
    while let Some(op) = pointer.producer() {
        pointer = *op.inputs().first().filter(|_| matches!(Op::of(op), Some(Op::Map(_) | Op::Rearrange(_))))?;
        matches!(Shaped::of(pointer).element(), Element::Pointer(_)).then_some(())?;
    }
    pointer.home().parent_operation().and_then(cuda_tile::ops::Entry::of).map(|_| pointer)
}

struct Planner<'a, 'c> {
    timeline: &'a Timeline,
    patterns: &'a Patterns,
    /// The positions of the accesses that no load may pass.
    fences: Vec<usize>,
    costs: &'a Costs,
    factors: FxHashSet<Id>,
    demands: FxHashMap<Id, Demand<'c>>,
    kept: Vec<Kept<'c>>,
}

impl<'c> Planner<'_, 'c> {
    fn position(&self, op: OpRef) -> usize {
        self.timeline.op(op).first
    }

    fn take(&mut self, tile: Value<'c>) -> Demand<'c> {
        let mut demand = self.demands.remove(&tile.id()).unwrap_or_default();
        let depth = tile.producer().map_or(usize::MAX, loop_depth);
        for reader in demand.readers.iter_mut().filter(|reader| loop_depth(reader.op) > depth) {
            reader.way = Way::Repeatedly;
        }
        demand.readers.sort_by_key(|reader| (self.position(reader.op), reader.route, reader.way));
        demand.readers.dedup_by_key(|reader| (reader.op.id(), reader.route, reader.way));
        demand
    }

    /// All that reads an op's results comes after it, so it has been visited.
    fn visit(&mut self, op: OpRef<'c>) {
        let own_nest =
            |writer| Demand { readers: vec![Reader { op: writer, way: Way::InStep, route: 0 }], ..Demand::default() };
        if !is_pointwise(op) || !is_tile(op.output()) {
            let parameters = op.bodies().into_iter().flat_map(BlockExt::parameters);
            for tile in parameters.chain(op.outputs()).filter(|&value| is_tile(value)) {
                let readers = self.take(tile).readers;
                self.kept.push(Kept { tile, writer: op, readers });
            }
            return self.pass_on(op, &own_nest(op));
        }
        let demand = self.take(op.output());
        if !self.must_keep(op, &demand) {
            return self.pass_on(op, &demand);
        }
        let writer = self.first_reader_in_step(op, &demand.readers).unwrap_or(op);
        self.kept.push(Kept { tile: op.output(), writer, readers: demand.readers });
        self.pass_on(op, &own_nest(writer));
    }

    /// Those that compute `op` read its operands.
    fn pass_on(&mut self, op: OpRef<'c>, demand: &Demand<'c>) {
        let (known, is_flow) = (Op::of(op), !flows(op).is_empty());
        for (position, input) in op.inputs().into_iter().enumerate().filter(|&(_, input)| is_tile(input)) {
            let is_addressing =
                Access::of(op).is_some_and(|access| access.pointer == input || access.masks.contains(&input));
            let way = match known {
                _ if is_addressing => Way::Repeatedly,
                Some(Op::Rearrange(op)) => match LinearMap::from_attribute(op.bits()) {
                    bits if bits == LinearMap::identity(Shaped::of(input).index_bits()) => Way::InStep,
                    bits if bits.ignored() == 0 => Way::Moved,
                    _ => Way::Repeatedly,
                },
                Some(Op::Mma(_)) if position < 2 => Way::Repeatedly,
                Some(Op::Load(_)) => Way::Repeatedly,
                Some(Op::Store(store)) if store.semantics().is_none() => Way::InStep,
                Some(Op::Map(_) | Op::Mma(_) | Op::Reduce(_) | Op::Scan(_)) => Way::InStep,
                _ if is_flow => Way::InStep,
                _ => Way::Moved,
            };
            let route = |earlier: u64| match known {
                Some(Op::Rearrange(_)) if way != Way::InStep => {
                    FxBuildHasher.hash_one((earlier, self.timeline.op(op).first))
                }
                _ if is_flow => position as u64,
                _ => earlier,
            };
            let readers =
                demand.readers.iter().map(|old| Reader { op: old.op, way: old.way.max(way), route: route(old.route) });
            let wanted = self.demands.entry(input.id()).or_default();
            wanted.readers.extend(readers);
            wanted.is_addressing |= (is_addressing || demand.is_addressing) && !Shaped::of(input).element().is_float();
            wanted.depth = wanted.depth.max(demand.depth + 1);
        }
    }

    fn must_keep(&self, op: OpRef<'c>, Demand { readers, is_addressing, depth }: &Demand<'c>) -> bool {
        let is_read_once = readers.len() <= 1 && readers.iter().all(|reader| reader.way != Way::Repeatedly);
        let has_many_routes = readers.chunk_by(|a, b| a.op == b.op).any(|routes| routes.len() > MAX_ROUTES);
        match Op::of(op) {
            _ if self.factors.contains(&op.output().id()) => true,
            Some(Op::Load(load)) => {
                readers.len() > MAX_RELOADS || !readers.iter().all(|reader| self.can_wait(load, reader))
            }
            Some(Op::Map(_) | Op::Rearrange(_)) if *depth > MAX_DEPTH => true,
            Some(Op::Map(_)) if has_many_routes => true,
            Some(Op::Map(_)) => !is_read_once && !is_addressing && self.costs.is_high(op.output()),
            _ => false,
        }
    }

    /// Whether a load can happen in `reader`'s nest, a vector at a time.
    fn can_wait(&self, load: ops::Load<'c>, reader: &Reader<'c>) -> bool {
        let is_by_rows = |pointer| self.patterns.likely_run(pointer).first().is_none_or(|&bit| bit == 1);
        let fences_before = |op| self.fences.partition_point(|&fence| fence < self.position(op));
        let is_apart = |store: ops::Store<'c>| {
            let parameters = parameter(load.pointer()).zip(parameter(store.pointer()));
            !load.done().is_used()
                && parameters.is_some_and(|(read, written)| read != written)
                && is_by_rows(store.pointer())
        };
        reader.way == Way::InStep
            && is_by_rows(load.pointer())
            && fences_before(load.operation()) == fences_before(reader.op)
            && ops::Mma::of(reader.op).is_none()
            && ops::Store::of(reader.op).is_none_or(is_apart)
    }

    /// A nest that reads all of a tile before any other does can write it on the way, which saves a pass over it.
    fn first_reader_in_step(&self, op: OpRef<'c>, readers: &[Reader<'c>]) -> Option<OpRef<'c>> {
        let first = readers.first()?.op;
        let suits = |reader: &Reader<'c>| {
            reader.way == Way::InStep && ops::Load::of(op).is_none_or(|load| self.can_wait(load, reader))
        };
        let visits_all = matches!(Op::of(first), Some(Op::Reduce(_) | Op::Map(_))) && first.home() == op.home();
        (visits_all && readers.iter().take_while(|reader| reader.op == first).all(suits)).then_some(first)
    }
}
