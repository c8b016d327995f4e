//! Reductions and scans.

use crate::{
    collectives::{combine, is_commutative, is_elementwise},
    rewrite::Build,
};
use melior::ir::Region;
use tilec_dialect::{
    Error,
    cuda_tile::{ops, scalar_bits},
    ir::prelude::*,
    tile_gpu::{self, Access, Shaped},
};

pub fn reduce<'c>(at: &Cursor<'c>, op: ops::Reduce<'c>) -> Result<Vec<Value<'c>>, Error> {
    let (inputs, body) = (op.operands(), combiner(at, op.operation())?);
    let axis = Shaped::of(inputs[0]).axis_mask(op.dim() as usize).into();
    let types = op.operation().output_types();
    Ok(at.insert(tile_gpu::ops::Reduce::build(at.location, &types, &inputs, axis, false, body)).outputs())
}

pub fn scan<'c>(at: &Cursor<'c>, op: ops::Scan<'c>) -> Result<Vec<Value<'c>>, Error> {
    let (inputs, body) = (op.operands(), combiner(at, op.operation())?);
    let axis = Shaped::of(inputs[0]).axis_mask(op.dim() as usize).into();
    let identities: Vec<_> = op.identities().into_iter().map(|bits| scalar_bits(bits).unwrap_or(0) as i64).collect();
    let types = op.operation().output_types();
    let scan =
        tile_gpu::ops::Scan::build(at.location, &types, &inputs, &[], axis, &identities, op.reverse(), false, body);
    let scan = at.insert(scan);
    let (prefixes, body) = (scan.outputs(), scan.bodies()[0]);
    // Every prefix starts from the identity. Only a float's can matter: it absorbs NaN in a maximum, and -0 in a sum.
    let has_floats = inputs.iter().any(|&input| Shaped::of(input).element().is_float());
    if !(has_floats && is_commutative(body) && is_elementwise(body)) {
        return Ok(prefixes);
    }
    let identity = |(&input, &bits): (&Value, &i64)| at.scalar(Shaped::of(input).element().number(), bits as u64);
    Ok(combine(at, body, &prefixes, &inputs.iter().zip(&identities).map(identity).collect::<Vec<_>>()))
}

/// A copy of `op`'s body that ends in `tile_gpu.yield`.
fn combiner<'c>(at: &Cursor<'c>, op: OpRef<'c>) -> Result<Region<'c>, Error> {
    // Each thread runs the body on elements of its own, so nothing in it can involve other threads.
    for inner in op.descendants() {
        let mut tiles =
            inner.inputs().into_iter().chain(inner.outputs()).filter_map(|value| Shaped::of_type(value.r#type()));
        let is_product = tile_gpu::ops::Mma::of(inner).is_some();
        if is_product || Access::of(inner).is_some() || tiles.any(|tile| tile.index_bits() > 0) {
            return Err(Error::at(
                inner.location(),
                "the body of a reduction or scan can only compute on single elements, with no matrix product",
            ));
        }
    }
    let (region, body) = at.copy_body(op.bodies()[0]);
    let exit = body.terminator().expect("a body ends in a yield");
    Cursor::before(at.context, exit).insert(tile_gpu::ops::Yield::build(exit.location(), &exit.inputs()));
    exit.erase();
    Ok(region)
}
