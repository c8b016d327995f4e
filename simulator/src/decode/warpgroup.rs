//! `wgmma`.

use super::{
    decoder::{Decoder, Problem},
    matrix::register_of,
};
use crate::{
    number::{Format, Kind, Type},
    product::{COLUMNS, registers_for},
    program::{Action, Major, Warpgroup, WideProduct},
    syntax::Operand,
};

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if decoder.name != "wgmma" {
        return Err(Problem::OtherFamily);
    }
    decoder.whole_warp()?;
    Ok(Action::Warpgroup(match decoder.require(&["mma_async", "fence", "commit_group", "wait_group"])? {
        "mma_async" => Warpgroup::Multiply(Box::new(multiply(decoder)?)),
        "fence" => Warpgroup::Fence,
        "commit_group" => Warpgroup::Commit,
        _ => Warpgroup::Wait { pending_groups: decoder.immediate()? },
    }))
}

fn multiply(decoder: &mut Decoder) -> Result<WideProduct, Problem> {
    let [64, columns @ 8..=256, depth] = decoder.matrix_shape()? else { return Err(Problem::Unknown) };
    let [d, a, b] = [decoder.next_type()?, decoder.next_type()?, decoder.next_type()?];
    let is_known = match (a.kind, d.format()) {
        (Kind::Float(Format::F16), Some(Format::F16 | Format::F32)) => a == b,
        (Kind::Float(Format::BF16 | Format::TF32), Some(Format::F32)) => a == b,
        (Kind::Float(Format::E4M3 | Format::E5M2), Some(Format::F16 | Format::F32)) => b.format().is_some(),
        (Kind::Signed | Kind::Unsigned, None) => a.bits == 8 && d.bits == 32 && (columns <= 32 || columns % 16 == 0),
        _ => false,
    };
    if !is_known || columns % COLUMNS != 0 || depth != 256 / a.bits as usize {
        return Err(Problem::Unknown);
    }
    let product = decoder.product(16, depth, [d, a, b, d])?;
    decoder.results(register_of(d), registers_for(d, 16 * columns))?;
    let is_in_registers = matches!(decoder.written.first(), Some(Operand::List(_)));
    if is_in_registers { decoder.sources(Type::U32, 4) } else { decoder.source(Type::U64) }?;
    decoder.source(Type::U64)?;
    decoder.source(Type::PREDICATE)?;
    let negate = a.format().is_some() && choice(decoder, [1, -1])? != choice(decoder, [1, -1])?;
    let mut major = || Ok::<_, Problem>(if a.bits == 16 && choice(decoder, [0, 1])? { Major::Mn } else { Major::K });
    let a = if is_in_registers { None } else { Some(major()?) };
    Ok(WideProduct { product, columns, a, b: major()?, negate })
}

/// Whether the next operand is the second of two constants.
fn choice(decoder: &mut Decoder, [no, yes]: [i64; 2]) -> Result<bool, Problem> {
    match decoder.immediate()? as i64 {
        value if value == no || value == yes => Ok(value == yes),
        value => Err(Problem::Operand(format!("needs {no} or {yes} in place of {value}"))),
    }
}
