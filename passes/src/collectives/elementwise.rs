//! A combiner on whole tiles.

use crate::rewrite::Build;
use itertools::Itertools;
use tilec_dialect::{
    cuda_tile::ops::Constant,
    ir::prelude::*,
    tile_gpu::{Shaped, ops},
};

pub fn is_elementwise(body: BlockRef) -> bool {
    body.ops().iter().all(|op| [ops::Map::NAME, Constant::NAME, ops::Yield::NAME].contains(&op.full_name()))
}

/// Applies a combiner that `is_elementwise` to each element of some tiles.
pub fn combine<'c>(at: &Cursor<'c>, body: BlockRef<'c>, later: &[Value<'c>], earlier: &[Value<'c>]) -> Vec<Value<'c>> {
    let shape = Shaped::of(later[0]).shape;
    let widened = |value| if Shaped::of(value).shape == shape { value } else { at.splat(value, shape) };
    let mut values = ValueMap::default();
    values.extend(&body.parameters(), &later.iter().interleave(earlier).copied().collect_vec());
    for op in body.ops() {
        let inputs = values.get_all(&op.inputs()).into_iter().map(widened).collect_vec();
        if op.full_name() == ops::Yield::NAME {
            return inputs;
        }
        let copy = at.copy(op, &mut values);
        if op.full_name() == ops::Map::NAME {
            inputs.into_iter().enumerate().for_each(|(position, input)| copy.set_input(position, input));
            copy.output().set_type(at.tile_type(shape, Shaped::of(op.output()).element_type));
        }
    }
    unreachable!("a combiner ends in a yield")
}
