//! Shrinks each tile to one part, and puts the kernel's body in a loop over the parts.

use super::{
    carry,
    cuts::{Cut, Cuts},
};
use crate::{
    kernel::Kernel,
    layouts::{Derived, is_wide},
    rewrite::{Build, Integers, erase_dead_ops},
};
use itertools::{Itertools, chain};
use melior::ir::{Block, Region, attribute::DenseI64ArrayAttribute};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    cuda_tile::{
        Number,
        Signedness::Unsigned,
        ops::{Continue, For, Return},
    },
    ir::prelude::*,
    layout::{LinearMap, set_bits},
    tile_gpu::{Op, Shaped, ops},
};

pub fn into_loop<'c>(kernel: Kernel<'c>, derived: &Derived<'c>, cuts: &Cuts<'c>) {
    let (all, top_level) = (kernel.ops(), kernel.body().ops());
    let at = Cursor::at_end(kernel.context, kernel.body(), kernel.entry.location());
    let [first, end, step] = [0, 1 << cuts.bits, 1].map(|bound| at.scalar(Number::I32, bound));
    let scans = cuts.carried_scans(&all);
    let totals = scans.iter().flat_map(|&scan| carry::identities(&at, scan)).collect_vec();
    let types = totals.iter().map(ValueLike::r#type).collect_vec();
    let region = Region::new();
    let parameters = chain([step.r#type()], types.clone()).map(|kind| (kind, at.location)).collect_vec();
    let body = region.append_block(Block::new(&parameters));
    let exit = body.append_operation(Continue::build(at.location, &[]));
    let (counter, top) = (body.parameters()[0], kernel.before(exit));
    let is_reversed = scans.iter().any(|scan| scan.reverse());
    let part =
        if is_reversed { top.subtract(top.constant_like(counter, (1 << cuts.bits) - 1), counter) } else { counter };
    at.insert(For::build(at.location, &types, first, end, step, &totals, false, region));
    at.insert(Return::build(at.location, &[]));
    top_level.into_iter().for_each(|op| op.move_to_before(exit));
    exit.erase();

    // The new operands and attributes are worked out from the old types, so those change last.
    let mut cutter = Cutter { context: kernel.context, derived, part, made: FxHashMap::default() };
    let mut operands = Vec::new();
    for &op in &all {
        let cut_of = |position| cuts.operands.get(&(op.id(), position)).map(|(_, cut)| cut);
        let inputs = op
            .inputs()
            .into_iter()
            .enumerate()
            .filter_map(|(position, input)| Some((position, input, cut_of(position)?)));
        operands.extend(inputs.map(|(position, input, cut)| (op, position, cutter.get(input, cut))));
        if let Some(cut) = cut_of(0) {
            let result = op.outputs().first().and_then(|result| cuts.tiles.get(&result.id()));
            cutter.shrink_attributes(op, cut, result.map_or(0, |(_, cut)| cut.support()));
        }
    }
    operands.into_iter().for_each(|(user, position, value)| user.set_input(position, value));
    cuts.tiles.values().for_each(|(tile, cut)| tile.set_type(part_type(&at, *tile, cut)));
    let (mut totals, mut resumed) = (body.parameters().split_off(1), 0);
    for op in all {
        if let Some(&scan) = scans.iter().find(|scan| scan.operation().id() == op.id()) {
            let own = &mut totals[resumed..resumed + op.result_count()];
            own.copy_from_slice(&carry::resume(kernel, scan, own));
            resumed += own.len();
        } else if op.full_name() == Return::NAME {
            kernel.before(op).insert(Continue::build(op.location(), &totals));
            op.erase();
        }
    }
    erase_dead_ops(kernel.entry.operation());
}

fn part_type<'c>(at: &Cursor<'c>, tile: Value<'c>, cut: &Cut) -> Type<'c> {
    let tile = Shaped::of(tile);
    let extent = |axis| tile.shape[axis] >> (tile.axis_mask(axis) & cut.support()).count_ones();
    at.tile_type(&(0..tile.shape.len()).map(extent).collect_vec(), tile.element_type)
}

/// Moves bit `i` of `value` to `targets[i]`, or drops it if that is 0.
fn moved<'c>(at: &Cursor<'c>, value: Value<'c>, targets: &[u32]) -> Value<'c> {
    let bits =
        targets.iter().enumerate().filter(|(_, target)| **target != 0).map(|(bit, target)| (*target, 1u32 << bit));
    let runs = bits.chunk_by(|(target, bit)| target.ilog2() as i32 - bit.ilog2() as i32);
    runs.into_iter().fold(at.constant_like(value, 0), |sum, (distance, run)| {
        let field = at.and(value, at.constant_like(value, run.map(|(_, bit)| u64::from(bit)).sum()));
        at.add(sum, at.shift_up(field, distance))
    })
}

struct Cutter<'a, 'c> {
    context: &'c Context,
    derived: &'a Derived<'c>,
    part: Value<'c>,
    made: FxHashMap<(Id, Cut), Value<'c>>,
}

impl<'c> Cutter<'_, 'c> {
    fn get(&mut self, tile: Value<'c>, cut: &Cut) -> Value<'c> {
        let Some(op) = tile.producer().filter(|_| is_wide(&tile) && self.derived.contains(tile)) else { return tile };
        let key = (tile.id(), cut.clone());
        if !self.made.contains_key(&key) {
            let made = self.remake(op, cut);
            self.made.insert(key.clone(), made);
        }
        self.made[&key]
    }

    fn remake(&mut self, op: OpRef<'c>, cut: &Cut) -> Value<'c> {
        let at = Cursor::before(self.context, op);
        let result = part_type(&at, op.output(), cut);
        let input_cut = match Op::of(op) {
            Some(Op::Iota(_)) if cut.support() != 0 => return self.indices(&at, op.output(), cut),
            Some(Op::Window(window)) => return self.window(&at, window, cut),
            Some(Op::Rearrange(op)) => cut.then(&LinearMap::from_attribute(op.bits())),
            _ => cut.clone(),
        };
        let inputs = op.inputs().into_iter().map(|input| self.get(input, &input_cut)).collect_vec();
        let copy = at.copy(op, &mut ValueMap::default());
        self.shrink_attributes(copy, &input_cut, cut.support());
        inputs.into_iter().enumerate().for_each(|(position, input)| copy.set_input(position, input));
        copy.output().set_type(result);
        copy.output()
    }

    /// A part is a tile of the same tensor, further along, if the cut takes the top of each axis.
    fn window(&mut self, at: &Cursor<'c>, op: ops::Window<'c>, cut: &Cut) -> Value<'c> {
        let (tile, pointer) = (Shaped::of(op.pointer()), self.get(op.pointer(), cut));
        let start = |(axis, whole): (usize, Value<'c>)| {
            let along = cut.then(&LinearMap::gathering(tile.axis_mask(axis), tile.index_bits()));
            let is_top = i64::from(along.support()) == tile.shape[axis] - Shaped::of(pointer).shape[axis];
            is_top.then(|| at.add(moved(at, self.part, along.bases()), whole))
        };
        let starts: Option<Vec<_>> = op.coordinates().into_iter().enumerate().map(start).collect();
        let (result, extents, strides) = (pointer.r#type(), op.extents(), op.strides());
        starts.map_or(pointer, |starts| {
            at.value(ops::Window::build(
                at.location,
                result,
                pointer,
                op.base(),
                &extents,
                &strides,
                &starts,
                op.inner(),
            ))
        })
    }

    /// Each element of a part gets the index that it had in the whole.
    fn indices(&self, at: &Cursor<'c>, iota: Value<'c>, cut: &Cut) -> Value<'c> {
        let shape = Shaped::of_type(part_type(at, iota, cut)).expect("it is a tile").shape;
        let kept = set_bits(((1 << Shaped::of(iota).index_bits()) - 1) & !cut.support()).collect_vec();
        let whole =
            at.add(moved(at, at.iota(Number::I32, shape), &kept), at.splat(moved(at, self.part, cut.bases()), shape));
        at.resize(whole, Shaped::of(iota).element().number(), Unsigned)
    }

    /// `op` still has its old types. Its first operand has `cut`, and its result loses the bits `dropped`.
    fn shrink_attributes(&self, op: OpRef<'c>, cut: &Cut, dropped: u32) {
        let (at, Some(source)) = (
            Cursor::before(self.context, op),
            Shaped::of_type(op.inputs().first().map_or(self.part, |&first| first).r#type()),
        ) else {
            return;
        };
        let to_part = LinearMap::gathering(!cut.support(), source.index_bits());
        let shrink = |name: &str, index: i64| op.set(name, at.integer_attribute(to_part.apply(index as u32).into()));
        match Op::of(op) {
            Some(Op::Reduce(reduce)) => shrink("axis", reduce.axis()),
            Some(Op::Scan(scan)) => shrink("axis", scan.axis()),
            Some(Op::Rearrange(rearrange)) => {
                let old = LinearMap::from_attribute(rearrange.bits());
                let bits = LinearMap::onto(((1 << old.input_bits()) - 1) & !dropped).then(&old).then(&to_part);
                shrink("start", rearrange.start());
                op.set("bits", DenseI64ArrayAttribute::new(self.context, &bits.to_attribute()).into());
            }
            // Runs that an `assume` speaks of may be longer than a part.
            Some(Op::Map(map)) if cut.support() != 0 && has_runs(map) => {
                op.set(
                    "predicate",
                    tilec_dialect::cuda_tile::attributes::Bounded::new(self.context, None, None).into(),
                );
            }
            _ => {}
        }
    }
}

fn has_runs(map: ops::Map) -> bool {
    use tilec_dialect::cuda_tile::{Op::Assume, attributes::*};
    let Some(Assume(assume)) = map.scalar_op() else { return false };
    SameElements::of(assume.predicate()).is_some()
        || DivBy::of(assume.predicate()).is_some_and(|rule| rule.every().is_some())
}
