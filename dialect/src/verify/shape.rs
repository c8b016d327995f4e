//! Ops that make tiles, rearrange them or combine their elements.

use super::{Check, assume, ensure, listed, number, same_element, same_shape, tile, types::is_permutation, types_of};
use crate::{
    cuda_tile::{Dense, Number, Op, ops, scalar_bits, types::Tile},
    ir::prelude::*,
};
use melior::ir::AttributeLike;

pub fn check(op: Op) -> Check {
    match op {
        Op::Constant(op) => constant(op.operation(), op.result()),
        Op::Iota(op) => {
            let (shape, number) = (tile(op.result()).shape(), number(op.result()));
            ensure!(shape.len() == 1, "gives a 1-D tile, not {shape:?}");
            ensure!(shape[0].ilog2() <= number.bits(), "cannot count {} elements in {number}", shape[0]);
            Ok(())
        }
        Op::Assume(op) => assume::check(op.predicate(), op.value().r#type()),
        Op::Broadcast(op) => {
            axis_by_axis(op.source(), op.result(), "repeats only axes of extent 1", |from, to| from == to || from == 1)
        }
        Op::Reshape(op) => {
            let (from, to) = (count(op.source()), count(op.result()));
            ensure!(from == to, "cannot make {to} elements from {from}");
            same_element(op.source(), op.result())
        }
        Op::Permute(op) => permute(op),
        Op::Extract(op) => slice(op.source(), op.result(), op.indices().len()),
        Op::Insert(op) => slice(op.destination(), op.source(), op.indices().len()),
        Op::Cat(op) => cat(op),
        Op::Pack(op) => packing(op.source(), op.result()),
        Op::Unpack(op) => packing(op.result(), op.source()),
        Op::Reduce(op) => aggregation(op.operation(), op.dim(), &op.identities(), true),
        Op::Scan(op) => aggregation(op.operation(), op.dim(), &op.identities(), false),
        _ => Ok(()),
    }
}

fn count(value: Value) -> i64 {
    tile(value).shape().iter().product()
}

/// The elements of a constant or a global.
pub fn elements(op: OpRef<'_>) -> Result<Dense<'_>, String> {
    crate::ods::attribute(op, "value").ok_or_else(|| "needs elements whose type is a tile of numbers".to_owned())
}

fn constant(op: OpRef, result: Value) -> Check {
    let (held, given) = (elements(op)?.tile(), tile(result));
    let agree = held.shape() == given.shape() && Number::of(held.element()) == Some(number(result).in_attributes());
    ensure!(agree, "holds {held} but gives {given}");
    Ok(())
}

fn axis_by_axis(first: Value, second: Value, rule: &str, holds: fn(i64, i64) -> bool) -> Check {
    let (one, other) = (tile(first).shape(), tile(second).shape());
    ensure!(one.len() == other.len(), "needs one rank for {one:?} and {other:?}");
    ensure!(one.iter().zip(other).all(|(&one, &other)| holds(one, other)), "{rule}, but has {one:?} and {other:?}");
    same_element(first, second)
}

fn slice(whole: Value, part: Value, indices: usize) -> Check {
    axis_by_axis(whole, part, "needs a slice that fits in its tile", |whole, part| whole >= part)?;
    let rank = tile(whole).shape().len();
    ensure!(indices == rank, "takes an index for each of {rank} axes, not {indices}");
    Ok(())
}

fn gives_shape(result: Value, expected: &[i64]) -> Check {
    ensure!(tile(result).shape() == expected, "gives the shape {expected:?}, not {:?}", tile(result).shape());
    Ok(())
}

fn axis(dim: i64, shape: &[i64]) -> Result<usize, String> {
    usize::try_from(dim)
        .ok()
        .filter(|&axis| axis < shape.len())
        .ok_or_else(|| format!("finds no axis {dim} in {shape:?}"))
}

fn permute(op: ops::Permute) -> Check {
    let (shape, axes) = (tile(op.source()).shape(), op.permutation());
    ensure!(shape.len() >= 2, "needs two or more axes");
    ensure!(is_permutation(axes, shape.len()), "needs each of {} axes once, not {axes:?}", shape.len());
    gives_shape(op.result(), &axes.iter().map(|&axis| shape[axis as usize]).collect::<Vec<_>>())?;
    same_element(op.source(), op.result())
}

/// The result's extent is a power of two as well, so the two halves are alike.
fn cat(op: ops::Cat) -> Check {
    let mut joined = tile(op.lhs()).shape().to_vec();
    let axis = axis(op.dim(), &joined)?;
    joined[axis] *= 2;
    same_shape(op.lhs(), op.rhs())?;
    gives_shape(op.result(), &joined)?;
    same_element(op.lhs(), op.rhs()).and(same_element(op.lhs(), op.result()))
}

fn packing(numbers: Value, bytes: Value) -> Check {
    ensure!([numbers, bytes].iter().all(|&value| tile(value).shape().len() == 1), "works on 1-D tiles");
    let bits = number(numbers).bits();
    ensure!(bits != 8, "is for elements that are not a byte wide; use bitcast");
    let fits = count(numbers) * i64::from(bits) == count(bytes) * 8;
    ensure!(fits, "needs one size in bytes for {} and {}", tile(numbers), tile(bytes));
    Ok(())
}

fn aggregation(op: OpRef, dim: i64, identities: &[Attribute], drops_axis: bool) -> Check {
    let (inputs, results) = (op.inputs(), op.outputs());
    let count = inputs.len();
    ensure!(count > 0 && results.len() == count, "has {count} operands and {} results", results.len());
    ensure!(identities.len() == count, "has {count} operands and {} identities", identities.len());
    let mut shape = tile(inputs[0]).shape().to_vec();
    let axis = axis(dim, &shape)?;
    if drops_axis {
        shape.remove(axis);
    }
    for ((&input, &result), &identity) in inputs.iter().zip(&results).zip(identities) {
        same_shape(inputs[0], input).and(gives_shape(result, &shape)).and(same_element(input, result))?;
        let stated = scalar_bits(identity).and_then(|_| Number::of(identity.r#type()));
        ensure!(
            stated == Some(number(input).in_attributes()),
            "cannot have {identity} as an identity of {}",
            number(input)
        );
    }
    combiner(op.bodies()[0], &inputs.iter().map(|&input| tile(input).element()).collect::<Vec<_>>())
}

/// The body of a reduction or scan over tiles of these `elements`.
pub fn combiner(body: BlockRef, elements: &[Type]) -> Check {
    let are_elements = |values: &[Value], each: usize| {
        let is_element = |(position, value): (usize, &Value)| {
            let element = elements[position / each];
            Tile::of(value.r#type()).is_some_and(|scalar| scalar.shape().is_empty() && scalar.element() == element)
        };
        values.len() == elements.len() * each && values.iter().enumerate().all(is_element)
    };
    let (parameters, yielded) = (body.parameters(), body.terminator().map(|exit| exit.inputs()).unwrap_or_default());
    ensure!(
        are_elements(&parameters, 2),
        "needs a body that takes two elements of each operand, not {}",
        listed(&types_of(&parameters))
    );
    ensure!(
        are_elements(&yielded, 1),
        "needs a body that yields one element of each operand, not {}",
        listed(&types_of(&yielded))
    );
    Ok(())
}
