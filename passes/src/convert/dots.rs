//! A product with too few columns to fill a CPU's vectors, as dot products along the depth.

use crate::rewrite::{Build, Integers};
use melior::ir::{Block, Region};
use tilec_dialect::{
    cuda_tile::{RoundingMode::NearestEven, ops},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{self, Shaped},
};

const MAX_COLUMNS: i64 = 4;
const MIN_DEPTH: i64 = 16;

/// `None` if the product is better off as it is. All three have one element type.
pub fn as_dot_products<'c>(at: &Cursor<'c>, [lhs, rhs]: [Value<'c>; 2], acc: Value<'c>) -> Option<Value<'c>> {
    let (sums, rank) = (Shaped::of(acc), Shaped::of(acc).shape.len());
    let depth = Shaped::of(lhs).shape[rank - 1];
    if sums.shape[rank - 1] > MAX_COLUMNS || depth < MIN_DEPTH {
        return None;
    }
    // The terms have the axes of the sums, and then the depth.
    let shape = [sums.shape, &[depth]].concat();
    let terms = sums.with_shape(&shape);
    let [left, right] = [(lhs, rank - 1), (super::shape::transposed(at, rhs), rank - 2)].map(|(factor, lacking)| {
        at.reindex(factor, &LinearMap::gathering(!terms.axis_mask(lacking), terms.index_bits()), 0, &shape)
    });
    let is_float = sums.element().is_float();
    let add = |at: &Cursor<'c>, a: Value<'c>, b| match is_float {
        true => at.map(&ops::AddF::build(at.location, a.r#type(), a, b, NearestEven, false)),
        false => at.add(a, b),
    };
    let products = match is_float {
        true => at.map(&ops::MulF::build(at.location, left.r#type(), left, right, NearestEven, false)),
        false => at.multiply(left, right),
    };

    let (region, element) = (Region::new(), (at.tile_type(&[], sums.element_type), at.location));
    let inside = Cursor::at_end(at.context, region.append_block(Block::new(&[element; 2])), at.location);
    let pair = inside.block().parameters();
    inside.insert(tile_gpu::ops::Yield::build(at.location, &[add(&inside, pair[0], pair[1])]));
    let axis = terms.axis_mask(rank).into();
    Some(add(
        at,
        acc,
        at.value(tile_gpu::ops::Reduce::build(at.location, &[acc.r#type()], &[products], axis, false, region)),
    ))
}
