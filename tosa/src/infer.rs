//! `--tosa-infer-target` and `--tosa-annotate-availability`.

use crate::{options::TARGET_ENV, report::Findings, scan::Scanner, target::Target};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{Error, ir::prelude::*};

const REPEATS: usize = 3;

fn parse<'c>(context: &'c Context, text: &str) -> Result<Attribute<'c>, Error> {
    Attribute::parse(context, text).ok_or_else(|| Error::new(format!("cannot make the attribute {text}")))
}

pub fn infer_target<'c>(context: &'c Context, root: OpRef<'c>) -> Result<(), Error> {
    let (mut scanner, mut findings, mut holders) = (Scanner::default(), Findings::new(None), vec![root]);
    scanner.scan(root, &mut |op, demands| {
        let unmet = demands.current.iter().copied().filter(|&id| demands.get(id).ways.is_empty());
        findings.record(op, Target::default(), unmet.collect());
        if demands.current.is_empty() && op.has_attribute(TARGET_ENV) {
            holders.push(op);
        }
    });
    findings.emit(&scanner.demands, REPEATS)?;
    let target = parse(context, &scanner.demands.smallest_target().unwrap_or_default().attribute(TARGET_ENV))?;
    holders.into_iter().for_each(|holder| holder.set(TARGET_ENV, target));
    Ok(())
}

pub fn annotate<'c>(context: &'c Context, root: OpRef<'c>) -> Result<(), Error> {
    const NEEDS: &str = "tosa_availability.needs";
    let mut marks: FxHashMap<Vec<usize>, Result<Attribute, Error>> = FxHashMap::default();
    Scanner::default().scan(root, &mut |op, demands| {
        if demands.current.is_empty() {
            return crate::ffi::remove_attribute(op, NEEDS);
        }
        let mark = marks.entry(demands.current.clone()).or_insert_with(|| {
            let targets = demands.least_targets(demands.current.iter().copied());
            let mut targets = targets.iter().map(|target| target.attribute("tosa_availability.target"));
            parse(context, &format!("[{}]", targets.join(", ")))
        });
        if let Ok(mark) = mark {
            op.set(NEEDS, *mark);
        }
    });
    marks.into_values().try_for_each(|mark| mark.map(drop))
}
