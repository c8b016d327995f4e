//! A launch from host code, against the entry that it names.

use super::{Check, ensure};
use crate::{
    cuda_tile::{Number, types::Tile},
    ir::prelude::*,
    tile_gpu::{Element, ops::Launch},
};
use melior::ir::TypeLike;

pub fn check_launch(op: OpRef) -> Check {
    let Some(launch) = Launch::of(op) else { return Ok(()) };
    let name = launch.kernel();
    let entry = launch.entry().ok_or_else(|| format!("names {name}, which is not an entry of a cuda_tile.module"))?;
    let (parameters, values) = (entry.operation().bodies()[0].parameters(), launch.values());
    ensure!(
        parameters.len() == values.len(),
        "gives {name} {} arguments, but it takes {}",
        values.len(),
        parameters.len()
    );
    for (position, (parameter, value)) in parameters.iter().zip(values).enumerate() {
        let (taken, given) = (parameter.r#type(), value.r#type());
        let (fits, wanted) = match Tile::of(taken).and_then(|tile| Element::of(tile.element())) {
            Some(Element::Pointer(_)) => (given.is_llvm_pointer_type(), "!llvm.ptr".to_owned()),
            Some(Element::Number(number)) => (Number::of(given) == Some(on_host(number)), on_host(number).to_string()),
            None => return Err(format!("cannot pass a {taken}")),
        };
        ensure!(fits, "needs {wanted} for argument {position} of {name}, a {taken}, not {given}");
    }
    Ok(())
}

/// Floats that LLVM lacks travel as integers.
fn on_host(number: Number) -> Number {
    match number {
        Number::TF32 => Number::I32,
        _ if number.is_float() && number.bits() <= 8 => Number::I8,
        _ => number,
    }
}
