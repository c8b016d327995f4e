//! The choice of layouts, as a graph with costs.

use super::{
    derived::{Derived, is_wide},
    products,
};
use crate::{
    analysis::{Patterns, Reach},
    hardware::{mma::Product, target::Target},
    kernel::{Block, Kernel},
    rewrite::{flows, loop_depth},
};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{Layout, LinearMap},
    tile_gpu::{Access, Op, Shaped},
};

/// What is done in a node's layout.
pub enum Work {
    Elementwise,
    Access(Reach),
    /// A reduction or scan along these index bits.
    Collective(u32),
    /// To a buffer that has its layout already.
    Write {
        offsets: LinearMap,
        element_bytes: u32,
    },
}

/// Tiles and ops that share one layout.
#[derive(Default)]
pub struct Node {
    pub index_bits: usize,
    pub fixed: Option<Layout>,
    /// Each with an estimate of how often it runs.
    pub work: Vec<(Work, f64)>,
    pub edges: Vec<usize>,
}

/// Where a tile is made.
#[derive(Clone)]
pub struct Home {
    pub node: usize,
    /// From the node's index to the tile's. Only a reduction's drops bits.
    pub projection: LinearMap,
}

impl Home {
    pub fn layout(&self, node: &Layout) -> Layout {
        node.mapped(&self.projection, self.projection.support().count_ones() as usize)
    }
}

/// Element `i` of `target` needs element `bits(i)` of a tile at `source`.
pub struct Edge {
    pub source: Home,
    pub target: usize,
    pub bits: LinearMap,
    pub element_bytes: u32,
    pub frequency: f64,
}

/// An operand that must be in a node's layout.
pub struct Need<'c> {
    pub user: OpRef<'c>,
    pub position: usize,
    pub node: usize,
}

pub struct Graph<'c> {
    pub block: Block,
    pub target: Target,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub homes: FxHashMap<Id, (Value<'c>, Home)>,
    pub needs: Vec<Need<'c>>,
}

fn frequency(depth: usize) -> f64 {
    const ASSUMED_TRIPS: f64 = 8.0;
    ASSUMED_TRIPS.powi(depth.min(4) as i32)
}

struct Builder<'a, 'c> {
    graph: Graph<'c>,
    derived: &'a Derived<'c>,
    patterns: Patterns,
    row_wise: FxHashSet<Id>,
    /// Nodes of ops that work in any layout. Where one feeds another, they merge.
    flexible: FxHashSet<usize>,
}

impl<'c> Graph<'c> {
    pub fn of(kernel: Kernel<'c>, derived: &Derived<'c>) -> Result<Self, Error> {
        let graph = Self {
            block: kernel.block()?,
            target: kernel.target,
            nodes: vec![],
            edges: vec![],
            homes: Default::default(),
            needs: vec![],
        };
        let (patterns, row_wise) = (Patterns::of(kernel), products::row_wise(kernel));
        let mut builder = Builder { graph, derived, patterns, row_wise, flexible: Default::default() };
        kernel.ops().into_iter().filter(|&op| !derived.is_made_by(op)).for_each(|op| builder.visit(op));
        builder.merge_flexible_nodes();
        builder.connect();
        Ok(builder.graph)
    }
}

impl<'c> Builder<'_, 'c> {
    fn node(&mut self, like: Value<'c>, work: impl IntoIterator<Item = (Work, f64)>) -> usize {
        let node =
            Node { index_bits: Shaped::of(like).index_bits(), work: work.into_iter().collect(), ..Node::default() };
        self.graph.nodes.push(node);
        self.graph.nodes.len() - 1
    }

    fn flexible_node(&mut self, like: Value<'c>, work: Work, frequency: f64) -> usize {
        let node = self.node(like, [(work, frequency)]);
        self.flexible.insert(node);
        node
    }

    fn fix(&mut self, user: OpRef<'c>, position: usize, layout: Layout) -> usize {
        let node = self.node(user.inputs()[position], []);
        self.graph.nodes[node].fixed = Some(layout);
        self.need(user, position, node);
        node
    }

    fn need(&mut self, user: OpRef<'c>, position: usize, node: usize) {
        if is_wide(&user.inputs()[position]) {
            self.graph.needs.push(Need { user, position, node });
        }
    }

    /// The results are made in `node`'s layout, without the index bits in `dropped`.
    fn house(&mut self, results: &[Value<'c>], node: usize, dropped: u32) {
        let projection = LinearMap::gathering(!dropped, self.graph.nodes[node].index_bits);
        for &result in results.iter().filter(|result| is_wide(result)) {
            self.graph.homes.insert(result.id(), (result, Home { node, projection: projection.clone() }));
        }
    }

    /// Every operand and result of `op` is in one layout.
    fn work_in(&mut self, op: OpRef<'c>, node: usize, dropped: u32) {
        (0..op.operand_count()).for_each(|position| self.need(op, position, node));
        self.house(&op.outputs(), node, dropped);
    }

    fn visit(&mut self, op: OpRef<'c>) {
        let (inputs, often) = (op.inputs(), frequency(loop_depth(op)));
        let parameters = op.bodies().into_iter().flat_map(BlockExt::parameters);
        match Op::of(op) {
            // Loops and branches: their parameters and results take any layout.
            None => {
                for value in parameters.chain(op.outputs()).filter(is_wide) {
                    let node = self.flexible_node(value, Work::Elementwise, often);
                    self.house(&[value], node, 0);
                }
            }
            _ if !inputs.iter().any(is_wide) => {}
            Some(Op::Mma(product)) => {
                let shape = Product::of(product, self.graph.target);
                let sum = shape.sum_layout(self.graph.block.thread_bits, self.row_wise.contains(&op.id()));
                let runs = inputs
                    .get(3)
                    .map(|&scale| Product::new(Shaped::of(scale), Shaped::of(inputs[2]), self.graph.target));
                let scales = runs.into_iter().flat_map(|runs| runs.scale_layouts(&sum));
                for (position, layout) in
                    [0, 1, 3, 4].into_iter().zip(shape.factor_layouts(&sum).into_iter().chain(scales))
                {
                    self.fix(op, position, layout);
                }
                let node = self.fix(op, 2, sum);
                self.house(&op.outputs(), node, 0);
            }
            Some(Op::MmaWait(wait)) => {
                let node = self.graph.homes[&wait.sum().id()].1.node;
                self.work_in(op, node, 0);
            }
            Some(Op::Write(write)) => {
                let buffer = Shaped::of(write.buffer());
                let work = Work::Write {
                    offsets: buffer.offsets().unwrap_or_default(),
                    element_bytes: buffer.element().bytes(),
                };
                let node = self.flexible_node(write.value(), work, often);
                self.need(op, 0, node);
            }
            Some(Op::Print(_)) => {
                for (position, &tile) in inputs.iter().enumerate().filter(|(_, input)| is_wide(input)) {
                    self.fix(op, position, in_runs(Shaped::of(tile).index_bits(), self.graph.block));
                }
            }
            Some(Op::Reduce(reduce)) => {
                let node = self.flexible_node(inputs[0], Work::Collective(reduce.axis() as u32), often);
                self.work_in(op, node, reduce.axis() as u32);
            }
            Some(Op::Scan(scan)) => {
                let node = self.flexible_node(inputs[0], Work::Collective(scan.axis() as u32), often);
                self.work_in(op, node, 0);
            }
            // A slice, since other rearrangements are derived.
            Some(Op::Rearrange(slice)) => {
                let whole = self.flexible_node(inputs[0], Work::Elementwise, often);
                let part = self.flexible_node(slice.result(), Work::Elementwise, often);
                self.need(op, 0, whole);
                self.house(&op.outputs(), part, 0);
                let source = Home { node: whole, projection: LinearMap::identity(self.graph.nodes[whole].index_bits) };
                let (bits, element_bytes) =
                    (LinearMap::from_attribute(slice.bits()), Shaped::of(inputs[0]).element().bytes());
                self.graph.edges.push(Edge { source, target: part, bits, element_bytes, frequency: often });
            }
            _ => {
                let node = match Access::of(op) {
                    Some(access) => self.node(access.pointer, [(Work::Access(self.patterns.reach(&access)), often)]),
                    None => self.flexible_node(inputs[0], Work::Elementwise, often),
                };
                self.work_in(op, node, 0);
            }
        }
        for flow in flows(op) {
            for (offset, target) in flow.targets.iter().enumerate().filter(|(_, target)| is_wide(target)) {
                self.need(op, flow.first_operand + offset, self.graph.homes[&target.id()].1.node);
            }
        }
    }

    fn merge_flexible_nodes(&mut self) {
        let Graph { nodes, edges, homes, needs, .. } = &mut self.graph;
        let mut groups = UnionFind::new(nodes.len());
        let mut needed = FxHashMap::default();
        for need in needs.iter().filter(|need| self.flexible.contains(&need.node)) {
            // An operand that goes two ways, as a `for`'s do, ties the two together.
            groups.union(need.node, *needed.entry((need.user.id(), need.position)).or_insert(need.node));
            let home = homes.get(&need.user.inputs()[need.position].id()).map(|(_, home)| home);
            if let Some(home) = home.filter(|home| self.flexible.contains(&home.node) && home.projection.ignored() == 0)
            {
                groups.union(home.node, need.node);
            }
        }
        let group = groups.into_labeling();
        for node in 0..nodes.len() {
            let work = std::mem::take(&mut nodes[node].work);
            nodes[group[node]].work.extend(work);
        }
        let mentions = edges.iter_mut().flat_map(|edge| [&mut edge.source.node, &mut edge.target]);
        let mentions = mentions.chain(homes.values_mut().map(|(_, home)| &mut home.node));
        mentions.chain(needs.iter_mut().map(|need| &mut need.node)).for_each(|node| *node = group[*node]);
    }

    fn connect(&mut self) {
        let Graph { nodes, edges, homes, needs, .. } = &mut self.graph;
        // A factor goes through shared memory unless it happens to fit, so it does not sway its source.
        let is_factor = |need: &&Need| matches!(Op::of(need.user), Some(Op::Mma(_))) && need.position != 2;
        let sources = needs.iter().filter(|need| !is_factor(need)).flat_map(|need| {
            self.derived.sources(need.user.inputs()[need.position]).into_iter().map(|source| (source, need.node))
        });
        for (source, target) in sources.unique_by(|(source, target)| (source.value.id(), source.bits.clone(), *target))
        {
            // A conversion follows the tile's definition, wherever its users are.
            let depth = source.value.home().first_operation().map_or(0, loop_depth);
            let (home, element_bytes) =
                (homes[&source.value.id()].1.clone(), Shaped::of(source.value).element().bytes());
            edges.push(Edge { source: home, target, bits: source.bits, element_bytes, frequency: frequency(depth) });
        }
        edges.retain(|edge| edge.source.node != edge.target || edge.bits != edge.source.projection);
        for (index, edge) in edges.iter().enumerate() {
            [edge.source.node, edge.target].into_iter().dedup().for_each(|end| nodes[end].edges.push(index));
        }
    }
}

/// Each thread in turn has a run of elements, which it can print. The first has all of a short tile.
fn in_runs(index_bits: usize, block: Block) -> Layout {
    const SHORTEST_RUN_BITS: usize = 6;
    let run_bits = index_bits.saturating_sub(block.thread_bits).max(SHORTEST_RUN_BITS);
    let threads = (run_bits..).take(block.thread_bits).map(|bit| if bit < index_bits { 1 << bit } else { 0 });
    Layout::new(index_bits, threads)
}
