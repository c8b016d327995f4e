//! Splits each reduction or scan whose axis crosses warps into parts that stay within warps, with a
//! change of layout between them.

mod elementwise;
mod order;

pub use elementwise::{combine, is_elementwise};
pub use order::{is_commutative, is_order_free};

use crate::{
    kernel::{Block, Kernel},
    rewrite::Build,
};
use melior::ir::Region;
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{Layout, LinearMap, set_bits},
    tile_gpu::{Op, Shaped, ops},
};

/// If a thread would hold more totals along the axis than 2 to this power, the warps share them and split once more.
const MAX_GATHERED_BITS: u32 = 4;

pub fn split_across_warps(kernel: Kernel) -> Result<(), Error> {
    let block = kernel.block()?;
    kernel.ops().into_iter().for_each(|op| _ = within_warps(kernel, block, op));
    crate::rewrite::erase_dead_ops(kernel.entry.operation());
    Ok(())
}

/// The values that stand for `op`'s results from now on.
fn within_warps<'c>(kernel: Kernel<'c>, block: Block, op: OpRef<'c>) -> Vec<Value<'c>> {
    let axis = match Op::of(op) {
        Some(Op::Reduce(reduce)) => reduce.axis() as u32,
        Some(Op::Scan(scan)) => scan.axis() as u32,
        _ => return Vec::new(),
    };
    let layout = block.layout(op.inputs()[0]);
    if layout.warp_mask() & axis == 0 {
        return op.outputs();
    }
    let splitter = Splitter { kernel, at: kernel.before(op), block, body: op.bodies()[0], layout, axis };
    let results = match Op::of(op) {
        Some(Op::Scan(scan)) => splitter.scan(scan),
        other => splitter.reduce(op, matches!(other, Some(Op::Reduce(reduce)) if reduce.reverse())),
    };
    op.outputs().into_iter().zip(&results).for_each(|(old, &new)| old.replace_uses(new));
    results
}

struct Splitter<'c> {
    kernel: Kernel<'c>,
    at: Cursor<'c>,
    block: Block,
    body: BlockRef<'c>,
    layout: Layout,
    axis: u32,
}

impl<'c> Splitter<'c> {
    fn reduce(&self, op: OpRef<'c>, reverse: bool) -> Vec<Value<'c>> {
        let local = if is_order_free(self.body) { self.axis & !self.layout.warp_mask() } else { self.below_warps() };
        let (partial, rest) = self.gathered(self.totals(&op.inputs(), local, reverse), local);
        let totals = self.totals(&partial, rest, reverse);
        self.converted(&totals, &op.output_types())
    }

    fn scan(&self, scan: ops::Scan<'c>) -> Vec<Value<'c>> {
        let (inputs, local) = (scan.inputs(), self.below_warps());
        let build = |inputs: &[Value<'c>], seeds: &[Value<'c>], axis: u32, exclusive| {
            let types: Vec<_> = inputs.iter().map(ValueLike::r#type).collect();
            let (identities, reverse, body) = (scan.identities(), scan.reverse(), self.combiner());
            let part = ops::Scan::build(
                self.at.location,
                &types,
                inputs,
                seeds,
                axis.into(),
                identities,
                reverse,
                exclusive,
                body,
            );
            within_warps(self.kernel, self.block, self.at.insert(part))
        };
        // A total is the last prefix. The final scan repeats this one, and the two are emitted once.
        let (to_prefix, last) =
            (LinearMap::onto(self.layout.index_mask() & !local), if scan.reverse() { 0 } else { local });
        let totals = build(&inputs, &[], local, false).into_iter().zip(self.total_types(&inputs, local));
        let totals = totals.map(|(prefixes, result)| self.at.rearrange(prefixes, &to_prefix, last, result));
        let (totals, rest) = self.gathered(totals.collect(), local);
        let seeds = self.converted(&build(&totals, &[], rest, true), &self.total_types(&inputs, local));
        build(&inputs, &seeds, local, scan.exclusive())
    }

    /// The start of the axis: the elements that lie side by side in one warp.
    fn below_warps(&self) -> u32 {
        set_bits(self.axis).take_while(|bit| bit & self.layout.warp_mask() == 0).sum()
    }

    fn combiner(&self) -> Region<'c> {
        self.at.copy_body(self.body).0
    }

    /// Totals along `local`, moved so that the rest of the axis, which is given too, is within each warp
    /// unless it is long.
    fn gathered(&self, totals: Vec<Value<'c>>, local: u32) -> (Vec<Value<'c>>, u32) {
        let rest = LinearMap::gathering(!local, self.layout.index_bits).apply(self.axis);
        let spread = self.block.layout(totals[0]);
        // Lanes that hold copies take over the axis. The first bits stay in registers, for a wide read.
        let mut movable = set_bits(rest & !spread.lane_mask()).skip(2).collect::<Vec<_>>().into_iter();
        let lanes = spread.lanes().iter().map(|&lane| if lane == 0 { movable.next().unwrap_or(0) } else { lane });
        let gathered = Layout::new(spread.index_bits, lanes.chain(spread.warps().iter().map(|warp| warp & !rest)));
        let gathered = match (gathered.register_mask() & rest).count_ones() > MAX_GATHERED_BITS {
            true => Layout::replicated(spread.index_bits, self.block.thread_bits)
                .filled(set_bits(rest).skip(2).sum())
                .filled(!rest),
            false => gathered,
        };
        let types: Vec<_> =
            totals.iter().map(|&total| Shaped::of(total).in_layout(self.at.context, &gathered)).collect();
        (self.converted(&totals, &types), rest)
    }

    fn total_types(&self, inputs: &[Value<'c>], axis: u32) -> Vec<Type<'c>> {
        let layout = self.block.layout(inputs[0]).without(axis);
        let shape = [1 << layout.index_bits];
        let flat = |&input: &Value<'c>| self.at.tile_type(&shape, Shaped::of(input).element_type);
        inputs
            .iter()
            .map(flat)
            .filter_map(Shaped::of_type)
            .map(|tile| tile.in_layout(self.at.context, &layout))
            .collect()
    }

    fn totals(&self, inputs: &[Value<'c>], axis: u32, reverse: bool) -> Vec<Value<'c>> {
        let types = self.total_types(inputs, axis);
        let totals = ops::Reduce::build(self.at.location, &types, inputs, axis.into(), reverse, self.combiner());
        within_warps(self.kernel, self.block, self.at.insert(totals))
    }

    fn converted(&self, values: &[Value<'c>], types: &[Type<'c>]) -> Vec<Value<'c>> {
        let same = LinearMap::identity(Shaped::of(values[0]).index_bits());
        values.iter().zip(types).map(|(&value, &result)| self.at.rearrange(value, &same, 0, result)).collect()
    }
}
