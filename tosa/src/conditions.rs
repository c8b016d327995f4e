//! The conditions of single ops that neither a table nor MLIR's verifier states.

use crate::{
    demand::Demands,
    ffi,
    rules::{MAX_SCALE, Rule},
    scan::Site,
    target::Target,
};
use itertools::Itertools;
use melior::ir::{AttributeLike, TypeLike};
use tilec_dialect::ir::prelude::*;

pub type Conditions = fn(Site, &mut Demands);

pub fn of(rule: &Rule) -> Option<Conditions> {
    Some(match rule.name {
        "tosa.cast" => cast,
        "tosa.const" => constant,
        "tosa.matmul" => matmul,
        "tosa.mul" => mul,
        "tosa.pad" => pad,
        "tosa.rescale" => rescale,
        "tosa.resize" => resize,
        "tosa.scatter" => scatter,
        "tosa.table" => table,
        _ => return None,
    })
}

fn extents(value: Option<Value>) -> Option<Vec<i64>> {
    ffi::extents(value?.r#type())
}

fn cast(site: Site, demands: &mut Demands) {
    if site.has("input_unsigned", "true") && site.integer_width("input").is_none_or(|width| width == 1) {
        demands.forbid("unsigned", "input_unsigned is true of an input that is no integer".into());
    }
}

fn constant(site: Site, demands: &mut Demands) {
    let element = ffi::attribute(site.op, "values").map(|values| ffi::element_type(values.r#type()));
    if element.is_some_and(|element| element.is_opaque() && !ffi::spelling(element).contains('{')) {
        demands.forbid("scales", "its block-scaled values have no scales".into());
    }
}

fn matmul(site: Site, demands: &mut Demands) {
    let ranked = [site.operand("a"), site.operand("b"), Some(site.op.output())].into_iter().filter_map(extents);
    let ranked = ranked.collect_vec();
    if ranked.iter().any(|extents| extents.len() != 3) {
        demands.add("batch", "a rank is not 3".into(), &[Target::DRAFT]);
    } else if !ranked.iter().map(|extents| extents[0]).filter(|&batch| batch >= 0).all_equal() {
        demands.add("batch", "the batch is broadcast".into(), &[Target::DRAFT]);
    }
}

fn mul(site: Site, demands: &mut Demands) {
    let Some(&shift) = site.integers("shift").first().filter(|&&shift| shift != 0) else { return };
    if site.integer_width("input1") != Some(32) {
        demands.forbid("shift", format!("shift is {shift}, but only a product of i32 can be shifted"));
    } else if !(0..64).contains(&shift) {
        demands.forbid("shift", format!("shift is {shift}, outside 0 to 63"));
    }
}

fn pad(site: Site, demands: &mut Demands) {
    if let Some(amount) = site.integers("padding").into_iter().find(|&amount| amount < 0) {
        demands.forbid("padding", format!("a padding of {amount} is negative"));
    }
}

fn table(site: Site, demands: &mut Demands) {
    let entries = if site.integer_width("input") == Some(8) { 256 } else { 513 };
    if let Some(&[length]) = extents(site.operand("table")).as_deref()
        && length >= 0
        && length != entries
    {
        demands.forbid("table", format!("the table has {length} entries, not {entries}"));
    }
}

fn scatter(site: Site, demands: &mut Demands) {
    if let Some(&[_, width @ (1..)]) = extents(site.operand("indices")).as_deref()
        && !site.integers("indices").chunks(width as usize).all(|batch| batch.iter().all_unique())
    {
        demands.forbid("indices", "the indices name one place twice".into());
    }
}

fn rescale(site: Site, demands: &mut Demands) {
    let flag = |name| ffi::attribute(site.op, name).is_some_and(ffi::is_true);
    let (input, output) = (site.integer_width("input"), ffi::integer_width(site.op.output().r#type()));
    let (scale32, unsigned) = (flag("scale32"), [flag("input_unsigned"), flag("output_unsigned")]);
    if scale32 && input == Some(48) {
        demands.forbid("scale32", "an input of i48 cannot have scale32".into());
    }
    if !scale32 && site.has("rounding_mode", "DOUBLE_ROUND") {
        demands.forbid("scale32", "DOUBLE_ROUND needs scale32".into());
    }
    if unsigned == [true, true] {
        demands.forbid("unsigned", "only one of input and output can be unsigned".into());
    }
    if unsigned.contains(&true) && input.max(output) > Some(16) {
        demands.forbid("unsigned", "an unsigned rescale has at most 16 bits on both sides".into());
    }
}

fn resize(site: Site, demands: &mut Demands) {
    const EXTENT: i64 = 16384;
    const NUMERATOR: i64 = 2048;
    let (Some(input), Some(output)) = (extents(site.operand("input")), extents(Some(site.op.output()))) else {
        return demands.forbid("unranked tensor", "a resize needs ranked tensors".into());
    };
    if site.has("mode", "BILINEAR") && ffi::spelling(site.op.output().r#type()).contains("!tosa.block_scaled") {
        demands.forbid("resize", "block-scaled values are interpolated".into());
    }
    let (scale, offset, border) = (site.integers("scale"), site.integers("offset"), site.integers("border"));
    for (at, axis) in ["height", "width"].into_iter().enumerate() {
        let mut require = |holds: bool, fault: &str| {
            if !holds {
                demands.forbid("resize", format!("for the {axis}, {fault}"));
            }
        };
        let (Some(&from), Some(&to)) = (input.get(at + 1), output.get(at + 1)) else { continue };
        require(from.max(to) < EXTENT, "an extent is 16384 or more");
        let Some(&[up, down]) = scale.get(2 * at..2 * at + 2) else { continue };
        require((1..=NUMERATOR).contains(&up), "the scale's numerator is outside 1 to 2048");
        require((1..up.saturating_mul(16)).contains(&down), "the scale is not above 1/16");
        if let (Some(&offset), Some(&border)) = (offset.get(at), border.get(at)) {
            let [from, to, up, down, offset, border] = [from, to, up, down, offset, border].map(i128::from);
            require((-up..16 * up).contains(&offset), "the offset is outside -1 to 16 times the scale's numerator");
            require((-16 * up..up).contains(&border), "the border is outside -16 to 1 times the scale's numerator");
            let span = (from - 1) * up - offset + border;
            let follows = from < 0 || down < 1 || (span % down == 0 && (to < 0 || to == span / down + 1));
            require(follows, "scale, offset and border do not give the output's extent");
        }
        demands.bound("scale", || format!("the scale of the {axis}"), up / down.max(1), MAX_SCALE);
    }
}
