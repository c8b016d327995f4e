//! Optimization hints. A bad one changes no result, so only `-Wunsupported-hints` reports it.

use super::{Check, ensure};
use crate::{
    cuda_tile::{Op, attributes::OptimizationHints},
    ir::prelude::*,
    ods::{FromAttribute, attribute},
};
use melior::ir::{AttributeLike, attribute::DictionaryAttribute};

const ARCHITECTURES: [&str; 13] = [
    "default", "sm_80", "sm_86", "sm_87", "sm_88", "sm_89", "sm_90", "sm_100", "sm_103", "sm_107", "sm_110", "sm_120",
    "sm_121",
];

fn entries(dictionary: DictionaryAttribute<'_>) -> impl Iterator<Item = (String, Attribute<'_>)> {
    let named = (0..dictionary.len()).flat_map(move |index| dictionary.element(index));
    named.map(|(name, value)| (name.as_string_ref().as_str().unwrap_or("?").to_owned(), value))
}

pub fn check_structure(hints: Option<OptimizationHints>) -> Check {
    for (architecture, given) in hints.into_iter().flat_map(|hints| entries(hints.value())) {
        ensure!(given.is_dictionary(), "needs a dictionary of hints for {architecture}, not {given}");
    }
    Ok(())
}

pub fn check_hints(op: OpRef) -> Check {
    let Some(hints) = attribute::<OptimizationHints>(op, "optimization_hints") else { return Ok(()) };
    let mut faults = Vec::new();
    for (architecture, given) in entries(hints.value()) {
        if !ARCHITECTURES.contains(&architecture.as_str()) {
            faults.push(format!("there are hints for {architecture}, which is no known architecture"));
            continue;
        }
        for (key, value) in DictionaryAttribute::try_from(given).into_iter().flat_map(entries) {
            let fault = hint(op, &architecture, &key, value).err();
            faults.extend(fault.map(|fault| format!("the hint {key} for {architecture} {fault}")));
        }
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
}

fn hint(op: OpRef, architecture: &str, key: &str, value: Attribute) -> Check {
    let number = i64::from_attribute(value).filter(|_| !value.is_bool());
    let up_to = |largest: i64| {
        ensure!(number.is_some_and(|number| (1..=largest).contains(&number)), "is an integer from 1 to {largest}");
        Ok(())
    };
    let power_of_two = |largest: i64| {
        up_to(largest)?;
        ensure!(number.is_some_and(|number| number.count_ones() == 1), "is a power of two");
        Ok(())
    };
    match (Op::of(op), key) {
        (Some(Op::Entry(_)), "num_cta_in_cga") => power_of_two(if architecture.starts_with("sm_8") { 1 } else { 16 }),
        (Some(Op::Entry(_)), "num_worker_warps_per_cta") => power_of_two(32),
        (Some(Op::Entry(_)), "occupancy") => up_to(32),
        (Some(Op::LoadViewTko(_) | Op::StoreViewTko(_) | Op::LoadPtrTko(_) | Op::StorePtrTko(_)), "latency") => {
            up_to(10)
        }
        (Some(Op::LoadViewTko(_) | Op::StoreViewTko(_)), "allow_tma") => {
            ensure!(value.is_bool(), "is true or false");
            Ok(())
        }
        _ => Err(format!("means nothing to {}", op.full_name())),
    }
}
