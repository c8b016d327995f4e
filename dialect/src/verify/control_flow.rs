//! Functions, branches, loops and their exits, which also carry the types of `tile_gpu`.

use super::{Check, check_type, ensure, listed, types_of};
use crate::{
    cuda_tile::{Number, Op, ops, types::*},
    ffi,
    ir::prelude::*,
    tile_gpu::Shaped,
};
use melior::ir::r#type::FunctionType;

pub fn check(view: Op) -> Check {
    let op = view.operation();
    match view {
        Op::Entry(entry) => {
            let signature = entry.function_type();
            ensure!(signature.result_count() == 0, "cannot have results");
            for parameter in inputs(signature) {
                let is_scalar = Tile::of(parameter).is_none_or(|tile| tile.shape().is_empty());
                ensure!(is_scalar, "takes tiles of rank 0, not {parameter}");
            }
            function(op, signature, entry.arg_attrs())
        }
        Op::TestingFunc(func) => function(op, func.function_type(), func.arg_attrs()),
        Op::If(_) => branches(op),
        Op::For(op) => counted_loop(op),
        Op::Loop(_) => {
            carries(&op.inputs()).and(carries(&op.outputs()))?;
            takes(op, &types_of(&op.inputs()))
        }
        Op::Yield(_) => {
            ensure!(
                matches!(parent(op), Some(Op::If(_) | Op::Reduce(_) | Op::Scan(_))),
                "ends only an if, a reduce or a scan"
            );
            Ok(())
        }
        Op::Continue(_) => match target(op, |_| false) {
            Some(Op::For(target)) => gives(op, &types_of(&target.init_values())),
            Some(Op::Loop(target)) => gives(op, &types_of(&target.init_values())),
            _ => Err("is not inside a for or a loop".to_owned()),
        },
        Op::Break(_) => match target(op, |_| false) {
            Some(Op::Loop(target)) => gives(op, &types_of(&target.result_values())),
            _ => Err("leaves only a loop, with nothing but ifs in between".to_owned()),
        },
        Op::Return(_) => match target(op, |around| matches!(around, Op::Loop(_))) {
            Some(Op::Entry(_)) => gives(op, &[]),
            Some(Op::TestingFunc(func)) => gives(op, &results(func.function_type())),
            _ => Err("leaves only an entry, with nothing but ifs and loops in between".to_owned()),
        },
        Op::PrintTko(print) => print_format(print.str(), print.args().len()),
        _ => Ok(()),
    }
}

/// The bodies of `reduce` and `scan` run in any order, and any number of times.
pub fn check_effects(view: Op) -> Check {
    let op = view.operation();
    let has_effects = matches!(view, Op::Loop(_)) || op.region_count() == 0 && !ffi::is_memory_effect_free(op);
    let combines = |around| matches!(Op::of(around), Some(Op::Reduce(_) | Op::Scan(_)));
    ensure!(
        !has_effects || !op.ancestors().any(combines),
        "has effects, so it cannot be in the body of a reduce or scan"
    );
    Ok(())
}

fn inputs(signature: FunctionType<'_>) -> Vec<Type<'_>> {
    (0..signature.input_count()).flat_map(|index| signature.input(index)).collect()
}

fn results(signature: FunctionType<'_>) -> Vec<Type<'_>> {
    (0..signature.result_count()).flat_map(|index| signature.result(index)).collect()
}

fn parent(op: OpRef<'_>) -> Option<Op<'_>> {
    Op::of(op.ancestors().next()?)
}

/// The op that an exit leads to, past any `if` and whatever else it `passes`.
fn target(exit: OpRef<'_>, passes: fn(Op) -> bool) -> Option<Op<'_>> {
    exit.ancestors()
        .map(Op::of)
        .find(|around| !around.is_some_and(|around| matches!(around, Op::If(_)) || passes(around)))?
}

fn gives(exit: OpRef, expected: &[Type]) -> Check {
    let given = types_of(&exit.inputs());
    ensure!(given == expected, "gives {} where {} is needed", listed(&given), listed(expected));
    Ok(())
}

fn takes(op: OpRef, expected: &[Type]) -> Check {
    let taken = types_of(&op.bodies()[0].parameters());
    ensure!(taken == expected, "has a body that takes {} in place of {}", listed(&taken), listed(expected));
    Ok(())
}

fn carries(values: &[Value]) -> Check {
    for carried in types_of(values) {
        ensure!(
            Shaped::of_type(carried).is_some() || Token::of(carried).is_some(),
            "carries tiles and tokens, not {carried}"
        );
    }
    Ok(())
}

fn function(op: OpRef, signature: FunctionType, attributes: Option<Vec<Attribute>>) -> Check {
    let parameters = inputs(signature);
    for &parameter in &parameters {
        check_type(parameter)?;
        let is_half_a_byte =
            |tile: Tile| tile.shape().is_empty() && Number::of(tile.element()).is_some_and(|number| number.bits() == 4);
        ensure!(!Tile::of(parameter).is_some_and(is_half_a_byte), "cannot take {parameter}, which is half a byte");
    }
    let described = attributes.map_or(parameters.len(), |attributes| attributes.len());
    ensure!(described == parameters.len(), "has {} parameters but attributes for {described}", parameters.len());
    takes(op, &parameters)
}

fn branches(op: OpRef) -> Check {
    let (expected, branches) = (types_of(&op.outputs()), op.bodies());
    carries(&op.outputs())?;
    ensure!(expected.is_empty() || branches.len() == 2, "has results, so it needs an else");
    for exit in branches.iter().filter_map(|branch| ops::Yield::of(branch.terminator()?)) {
        gives(exit.operation(), &expected).map_err(|fault| format!("has a branch that {fault}"))?;
    }
    Ok(())
}

fn counted_loop(op: ops::For) -> Check {
    let (counter, carried) = (op.step().r#type(), types_of(&op.init_values()));
    let number = Tile::of(counter).filter(|tile| tile.shape().is_empty()).and_then(|tile| Number::of(tile.element()));
    ensure!(number.is_some_and(|number| !number.is_float() && number != Number::I4), "cannot count in {counter}");
    ensure!(
        types_of(&[op.lower_bound(), op.upper_bound()]) == [counter; 2],
        "needs one type for its bounds and its step"
    );
    carries(&op.init_values())?;
    let results = types_of(&op.result_values());
    ensure!(results == carried, "carries {} but gives {}", listed(&carried), listed(&results));
    takes(op.operation(), &[&[counter], &carried[..]].concat())
}

fn print_format(format: &str, arguments: usize) -> Check {
    let (mut rest, mut conversions) = (format, 0);
    while let Some((_, after)) = rest.split_once('%') {
        let mut letters = after.trim_start_matches(|letter| "+-#0123456789. hlLjzt".contains(letter)).chars();
        match letters.next() {
            Some('%') => {}
            Some(letter) if "diouxXeEfFgGaAcsp".contains(letter) => conversions += 1,
            _ => return Err(format!("has a % that starts no conversion in {format:?}")),
        }
        rest = letters.as_str();
    }
    ensure!(conversions == arguments, "has {conversions} conversions for {arguments} values");
    Ok(())
}
