//! What constants and `assume`s promise of an integer, while its kernel is only partly converted and has no patterns.

use crate::rewrite::constant_bits;
use tilec_dialect::{
    cuda_tile::{
        Op,
        attributes::{Bounded, DivBy},
        ops::{If, Yield},
    },
    ir::prelude::*,
    tile_gpu::{Shaped, ops::Map},
};

/// How many ops back a promise is looked for.
const MAX_DEPTH: u32 = 8;

/// How a property of an op's result follows from its operands.
enum Rule {
    Always,
    IfAny,
    IfAll,
    Never,
}

pub fn is_non_negative(value: Value) -> bool {
    let sign = Shaped::of(value).element().bits() - 1;
    holds(value, MAX_DEPTH, &|bits| bits >> sign == 0, |op| match op {
        Op::Assume(op) if Bounded::of(op.predicate()).is_some_and(|bounds| bounds.lb() >= Some(0)) => Rule::Always,
        Op::MinI(_) | Op::MaxI(_) => Rule::IfAll,
        _ => Rule::Never,
    })
}

pub fn is_even(value: Value) -> bool {
    let says_even = |by: DivBy| by.every().is_none() && by.divisor() % 2 == 0;
    holds(value, MAX_DEPTH, &|bits| bits.is_multiple_of(2), |op| match op {
        Op::Assume(op) if DivBy::of(op.predicate()).is_some_and(says_even) => Rule::Always,
        Op::ExtI(_) | Op::MulI(_) => Rule::IfAny,
        Op::AddI(_) | Op::SubI(_) => Rule::IfAll,
        _ => Rule::Never,
    })
}

fn holds(value: Value, depth: u32, of_constant: &dyn Fn(u64) -> bool, rule: impl Fn(Op) -> Rule + Copy) -> bool {
    let Some(op) = value.producer().filter(|_| depth > 0) else { return false };
    let of = |&input: &Value| holds(input, depth - 1, of_constant, rule);
    if If::of(op).is_some() {
        let position = op.outputs().iter().position(|&result| result == value).expect("it is a result");
        let mut yields = op.bodies().into_iter().filter_map(|body| Yield::of(body.terminator()?));
        return yields.all(|exit| of(&exit.operation().inputs()[position]));
    }
    let Some(scalar) = Map::of(op).and_then(Map::scalar_op) else {
        return constant_bits(value).is_some_and(of_constant);
    };
    match (rule(scalar), scalar) {
        (Rule::Always, _) => true,
        (Rule::IfAny, _) | (_, Op::Assume(_)) => op.inputs().iter().any(of),
        (Rule::IfAll, _) => op.inputs().iter().all(of),
        (_, Op::Select(_)) => op.inputs()[1..].iter().all(of),
        (Rule::Never, _) => false,
    }
}
