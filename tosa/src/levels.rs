//! What a level bounds: tensors, windows and scales.

use crate::{
    demand::Demands,
    ffi,
    rules::{Limit, MAX_BYTES, MAX_RANK, MAX_SIGNATURE_RANK},
    scan::Site,
    target::Target,
    types::{Facts, Form},
};
use tilec_dialect::ir::prelude::*;

/// `name` is the type as it is written. A function's signature is held to more than the ops inside.
pub fn of_type(facts: Facts, name: &str, in_signature: bool, demands: &mut Demands) {
    if facts.element.is_none() {
        demands.forbid("element type", format!("{name} has an element type that TOSA lacks"));
    }
    let unlimited: &[Target] = if in_signature { &[] } else { &[Target::UNLIMITED] };
    match facts.form {
        Form::Tensor { rank, bytes } => {
            if in_signature && rank > MAX_SIGNATURE_RANK {
                demands.forbid("rank", format!("the rank of {name} is over {MAX_SIGNATURE_RANK}"));
            }
            demands.bound("rank", || format!("the rank of {name}"), rank, MAX_RANK);
            match bytes {
                Some(0) => demands.forbid("empty tensor", format!("{name} has no elements")),
                Some(bytes) => demands.bound("size", || format!("the size in bytes of {name}"), bytes, MAX_BYTES),
                None => {
                    let ways = [&[Target::DRAFT], unlimited].concat();
                    demands.add("dynamic extent", format!("{name} has a dynamic extent"), &ways);
                }
            }
        }
        Form::Unranked => _ = demands.add("unranked tensor", format!("{name} is unranked"), unlimited),
        Form::Shape(_) | Form::Other => {}
    }
}

pub fn of_window(site: Site, limit: &Limit, demands: &mut Demands) {
    let name = limit.subject;
    if limit.axes.is_empty() {
        let most = site.integers(name).into_iter().max().unwrap_or(0);
        return demands.bound(name, || name.to_owned(), most, limit.most);
    }
    let extents = site.operand(name).and_then(|operand| ffi::extents(operand.r#type())).unwrap_or_default();
    let factors = if limit.factors.is_empty() { Vec::new() } else { site.integers(limit.factors) };
    for (at, &axis) in limit.axes.iter().enumerate() {
        let (extent, factor) = (extents.get(axis).map_or(1, |&extent| extent.max(1)), *factors.get(at).unwrap_or(&1));
        let times = if factor == 1 { "" } else { " times its dilation" };
        demands.bound(name, || format!("extent {axis} of {name}{times}"), extent.saturating_mul(factor), limit.most);
    }
}
