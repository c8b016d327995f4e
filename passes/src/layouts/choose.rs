//! Picks each node's layout: greedily, largest tiles first, and then again with its neighbours known.

use super::graph::{Edge, Graph, Node, Work};
use crate::hardware::{
    VECTOR_BYTES,
    banks::Accessor,
    bits_within,
    exchange::{Exchange, Wanted},
};
use itertools::Itertools;
use std::{cmp::Reverse, collections::BinaryHeap};
use tilec_dialect::layout::{LANE_BITS, Layout, LinearMap, set_bits};

/// In instructions: a trip through shared memory and its barriers.
const CROSS_WARP_COST: f64 = 24.0;

pub fn layouts(graph: &Graph) -> Vec<Layout> {
    let mut chooser = Chooser { graph, chosen: graph.nodes.iter().map(|node| node.fixed.clone()).collect() };
    let priority = |chooser: &Chooser, node: usize| {
        let has_known_neighbour = chooser.neighbours(node).any(|(_, other)| chooser.chosen[other].is_some());
        (graph.nodes[node].index_bits, !is_access(&graph.nodes[node]), has_known_neighbour, Reverse(node))
    };
    let open = (0..graph.nodes.len()).filter(|&node| !graph.nodes[node].work.is_empty());
    let mut queue: BinaryHeap<_> = open.map(|node| priority(&chooser, node)).collect();
    let mut order = Vec::new();
    while let Some((.., Reverse(node))) = queue.pop() {
        if chooser.chosen[node].is_none() {
            chooser.chosen[node] = Some(chooser.best(node));
            order.push(node);
            let open = chooser.neighbours(node).filter(|&(_, other)| chooser.chosen[other].is_none());
            queue.extend(open.map(|(_, other)| priority(&chooser, other)));
        }
    }
    for node in order {
        chooser.chosen[node] = Some(chooser.best(node));
    }
    // Nodes that merged into others are left over.
    chooser.chosen.into_iter().map(|layout| layout.unwrap_or(Layout::replicated(0, graph.block.thread_bits))).collect()
}

fn is_access(node: &Node) -> bool {
    matches!(node.work.as_slice(), [(Work::Access(_), _)])
}

struct Chooser<'a, 'c> {
    graph: &'a Graph<'c>,
    chosen: Vec<Option<Layout>>,
}

impl<'a> Chooser<'a, '_> {
    fn neighbours(&self, node: usize) -> impl Iterator<Item = (&'a Edge, usize)> + use<'a> {
        let edges = &self.graph.edges;
        let other_end = move |edge: &'a Edge| (edge, if edge.target == node { edge.source.node } else { edge.target });
        self.graph.nodes[node].edges.iter().map(move |&edge| other_end(&edges[edge]))
    }

    fn best(&self, node: usize) -> Layout {
        let suggested = self.neighbours(node).flat_map(|(edge, other)| {
            let theirs = self.chosen[other].clone().or_else(|| self.coalesced(other));
            theirs.map(|theirs| self.across(edge, node, &theirs)).unwrap_or_default()
        });
        let index_bits = self.graph.nodes[node].index_bits;
        let plain = Layout::replicated(index_bits, self.graph.block.thread_bits).filled(u32::MAX);
        let found: Vec<_> = self.chosen[node]
            .clone()
            .into_iter()
            .chain(self.coalesced(node))
            .chain(suggested)
            .chain([plain])
            .chain(self.for_writes(node))
            .collect();
        let axes = self.graph.nodes[node].work.iter().filter_map(|(work, _)| match work {
            Work::Collective(axis) => Some(*axis),
            _ => None,
        });
        let local =
            axes.unique().cartesian_product(&found).map(|(axis, layout)| with_warps_off(layout, axis)).collect_vec();
        // A transposing thread that loads a block, with some of the next layout's registers, has wide accesses only.
        let permutes = |edge: &Edge| edge.bits.ignored() == 0 && !edge.bits.bases().is_sorted();
        let is_permuted = self.neighbours(node).any(|(edge, _)| edge.source.node == node && permutes(edge));
        let blocked = found.iter().filter(|_| is_permuted);
        let blocked = blocked.filter_map(|layout| self.coalesced_keeping(node, layout.register_mask())).collect_vec();
        let costed = found
            .into_iter()
            .chain(local)
            .chain(blocked)
            .unique()
            .map(|layout| (self.total_cost(node, &layout), layout));
        costed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always the plain layout").1
    }

    fn coalesced(&self, node: usize) -> Option<Layout> {
        self.coalesced_keeping(node, 0)
    }

    fn coalesced_keeping(&self, node: usize, kept: u32) -> Option<Layout> {
        match self.graph.nodes[node].work.as_slice() {
            [(Work::Access(reach), _)] => Some(reach.coalesced_keeping(kept, self.graph.block.thread_bits)),
            _ => None,
        }
    }

    /// Each thread writes 16 bytes, and its neighbours follow the tile's own order, or the buffer's.
    fn for_writes(&self, node: usize) -> impl Iterator<Item = Layout> {
        let (Node { index_bits, work, .. }, thread_bits) = (&self.graph.nodes[node], self.graph.block.thread_bits);
        let pairs = work.iter().filter_map(move |(work, _)| {
            let Work::Write { offsets, element_bytes } = work else { return None };
            let piece = offsets.reversed(bits_within(VECTOR_BYTES, *element_bytes)).support();
            let by_offset = set_bits(LinearMap::identity(*index_bits).support() & !piece)
                .sorted_by_key(|&bit| offsets.apply(bit).checked_ilog2());
            let threads = by_offset.chain(std::iter::repeat(0)).take(thread_bits);
            Some([Layout::replicated(*index_bits, thread_bits).filled(!piece), Layout::new(*index_bits, threads)])
        });
        pairs.flatten()
    }

    /// Layouts for `node` that need no conversion from `theirs` at the edge's other end, or a cheap one.
    fn across(&self, edge: &Edge, node: usize, theirs: &Layout) -> Vec<Layout> {
        let tile_bits = edge.source.projection.support().count_ones() as usize;
        let (common, own) = match edge.target == node {
            true => (edge.source.layout(theirs), &edge.bits),
            false => (theirs.mapped(&edge.bits, tile_bits), &edge.source.projection),
        };
        let lifted = common.mapped(&own.reversed(tile_bits), own.input_bits()).filled(own.ignored());
        vec![lifted.clone(), lifted.filled(u32::MAX)]
    }

    fn total_cost(&self, node: usize, layout: &Layout) -> f64 {
        let edge_cost = |(edge, other): (&Edge, usize)| {
            let conversion = |theirs: &Layout| match edge.target == node {
                true => conversion_cost(edge, theirs, layout),
                false => conversion_cost(edge, layout, theirs),
            };
            if other == node {
                return conversion(layout);
            }
            // An access can still follow this node, or keep its own best layout and convert.
            let Some(own_best) = self.coalesced(other) else {
                return self.chosen[other].as_ref().map_or(0.0, conversion);
            };
            let options = self.across(edge, other, layout).into_iter().chain([own_best]);
            let options = self.chosen[other].clone().map_or_else(|| options.collect(), |theirs| vec![theirs]);
            options
                .iter()
                .map(|theirs| self.work_cost(other, theirs) + conversion(theirs))
                .fold(f64::INFINITY, f64::min)
        };
        self.work_cost(node, layout) + self.neighbours(node).map(edge_cost).sum::<f64>()
    }

    fn work_cost(&self, node: usize, layout: &Layout) -> f64 {
        let registers = layout.register_count() as f64;
        let cost = |work: &Work| match work {
            Work::Elementwise => registers,
            Work::Access(reach) => reach.cost(layout),
            Work::Write { offsets, element_bytes } => {
                Accessor::writer(layout, *element_bytes, self.graph.target).cost(offsets, *element_bytes).into()
            }
            Work::Collective(axis) => {
                let results = f64::from(1 << (layout.register_mask() & !axis).count_ones());
                let shuffles = layout.lanes().iter().filter(|&lane| lane & axis != 0).count() as f64;
                let warps = f64::from(1 << (layout.warp_mask() & axis).count_ones());
                registers + 2.0 * shuffles * results + if warps > 1.0 { CROSS_WARP_COST + warps * results } else { 0.0 }
            }
        };
        self.graph.nodes[node].work.iter().map(|(work, frequency)| cost(work) * frequency).sum()
    }
}

fn conversion_cost(edge: &Edge, source: &Layout, target: &Layout) -> f64 {
    let (held, wanted) = (edge.source.layout(source), Wanted::new(target, &edge.bits));
    f64::from(Exchange { held, wanted, element_bytes: edge.element_bytes }.cost()) * edge.frequency
}

/// Trades the warps' bits on `axis` for the highest register bits elsewhere.
fn with_warps_off(layout: &Layout, axis: u32) -> Layout {
    let mut spare = set_bits(layout.register_mask() & !axis).rev();
    let traded =
        layout.threads.bases().iter().enumerate().map(|(bit, &basis)| match bit >= LANE_BITS && basis & axis != 0 {
            true => spare.next().unwrap_or(basis),
            false => basis,
        });
    Layout::new(layout.index_bits, traded)
}
