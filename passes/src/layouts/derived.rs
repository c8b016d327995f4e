//! Tiles that are computed again in each layout that is asked for, instead of being moved.

use super::products::is_only_factor;
use crate::{kernel::Kernel, rewrite::loop_depth};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

/// A longer chain of ops is computed once, which also bounds the recursion that copies it.
const MAX_DEPTH: usize = 48;
/// So is a tile that would need others in more layouts than this.
const MAX_ROUTES: usize = 64;

/// A tile that is not derived, of which element `i` of another tile needs element `bits(i)`.
#[derive(Clone)]
pub struct Source<'c> {
    pub value: Value<'c>,
    pub bits: LinearMap,
}

struct Recipe<'c> {
    sources: Vec<Source<'c>>,
    depth: usize,
    /// The different maps from its index to those of the derived tiles that it is made of.
    routes: Vec<LinearMap>,
}

pub struct Derived<'c>(FxHashMap<Id, Recipe<'c>>);

/// Whether a value is a tile of more than one element, and so needs a layout.
pub fn is_wide(value: &Value) -> bool {
    Shaped::of_type(value.r#type()).is_some_and(|tile| tile.index_bits() > 0 && tile.offsets().is_none())
}

impl<'c> Derived<'c> {
    pub fn find(kernel: Kernel<'c>) -> Self {
        let mut derived = Self(FxHashMap::default());
        for op in kernel.ops() {
            let Some(sources) = derived.sources_of(op) else { continue };
            let depths = op.inputs().into_iter().filter_map(|input| Some(derived.0.get(&input.id())?.depth));
            let depth = depths.max().unwrap_or(0) + 1;
            let routes = derived.routes_of(op);
            let is_small = depth <= MAX_DEPTH && routes.len() <= MAX_ROUTES;
            if is_wide(&op.output()) && (is_small || op.full_name() == ops::Rearrange::NAME) {
                derived.0.insert(op.output().id(), Recipe { sources, depth, routes });
            }
        }
        derived
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0.contains_key(&value.id())
    }

    pub fn is_made_by(&self, op: OpRef) -> bool {
        op.result_count() == 1 && self.contains(op.output())
    }

    /// What has to be in the right threads for `value` to be had in some layout.
    pub fn sources(&self, value: Value<'c>) -> Vec<Source<'c>> {
        match self.0.get(&value.id()) {
            Some(recipe) => recipe.sources.clone(),
            None if is_wide(&value) => {
                vec![Source { value, bits: LinearMap::identity(Shaped::of(value).index_bits()) }]
            }
            None => Vec::new(),
        }
    }

    fn routes_of(&self, op: OpRef) -> Vec<LinearMap> {
        let own = LinearMap::identity(Shaped::of(op.output()).index_bits());
        let outer = ops::Rearrange::of(op).map_or_else(|| own.clone(), |op| LinearMap::from_attribute(op.bits()));
        let inner =
            op.inputs().into_iter().filter_map(|input| self.0.get(&input.id())).flat_map(|recipe| &recipe.routes);
        inner.map(|route| outer.then(route)).chain([own]).unique().collect()
    }

    fn sources_of(&self, op: OpRef<'c>) -> Option<Vec<Source<'c>>> {
        match Op::of(op)? {
            Op::Iota(_) | Op::Table(_) => Some(Vec::new()),
            Op::Rearrange(op) => {
                let outer = LinearMap::from_attribute(op.bits());
                let through = |source: Source<'c>| Source { bits: outer.then(&source.bits), ..source };
                let is_slice = !outer.covers(Shaped::of(op.source()).index_bits());
                (!is_slice).then(|| self.sources(op.source()).into_iter().map(through).collect())
            }
            Op::Window(window) => Some(self.sources(window.pointer())),
            Op::Map(map) => {
                let all = map.inputs().into_iter().flat_map(|input| self.sources(input));
                let sources: Vec<_> = all.unique_by(|source| (source.value.id(), source.bits.clone())).collect();
                let is_light = sources.iter().all(|source| source.bits.ignored() != 0);
                (is_light || casts_streamed_factor(map, &sources)).then_some(sources)
            }
            _ => None,
        }
    }
}

/// Casting after the move between threads leaves the load free to go straight to shared memory.
fn casts_streamed_factor(map: ops::Map, sources: &[Source]) -> bool {
    let is_streamed = |op: OpRef| op.full_name() == ops::Load::NAME && loop_depth(op) > 0;
    map.inputs().len() == 1
        && sources.len() == 1
        && sources[0].value.producer().is_some_and(is_streamed)
        && is_only_factor(map.result(), false)
}
