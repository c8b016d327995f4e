//! A scan whose axis is cut. Each part starts from the total of those before it, which the loop carries.

use super::cuts::Cut;
use crate::{
    collectives::{combine, is_elementwise},
    kernel::Kernel,
    rewrite::Build,
};
use itertools::{Itertools, izip};
use tilec_dialect::{
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Shaped, ops},
};

/// Whether the parts are consecutive runs of the axis, each scanned once, by a combiner that also works on tiles.
pub fn is_possible<'c>(kernel: Kernel<'c>, scan: ops::Scan<'c>, cut: &Cut) -> bool {
    *cut == Cut::new(set_bits(scan.axis() as u32).tail(cut.input_bits()))
        && scan.operation().home() == kernel.body()
        && is_elementwise(scan.operation().bodies()[0])
}

/// The totals before the first part.
pub fn identities<'c>(at: &Cursor<'c>, scan: ops::Scan<'c>) -> Vec<Value<'c>> {
    let identity = |(input, &bits): (Value<'c>, &i64)| {
        let tile = Shaped::of(input);
        let rows = 1 << (tile.index_bits() - scan.axis().count_ones() as usize);
        at.splat(at.scalar(tile.element().number(), bits as u64), &[rows])
    };
    izip!(scan.inputs(), scan.identities()).map(identity).collect()
}

/// Makes `scan`, which has been shrunk to one part, go on from the totals `before`. Gives the totals after it.
pub fn resume<'c>(kernel: Kernel<'c>, scan: ops::Scan<'c>, before: &[Value<'c>]) -> Vec<Value<'c>> {
    let (at, body) = (Cursor::after(kernel.context, scan.operation()), scan.operation().bodies()[0]);
    let results = scan.operation().outputs();
    let users = results.iter().map(|result| result.uses()).collect_vec();

    let tile = Shaped::of(results[0]);
    let to_row = LinearMap::gathering(!scan.axis() as u32, tile.index_bits());
    let spread = before.iter().map(|&total| at.reindex(total, &to_row, 0, tile.shape)).collect_vec();
    for (users, resumed) in izip!(users, combine(&at, body, &results, &spread)) {
        users.into_iter().for_each(|(user, position)| user.set_input(position, resumed));
    }

    let (types, combiner) = (before.iter().map(ValueLike::r#type).collect_vec(), at.copy_body(body).0);
    let own = at.insert(ops::Reduce::build(at.location, &types, &scan.inputs(), scan.axis(), scan.reverse(), combiner));
    combine(&at, body, &own.outputs(), before)
}
