//! What is known of each tile's elements: where they repeat, where they count up, what divides them.

mod access;
mod affine;
mod guess;
mod lifetime;
mod pattern;
mod residue;
mod transfer;

pub use access::{Masking, Reach};
pub use affine::affine_offsets;
pub use guess::Guess;
pub use lifetime::{Span, Timeline};

use crate::{kernel::Kernel, rewrite::flows};
use pattern::Pattern;
use rustc_hash::FxHashMap;
use tilec_dialect::{ir::prelude::*, tile_gpu::Shaped};

pub struct Patterns(FxHashMap<Id, Pattern>);

impl Patterns {
    pub fn of(kernel: Kernel) -> Self {
        Self::within(kernel.entry.operation())
    }

    pub fn within(entry: OpRef) -> Self {
        let ops = entry.descendants();
        let mut patterns = Self(FxHashMap::default());
        // What flows round a loop can only lose facts, so this ends.
        loop {
            let mut has_changed = false;
            for &op in &ops {
                if let Some((value, pattern)) = transfer::result(&patterns, op) {
                    patterns.0.insert(value.id(), pattern);
                }
                for flow in flows(op) {
                    for (&source, &target) in flow.sources.iter().zip(&flow.targets) {
                        has_changed |= patterns.merge(source, target);
                    }
                }
            }
            if !has_changed {
                return patterns;
            }
        }
    }

    fn get(&self, tile: Value) -> Pattern {
        self.0.get(&tile.id()).cloned().unwrap_or_else(|| Pattern::unknown(Shaped::of(tile).index_bits()))
    }

    /// Tells whether `target` has lost a fact.
    fn merge(&mut self, source: Value, target: Value) -> bool {
        if Shaped::of_type(source.r#type()).is_none() {
            return false;
        }
        let (new, old) = (self.get(source), self.0.get(&target.id()));
        let merged = old.map(|old| old.either(&new)).unwrap_or(new);
        let has_changed = old.is_some_and(|old| *old != merged);
        self.0.insert(target.id(), merged);
        has_changed
    }
}
