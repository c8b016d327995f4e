//! `--tosa-check-profile`.

use crate::{options, report::Findings, run::Run, scan::Scanner, target::Target};
use tilec_dialect::{Error, ir::prelude::*, pass::Options};

pub fn check(root: OpRef, options: &Options) -> Result<(), Error> {
    let (target, repeats) = (options::target(root, options)?, options::repeats(options)?);
    let mut findings = Findings::new(Some(target));
    let mut scanner = Scanner::default();
    // A module inside may have a target of its own.
    let mut inner: Vec<(OpRef, Target)> = Vec::new();
    let mut fault = None;
    scanner.scan(root, &mut |op, demands| {
        while inner.last().is_some_and(|(module, _)| op.ancestors().all(|around| around.id() != module.id())) {
            inner.pop();
        }
        if demands.current.is_empty() && op.full_name() == "builtin.module" && op.id() != root.id() {
            match options::target(op, options) {
                Ok(own) => inner.push((op, own)),
                Err(message) => _ = fault.get_or_insert(Error::at(op.location(), message)),
            }
        }
        let target = inner.last().map_or(target, |&(_, own)| own);
        let unmet = demands.current.iter().copied().filter(|&id| !demands.get(id).is_met(target));
        findings.record(op, target, unmet.collect());
    });
    fault.map_or(Ok(()), Err)?;
    if !options.get("report").is_empty() {
        Run::add_report(options.get("report").into(), findings.json(&scanner.demands));
    }
    findings.emit(&scanner.demands, repeats)
}
