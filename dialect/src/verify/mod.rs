//! The rules that TableGen cannot state. MLIR has checked each op's constraints by the time they run.
//!
//! A rule's message follows the op's name: "'cuda_tile.iota' op gives a 1-D tile".

mod arithmetic;
mod assume;
mod control_flow;
mod hints;
mod launch;
mod memory;
mod module;
mod shape;
mod tile_gpu;
mod types;

use crate::{
    Error, capture,
    cuda_tile::{Number, Op, types::Tile},
    ffi,
    ir::prelude::*,
    ods::{Kind, OpSchema, attribute},
};
pub use types::check_type;
pub(crate) use {hints::check_hints, launch::check_launch, module::check_contents};

type Check = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}
use ensure;

/// Verifies an op and everything in it.
pub fn verify(op: OpRef) -> Result<(), Error> {
    ffi::with_context(op.context(), |context| capture(context, || op.verify().then_some(())))
}

pub(crate) fn check_op(op: OpRef) -> Check {
    OperationLike::results(&op).try_for_each(|result| check_type(result.r#type()))?;
    let Some(view) = Op::of(op) else { return crate::tile_gpu::Op::of(op).map_or(Ok(()), tile_gpu::check) };
    check_attributes(view.schema(), op)?;
    arithmetic::check(view)?;
    shape::check(view)?;
    memory::check(view)?;
    control_flow::check(view)?;
    control_flow::check_effects(view)
}

fn check_attributes(schema: &OpSchema, op: OpRef) -> Check {
    for field in schema.attributes {
        let (name, Some(value)) = (field.name, ffi::attribute(op, field.name)) else { continue };
        match field.kind {
            Kind::Enum(cases) => {
                let keyword = cases.cases
                    [cases.value(value).ok_or_else(|| format!("cannot have {value} as its {name}"))?]
                .keyword;
                let allowed = field.allowed;
                ensure!(
                    allowed.is_empty() || allowed.contains(&keyword),
                    "takes {} as its {name}, not {keyword}",
                    either(allowed)
                );
            }
            Kind::String | Kind::Symbol => {
                ensure!(ffi::text(value).is_some(), "has a {name} that is not UTF-8");
            }
            Kind::Predicate => {
                ensure!(assume::is_predicate(value), "cannot have {value} as its {name}");
            }
            Kind::Hints => hints::check_structure(attribute(op, name))?,
            _ => {}
        }
    }
    Ok(())
}

/// The type of a value that TableGen constrains to be a tile.
fn tile(value: Value<'_>) -> Tile<'_> {
    Tile::of(value.r#type()).expect("the value is a tile")
}

/// The elements of a value that TableGen constrains to be a tile of numbers.
fn number(value: Value) -> Number {
    Number::of(tile(value).element()).expect("the tile holds numbers")
}

fn same_shape(first: Value, second: Value) -> Check {
    let (first, second) = (tile(first), tile(second));
    ensure!(first.shape() == second.shape(), "needs one shape for {first} and {second}");
    Ok(())
}

fn same_element(first: Value, second: Value) -> Check {
    let (first, second) = (tile(first), tile(second));
    ensure!(first.element() == second.element(), "needs one element type for {first} and {second}");
    Ok(())
}

fn types_of<'c>(values: &[Value<'c>]) -> Vec<Type<'c>> {
    values.iter().map(ValueLike::r#type).collect()
}

/// "(a, b)"
fn listed(items: &[impl ToString]) -> String {
    format!("({})", items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

/// "a, b or c"
fn either(choices: &[impl ToString]) -> String {
    match &choices.iter().map(ToString::to_string).collect::<Vec<_>>()[..] {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        only => only.concat(),
    }
}
