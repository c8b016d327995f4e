//! Violations as diagnostics, as a summary and as JSON.

use crate::{demand::Demands, ffi, target::Target};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use std::cmp::Reverse;
use tilec_dialect::{Error, Position, ir::prelude::*};

/// How many ops a line of the summary names.
const NAMED_OPS: usize = 4;

struct Violation<'c> {
    op: OpRef<'c>,
    /// How many ops come before it. Converters often leave no locations.
    index: usize,
    target: Target,
    unmet: Vec<usize>,
}

pub struct Findings<'c> {
    /// Without one, the violations are those that no target mends.
    target: Option<Target>,
    ops: usize,
    violations: Vec<Violation<'c>>,
}

#[derive(Serialize)]
struct Reason<'a> {
    kind: &'static str,
    cause: &'a str,
    /// Each would do by itself.
    fixes: Vec<String>,
}

impl Reason<'_> {
    fn remedy(&self) -> String {
        match self.fixes.is_empty() {
            true => "no target allows".into(),
            false => format!("needs {}", self.fixes.join(", or ")),
        }
    }
}

/// The ops that one change of the target would help or, if none would, that share a kind of reason.
#[derive(Serialize)]
struct Group<'a> {
    remedy: String,
    count: usize,
    ops: IndexMap<&'a str, usize, FxBuildHasher>,
}

type Reasons<'a> = FxHashMap<(usize, Target), Reason<'a>>;

impl<'c> Findings<'c> {
    pub fn new(target: Option<Target>) -> Self {
        Self { target, ops: 0, violations: Vec::new() }
    }

    pub fn record(&mut self, op: OpRef<'c>, target: Target, unmet: Vec<usize>) {
        if !unmet.is_empty() {
            self.violations.push(Violation { op, index: self.ops, target, unmet });
        }
        self.ops += 1;
    }

    fn reasons<'a>(&self, demands: &'a Demands) -> Reasons<'a> {
        let mut reasons = Reasons::default();
        for Violation { target, unmet, .. } in &self.violations {
            for &id in unmet {
                reasons.entry((id, *target)).or_insert_with(|| {
                    let demand = demands.get(id);
                    let fixes = demand.fixes(*target).iter().map(|fix| fix.as_addition()).collect();
                    Reason { kind: demand.kind, cause: &demand.cause, fixes }
                });
            }
        }
        reasons
    }

    /// Ops of one name with the same reasons, in the order of their first.
    fn alike(&self) -> IndexMap<(&'c str, Target, &[usize]), Vec<OpRef<'c>>, FxBuildHasher> {
        let mut alike: IndexMap<_, Vec<_>, _> = IndexMap::default();
        for Violation { op, target, unmet, .. } in &self.violations {
            alike.entry((op.full_name(), *target, unmet.as_slice())).or_default().push(*op);
        }
        alike
    }

    fn groups(&self, reasons: &Reasons) -> Vec<Group<'c>> {
        let mut groups: IndexMap<String, IndexMap<&str, usize, FxBuildHasher>> = IndexMap::new();
        for ((name, target, unmet), ops) in self.alike() {
            let remedies =
                unmet.iter().map(|&id| &reasons[&(id, target)]).map(|reason| match reason.fixes.is_empty() {
                    true => format!("no target allows ({})", reason.kind),
                    false => reason.remedy(),
                });
            for remedy in remedies.unique() {
                *groups.entry(remedy).or_default().entry(name).or_default() += ops.len();
            }
        }
        let groups = groups.into_iter().map(|(remedy, mut ops)| {
            ops.sort_by(|_, a, _, b| b.cmp(a));
            Group { remedy, count: ops.values().sum(), ops }
        });
        groups.sorted_by_key(|group| Reverse(group.count)).collect()
    }

    /// Reports each op that has a reason which fewer than `repeats` ops of its name have shown, and gives the summary.
    pub fn emit(&self, demands: &Demands, repeats: usize) -> Result<(), Error> {
        if self.violations.is_empty() {
            return Ok(());
        }
        let reasons = self.reasons(demands);
        let (mut seen, mut hidden) = (FxHashMap::<_, usize>::default(), 0);
        for Violation { op, index, target, unmet } in &self.violations {
            let own = || unmet.iter().map(|&id| &reasons[&(id, *target)]);
            let counts = own().map(|reason| {
                let count = seen.entry((ffi::name_id(*op), reason.kind, &reason.fixes)).or_default();
                std::mem::replace(count, *count + 1)
            });
            if counts.min().is_some_and(|count| count >= repeats) {
                hidden += 1;
                continue;
            }
            let mut clauses = own().map(|reason| format!("{}, which {}", reason.cause, reason.remedy()));
            let mut message = format!("'{}' op cannot run: {}", op.full_name(), clauses.join("; "));
            if Position::of(op.location()).is_none() {
                let gives = op.output_types().into_iter().map(|given| format!(", giving {}", ffi::spelling(given)));
                message += &format!(" (op {index}{})", gives.take(1).format(""));
            }
            ffi::emit_error(op.location(), &message);
        }

        let on = self.target.map_or("any target".into(), |target| format!("\"{target}\""));
        let mut summary = format!("{} of {} ops cannot run on {on}", self.violations.len(), self.ops);
        if hidden > 0 {
            summary += &format!(" ({hidden} with the same reasons not shown)");
        }
        for Group { remedy, count, ops } in self.groups(&reasons) {
            let named = ops.iter().take(NAMED_OPS).map(|(name, count)| format!("{count} {name}")).join(", ");
            let more = if ops.len() > NAMED_OPS { ", ..." } else { "" };
            summary += &format!("\n  {remedy}: {count} ({named}{more})");
        }
        if let Some(smallest) = demands.smallest_target() {
            summary += &format!("\n  the smallest target that runs it is \"{smallest}\"");
        }
        Err(summary.into())
    }

    pub fn json(&self, demands: &Demands) -> Vec<u8> {
        #[derive(Serialize)]
        struct Entry<'a> {
            op: &'a str,
            index: usize,
            location: String,
            reasons: Vec<&'a Reason<'a>>,
        }
        #[derive(Serialize)]
        struct Report<'a> {
            passed: bool,
            target: Option<Target>,
            smallest_target: Option<Target>,
            ops: usize,
            summary: Vec<Group<'a>>,
            violations: Vec<Entry<'a>>,
        }
        let reasons = self.reasons(demands);
        let place = |at: Location| Position::of(at).map_or_else(|| ffi::spelling(at), |position| position.to_string());
        let entries = self.violations.iter().map(|Violation { op, index, target, unmet }| Entry {
            index: *index,
            op: op.full_name(),
            location: place(op.location()),
            reasons: unmet.iter().map(|&id| &reasons[&(id, *target)]).collect(),
        });
        let report = Report {
            passed: self.violations.is_empty(),
            target: self.target,
            smallest_target: demands.smallest_target(),
            ops: self.ops,
            summary: self.groups(&reasons),
            violations: entries.collect(),
        };
        serde_json::to_vec_pretty(&report).expect("every key is a string")
    }
}
