//! Integer arithmetic.

use super::{
    decoder::{Decoder, Problem, each_lane, each_lane_to_many},
    symbols::{CARRY, SINK},
};
use crate::{number::Type, program::Action};

const NAMES: [&str; 18] = [
    "add", "sub", "mul", "mad", "addc", "subc", "madc", "mul24", "mad24", "sad", "div", "rem", "abs", "neg", "min",
    "max", "dp4a", "dp2a",
];

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if !NAMES.contains(&decoder.name) {
        return Err(Problem::OtherFamily);
    }
    let int = Some(decoder.next_type()?).filter(|int| int.bits >= 16 && int.format().is_none());
    let int = int.ok_or(Problem::Unknown)?;
    if decoder.name.ends_with('c') || decoder.modifiers.contains(&"cc") {
        return with_carry(decoder, int);
    }
    let (pair, saturate) = ([int; 2], matches!(decoder.name, "add" | "sub") && decoder.flag("sat"));
    match decoder.name {
        "add" if saturate => decoder.compute(int, pair, move |[a, b]| int.clamp(int.integer(a) + int.integer(b))),
        "sub" if saturate => decoder.compute(int, pair, move |[a, b]| int.clamp(int.integer(a) - int.integer(b))),
        "add" => decoder.compute(int, pair, |[a, b]| a.wrapping_add(b)),
        "sub" => decoder.compute(int, pair, |[a, b]| a.wrapping_sub(b)),
        "mul" | "mad" | "mul24" | "mad24" => multiply(decoder, int),
        "sad" => decoder
            .compute(int, [int; 3], move |[a, b, c]| c.wrapping_add(int.integer(a).abs_diff(int.integer(b)) as u64)),
        // Dividing by zero does not trap, and its result is unspecified.
        "div" => {
            decoder.compute(int, pair, move |[a, b]| int.integer(a).checked_div(int.integer(b)).unwrap_or(-1) as u64)
        }
        "rem" => {
            decoder.compute(int, pair, move |[a, b]| int.integer(a).checked_rem(int.integer(b)).unwrap_or(-1) as u64)
        }
        "abs" => decoder.compute(int, [int], move |[a]| int.integer(a).unsigned_abs() as u64),
        "neg" => decoder.compute(int, [int], |[a]| a.wrapping_neg()),
        "min" | "max" => {
            let is_min = decoder.name == "min";
            let floor = if decoder.flag("relu") { 0 } else { i128::MIN };
            decoder.compute(int, pair, move |[a, b]| {
                let (a, b) = (int.integer(a), int.integer(b));
                if is_min { a.min(b) } else { a.max(b) }.max(floor) as u64
            })
        }
        _ => dot_product(decoder, int),
    }
}

fn multiply(decoder: &mut Decoder, int: Type) -> Result<Action, Problem> {
    let part = decoder.require(&["lo", "hi", "wide"])?;
    let factor = if decoder.name.ends_with("24") { Type { bits: 24, ..int } } else { int };
    let produced = if part == "wide" { Type { bits: 2 * int.bits, ..int } } else { int };
    if produced.bits > 64 {
        return Err(Problem::Unknown);
    }
    decoder.result(produced)?;
    decoder.source(int)?;
    decoder.source(int)?;
    if decoder.name.starts_with("mad") {
        decoder.source(produced)?;
    } else {
        let zero = decoder.constant(0);
        decoder.operands.push(zero);
    }
    if part != "hi" {
        return Ok(each_lane(move |[a, b, c]| factor.extend(a).wrapping_mul(factor.extend(b)).wrapping_add(c)));
    }
    let (saturate, shift) = (decoder.flag("sat"), 2 * factor.bits - int.bits.min(2 * factor.bits));
    Ok(each_lane(move |[a, b, c]| {
        let sum = (factor.integer(a).wrapping_mul(factor.integer(b)) >> shift) + int.integer(c);
        if saturate { int.clamp(sum) } else { sum as u64 }
    }))
}

fn with_carry(decoder: &mut Decoder, int: Type) -> Result<Action, Problem> {
    let operation = decoder.name.trim_end_matches('c');
    let shift = match operation {
        "mad" if decoder.require(&["lo", "hi"])? == "hi" => int.bits,
        "mad" | "add" | "sub" => 0,
        _ => return Err(Problem::Unknown),
    };
    decoder.result(int)?;
    let carry_out = if decoder.flag("cc") { CARRY } else { SINK };
    decoder.results.push(carry_out);
    // All three are `a * b + c`, where `add` and `sub` have 1 for `b`.
    decoder.source(int)?;
    if operation == "mad" {
        decoder.source(int)?;
    } else {
        let one = decoder.constant(1);
        decoder.operands.push(one);
    }
    decoder.source(int)?;
    let carry_in = if decoder.name.ends_with('c') { CARRY } else { decoder.constant(0) };
    decoder.operands.push(carry_in);
    let (direction, unsigned) = (if operation == "sub" { -1 } else { 1 }, Type::unsigned(int.bits));
    Ok(each_lane_to_many(move |[a, b, c, carry]| {
        let product = (int.integer(a).wrapping_mul(int.integer(b)) >> shift) as u64;
        let total = unsigned.integer(product) + direction * (unsigned.integer(c) + i128::from(carry & 1));
        [total as u64, (total >> int.bits) as u64 & 1]
    }))
}

fn dot_product(decoder: &mut Decoder, int: Type) -> Result<Action, Problem> {
    let right = Type { bits: 8, ..decoder.next_type()? };
    let left = Type { bits: if decoder.name == "dp4a" { 8 } else { 16 }, ..int };
    let skipped = if left.bits == 16 && decoder.require(&["lo", "hi"])? == "hi" { 16 } else { 0 };
    decoder.compute(int, [int; 3], move |[a, b, c]| {
        let product =
            |index| left.extend(a >> (index * left.bits)).wrapping_mul(right.extend(b >> (skipped + index * 8)));
        (0..32 / left.bits).map(product).fold(c, u64::wrapping_add)
    })
}
