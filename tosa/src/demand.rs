//! One thing that an op asks of a target.

use crate::target::{Target, both, least};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(PartialEq, Eq, Hash)]
pub struct Demand {
    /// Demands that differ only in a number or a shape share it.
    pub kind: &'static str,
    /// What about the op asks for something, as a clause.
    pub cause: String,
    /// The least targets that meet it. Without any, none does.
    pub ways: Vec<Target>,
}

impl Demand {
    pub fn is_met(&self, target: Target) -> bool {
        self.ways.iter().any(|&way| target.covers(way))
    }

    /// The least additions to `target` that meet it.
    pub fn fixes(&self, target: Target) -> Vec<Target> {
        least(self.ways.iter().map(|way| way.beyond(target)))
    }
}

/// Equal demands are kept once, so that a model of a million ops has a few dozen.
#[derive(Default)]
pub struct Demands {
    all: IndexSet<Demand, FxBuildHasher>,
    /// Those of the op that is being scanned.
    pub current: Vec<usize>,
}

impl Demands {
    pub fn get(&self, id: usize) -> &Demand {
        &self.all[id]
    }

    pub fn add(&mut self, kind: &'static str, cause: String, ways: &[Target]) -> usize {
        let ways = least(ways.iter().flat_map(|way| way.completions()));
        let id = self.all.insert_full(Demand { kind, cause, ways }).0;
        if !self.current.contains(&id) {
            self.current.push(id);
        }
        id
    }

    /// The op breaks a rule that holds on every target.
    pub fn forbid(&mut self, kind: &'static str, cause: String) {
        self.add(kind, cause, &[]);
    }

    /// The op goes past a limit of level 8k.
    pub fn bound(&mut self, kind: &'static str, what: impl FnOnce() -> String, value: i64, most: i64) {
        if value > most {
            self.add(kind, format!("{} is {value}, over level 8k's {most}", what()), &[Target::UNLIMITED]);
        }
    }

    /// The least targets that meet all of `ids`.
    pub fn least_targets(&self, ids: impl IntoIterator<Item = usize>) -> Vec<Target> {
        ids.into_iter().fold(vec![Target::default()], |targets, id| both(&targets, &self.get(id).ways))
    }

    /// The smallest target that meets every demand so far.
    pub fn smallest_target(&self) -> Option<Target> {
        self.least_targets(0..self.all.len()).first().copied()
    }
}
