//! Ops whose operands are all constant.

use super::{Rewriter, elements, float, integer, number};
use crate::{
    cuda_tile::{Dense, Number, Op, types::Tile},
    ir::prelude::*,
};

/// A new constant with different elements is at most this large, and no larger than an operand of its kind.
const MAX_ELEMENTS: i64 = 256;

pub fn fold<'c>(rewriter: Rewriter<'c>, op: Op<'c>) -> Option<Value<'c>> {
    let inputs = OperationLike::operands(&rewriter.op).map(elements).collect::<Option<Vec<Dense>>>()?;
    let [result] = rewriter.op.outputs()[..] else { return None };
    // Numbers of half a byte live in pairs, which the lowering does not make from constants.
    let to = number(result).filter(|to| to.bits() != 4)?;
    let count: i64 = Tile::of(result.r#type())?.shape().iter().product();
    let bits = match op {
        Op::Iota(_) if count == 1 => vec![0],
        Op::Reshape(_) if count <= MAX_ELEMENTS => inputs[0].elements(),
        Op::Reshape(_) | Op::Broadcast(_) | Op::Permute(_) | Op::Extract(_) => vec![inputs[0].splat()?],
        Op::Cat(_) | Op::Insert(_) => vec![inputs[0].splat().filter(|&bits| inputs[1].splat() == Some(bits))?],
        _ => {
            let from = number(*rewriter.op.inputs().first()?)?;
            match inputs.iter().map(|input| input.splat()).collect::<Option<Vec<_>>>() {
                Some(arguments) => vec![evaluate(op, from, to, &arguments)?],
                None => each_element(&inputs, count, |arguments| evaluate(op, from, to, arguments))?,
            }
        }
    };
    Some(rewriter.constant(result.r#type(), &bits))
}

fn each_element(inputs: &[Dense], count: i64, evaluate: impl Fn(&[u64]) -> Option<u64>) -> Option<Vec<u64>> {
    let fits = |input: &Dense| count <= MAX_ELEMENTS && input.tile().shape().iter().product::<i64>() == count;
    let columns: Vec<_> = inputs.iter().all(fits).then(|| inputs.iter().map(|input| input.elements()).collect())?;
    (0..count as usize).map(|index| evaluate(&columns.iter().map(|column| column[index]).collect::<Vec<_>>())).collect()
}

/// One element of an elementwise op, unless it is undefined or the GPU's to choose.
pub fn evaluate(op: Op, from: Number, to: Number, arguments: &[u64]) -> Option<u64> {
    match (op, arguments) {
        (Op::Select(_), &[condition, if_true, if_false]) => Some(if condition == 1 { if_true } else { if_false }),
        (Op::Bitcast(_), &[bits]) => (bits.trailing_zeros() >= to.padding_bits()).then_some(bits),
        (Op::IToF(op), &[bits]) => float::from_integer(integer::value(bits, from, op.signedness()), to),
        _ if from.is_float() => float::evaluate(op, from, to, arguments),
        _ => integer::evaluate(op, from, arguments).map(|value| integer::bits(value, to)),
    }
}
