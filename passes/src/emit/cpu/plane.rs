//! Addresses and masks along a vector or over several rows, in a few scalars.
//!
//! What the compiler cannot prove, such as that an offset does not wrap or that a stride is 1, becomes a condition that
//! the code tests.

use super::{
    index::{Index, unit},
    plan::is_tile,
    worker::Worker,
};
use crate::emit::{
    code::{Kind, Order, Scalar},
    scalar::{Shift, clamped_shift},
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{
    cuda_tile::{
        self,
        ComparisonPredicate::{Equal, NotEqual},
        Signedness::{self, Signed, Unsigned},
    },
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

/// If `holds`, an element is `first + column * steps[0] + row * steps[1]`, which may wrap. A pointer's steps are bytes.
#[derive(Clone, Copy)]
pub struct Plane<'c> {
    pub first: Scalar<'c>,
    pub steps: [Scalar<'c>; 2],
    pub holds: Scalar<'c>,
}

impl<'c> Plane<'c> {
    fn level(first: Scalar<'c>, holds: Scalar<'c>) -> Self {
        Self { first, steps: [Scalar::constant(Kind::int(first.kind.bits()), 0); 2], holds }
    }

    fn is_level(&self) -> bool {
        self.steps.iter().all(|step| step.known() == Some(0))
    }
}

/// Finds planes over the lanes of an index, of which the last `row_bits` bits count rows.
pub struct Survey<'a, 'c> {
    worker: &'a Worker<'a, 'c>,
    /// Of the columns, then of the rows.
    bits: [usize; 2],
    index: &'a Index<'c>,
    known: FxHashMap<(Id, Index<'c>), Option<Plane<'c>>>,
}

impl<'a, 'c> Survey<'a, 'c> {
    pub fn new(worker: &'a Worker<'a, 'c>, index: &'a Index<'c>, row_bits: usize) -> Self {
        Self { worker, bits: [index.lanes().input_bits() - row_bits, row_bits], index, known: Default::default() }
    }

    /// `None` where only the elements themselves can tell.
    pub fn plane(&mut self, tile: Value<'c>) -> Option<Plane<'c>> {
        self.plane_at(tile, self.index)
    }

    /// A condition under which all of `mask` is `value`.
    pub fn is_all(&mut self, mask: Value<'c>, value: bool) -> Option<Scalar<'c>> {
        let (code, plane) = (&self.worker.code, self.plane(mask).filter(Plane::is_level)?);
        Some(code.and(plane.holds, if value { plane.first } else { code.not(plane.first) }))
    }

    fn plane_at(&mut self, tile: Value<'c>, index: &Index<'c>) -> Option<Plane<'c>> {
        let (worker, key) = (self.worker, (tile.id(), index.clone()));
        if index.width() == 1 || !is_tile(tile) {
            return Some(Plane::level(worker.evaluate(tile, index), Scalar::TRUE));
        } else if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let plane = match Op::of(tile.producer().filter(|_| worker.buffers.home(tile).is_none())?)? {
            Op::Rearrange(op) => self.plane_at(op.source(), &worker.source_index(op, index)),
            Op::Iota(_) => {
                let (first, (columns, rows)) =
                    (worker.evaluate(tile, &index.first_lane()), index.lanes().bases().split_at(self.bits[0]));
                let step = |bits: &[u32]| unit(&LinearMap::new(bits.to_vec())).map(|step| first.like(step.into()));
                Some(Plane { first, steps: [step(columns)?, step(rows)?], holds: Scalar::TRUE })
            }
            Op::Map(map) => {
                let inputs = map.inputs().into_iter().map(|input| self.plane_at(input, index)).collect_vec();
                self.mapped(map, &inputs)
            }
            _ => None,
        };
        self.known.insert(key, plane);
        plane
    }

    fn last(&self, plane: &Plane<'c>) -> Scalar<'c> {
        let (code, spans) = (&self.worker.code, plane.steps.iter().zip(self.bits));
        spans.fold(plane.first, |sum, (&step, bits)| code.add(sum, code.times(step, (1 << bits) - 1)))
    }

    /// A condition under which the first element is the least and the last the greatest.
    fn rises(&self, plane: &Plane<'c>, sign: Signedness) -> Scalar<'c> {
        let code = &self.worker.code;
        // With steps this small, a plane that wraps ends below its start.
        let is_small = |(step, bits): (Scalar<'c>, usize)| {
            code.not(code.compare(Order::Less(Unsigned), step.like(step.kind.mask() >> (bits + 1)), step))
        };
        let stays_above = || code.not(code.compare(Order::Less(sign), self.last(plane), plane.first));
        match plane.is_level() {
            true => Scalar::TRUE,
            false => code.and(code.all(plane.steps.into_iter().zip(self.bits).map(is_small)), stays_above()),
        }
    }

    fn mapped(&self, map: ops::Map<'c>, inputs: &[Option<Plane<'c>>]) -> Option<Plane<'c>> {
        use cuda_tile::Op::*;
        let (worker, code, op) = (self.worker, &self.worker.code, map.scalar_op()?);
        // As in the sign fix of a remainder that rounds down.
        if let (AndI(_), [Some(known), None] | [None, Some(known)]) = (op, inputs) {
            let zeros = Plane::level(known.first.like(0), code.and(known.holds, code.equals(known.first, 0)));
            return (known.is_level() && known.first.kind == Kind::I1).then_some(zeros);
        }
        let inputs: Vec<_> = inputs.iter().copied().collect::<Option<_>>()?;
        let first = worker.apply(map, &inputs.iter().map(|plane| plane.first).collect_vec());
        let (zeros, always) = (Plane::level(first, Scalar::TRUE).steps, Scalar::TRUE);
        let each = |step: &dyn Fn(usize) -> Scalar<'c>| [0, 1].map(step);
        let widened = |plane: &Plane<'c>, kind: Kind, sign| match plane.steps[0].kind == kind {
            true => (plane.steps, always),
            false => (plane.steps.map(|step| code.resize(step, kind, Unsigned)), self.rises(plane, sign)),
        };
        // For these functions of one rising operand, if the last result fits `steps` then all do.
        let fitting = |operand: &Plane<'c>, steps, sign| {
            let last = worker.apply(map, &inputs.iter().map(|plane| self.last(plane)).collect_vec());
            let fits = code.compare(Order::Equal, last, self.last(&Plane { first, steps, holds: always }));
            (steps, code.and(fits, self.rises(operand, sign)))
        };
        let (steps, condition) = match (op, inputs.as_slice()) {
            _ if inputs.iter().all(Plane::is_level) => (zeros, always),
            (AddI(_), [a, b]) => (each(&|way| code.add(a.steps[way], b.steps[way])), always),
            (SubI(_), [a, b]) => (each(&|way| code.subtract(a.steps[way], b.steps[way])), always),
            (MulI(_), [a, b] | [b, a]) if b.is_level() => (a.steps.map(|step| code.multiply(step, b.first)), always),
            (ShLI(_), [a, b]) if b.is_level() => {
                (a.steps.map(|step| clamped_shift(code, step, b.first, Shift::Left)), always)
            }
            (Assume(_) | TruncI(_) | PtrToPtr(_) | PtrToInt(_) | IntToPtr(_), [a]) => {
                (a.steps.map(|step| code.resize(step, zeros[0].kind, Unsigned)), always)
            }
            (ExtI(op), [a]) => widened(a, zeros[0].kind, op.signedness()),
            (Offset(_), [pointer, count]) => {
                let ((steps, condition), bytes) =
                    (widened(count, Kind::I64, Signed), Shaped::of(map.result()).element().stride());
                (each(&|way| code.add(pointer.steps[way], code.times(steps[way], bytes.into()))), condition)
            }
            (Select(_), [choice, yes, no]) if choice.is_level() => {
                (each(&|way| code.select(choice.first, yes.steps[way], no.steps[way])), always)
            }
            (CmpI(op), _) if matches!(op.comparison_predicate(), Equal | NotEqual) => return None,
            (CmpI(op), [a, b] | [b, a]) if b.is_level() => fitting(a, zeros, op.signedness()),
            (DivI(op), [a, b]) if b.is_level() => fitting(a, zeros, op.signedness()),
            (ShRI(op), [a, b]) if b.is_level() => fitting(a, zeros, op.signedness()),
            (RemI(op), [a, b]) if b.is_level() => fitting(a, a.steps, op.signedness()),
            (MinI(op), [a, b] | [b, a]) if b.is_level() => fitting(a, a.steps, op.signedness()),
            (MaxI(op), [a, b] | [b, a]) if b.is_level() => fitting(a, a.steps, op.signedness()),
            _ => return None,
        };
        Some(Plane { first, steps, holds: code.and(code.all(inputs.iter().map(|plane| plane.holds)), condition) })
    }
}
