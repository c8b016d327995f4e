//! Which combiners may take their elements in any order.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{
    canonical::evaluate,
    cuda_tile::{self, Number},
    ir::prelude::*,
    tile_gpu::{Element, Shaped, ops},
};

/// Each further input has nine times the cases to try.
const MAX_CHOSEN_INPUTS: usize = 3;

/// Whether each result of a combiner is one op whose operands can change places.
pub fn is_commutative(body: BlockRef) -> bool {
    use cuda_tile::Op::*;
    let parameters = body.parameters();
    let results = body.terminator().map(OperationExt::inputs).unwrap_or_default();
    results.into_iter().zip(parameters.chunks(2)).all(|(result, pair)| {
        result.producer().and_then(ops::Map::of).is_some_and(|map| {
            let commutes = matches!(
                map.scalar_op(),
                Some(
                    AddF(_)
                        | MulF(_)
                        | MaxF(_)
                        | MinF(_)
                        | AddI(_)
                        | MulI(_)
                        | MaxI(_)
                        | MinI(_)
                        | AndI(_)
                        | OrI(_)
                        | XOrI(_)
                )
            );
            commutes && pair.iter().all(|parameter| map.inputs().contains(parameter))
        })
    })
}

/// Whether the order changes nothing, or only which of two equal elements is chosen, such as 0 and -0.
pub fn is_order_free(body: BlockRef) -> bool {
    is_commutative(body) || chooses_alike_both_ways(body).unwrap_or(false)
}

/// For a combiner that only compares and selects, as that of `argmax` does. What it does depends only on how the two
/// elements of each input compare, so it is enough to try values that compare in every way.
fn chooses_alike_both_ways(body: BlockRef) -> Option<bool> {
    let (parameters, all) = (body.parameters(), body.ops());
    let (end, steps) = all.split_last().filter(|_| parameters.len() <= 2 * MAX_CHOSEN_INPUTS)?;
    let steps: Vec<_> = steps.iter().map(|&op| choosing_step(op, &parameters)).collect::<Option<_>>()?;
    let run = |arguments: Vec<u64>| {
        let mut known: FxHashMap<_, _> = parameters.iter().map(|parameter| parameter.id()).zip(arguments).collect();
        let read = |op: OpRef, known: &FxHashMap<Id, u64>| -> Option<Vec<_>> {
            op.inputs().iter().map(|input| known.get(&input.id()).copied()).collect()
        };
        for step in &steps {
            let (op, from, to) = (step.operation(), number(step.inputs()[0])?, number(step.result())?);
            known.insert(op.output().id(), evaluate(step.scalar_op()?, from, to, &read(op, &known)?)?);
        }
        read(*end, &known)
    };
    // All ones is NaN, or both the least and the greatest integer of the three.
    let samples = |&parameter: &Value| Some([0, 1, u64::MAX >> (64 - number(parameter)?.bits())]);
    let samples: Vec<_> = parameters.iter().map(samples).collect::<Option<_>>()?;
    samples.into_iter().multi_cartesian_product().try_fold(true, |all_alike, arguments| {
        let swapped = (0..arguments.len()).map(|position| arguments[position ^ 1]).collect();
        Some(all_alike && run(arguments)? == run(swapped)?)
    })
}

fn choosing_step<'c>(op: OpRef<'c>, parameters: &[Value<'c>]) -> Option<ops::Map<'c>> {
    use cuda_tile::Op::*;
    let map = ops::Map::of(op)?;
    let chooses = match map.scalar_op()? {
        CmpF(_) | CmpI(_) => parameters.chunks(2).any(|pair| map.inputs().iter().all(|input| pair.contains(input))),
        AndI(_) | OrI(_) | XOrI(_) => number(map.result())? == Number::I1,
        Select(_) => true,
        _ => false,
    };
    chooses.then_some(map)
}

fn number(value: Value) -> Option<Number> {
    match Shaped::of(value).element() {
        Element::Number(number) => Some(number),
        Element::Pointer(_) => None,
    }
}
