//! Addresses and masks along a vector, in a few scalars.
//!
//! What the compiler cannot prove, such as that an offset does not wrap or that a stride is 1, becomes a condition that
//! the code tests.

use super::{
    index::{Index, unit},
    plan::is_tile,
    worker::Worker,
};
use crate::emit::code::{Kind, Order, Scalar};
use itertools::Itertools;
use tilec_dialect::{
    cuda_tile::{
        self, ComparisonPredicate,
        Signedness::{self, Signed, Unsigned},
    },
    ir::prelude::*,
    tile_gpu::{Op, Shaped, ops},
};

/// If `holds`, lane `l` has `first + l * step`, which may wrap. A pointer's step counts bytes.
#[derive(Clone, Copy)]
pub struct Line<'c> {
    pub first: Scalar<'c>,
    pub step: Scalar<'c>,
    pub holds: Scalar<'c>,
}

impl<'c> Line<'c> {
    fn level(first: Scalar<'c>, holds: Scalar<'c>) -> Self {
        Self { first, step: Scalar::constant(Kind::int(first.kind.bits()), 0), holds }
    }

    pub fn is_level(&self) -> bool {
        self.step.known() == Some(0)
    }
}

impl<'c> Worker<'_, 'c> {
    /// `None` where only the vector itself can tell.
    pub fn line(&self, tile: Value<'c>, index: &Index<'c>) -> Option<Line<'c>> {
        if index.width() == 1 || !is_tile(tile) {
            return Some(Line::level(self.evaluate(tile, index), Scalar::TRUE));
        }
        let op = tile.producer().filter(|_| self.buffers.home(tile).is_none())?;
        self.lines.get_or(&self.code, tile, index, || match Op::of(op)? {
            Op::Rearrange(op) => self.line(op.source(), &self.source_index(op, index)),
            Op::Iota(_) => {
                let first = self.evaluate(tile, &index.first_lane());
                Some(Line { first, step: first.like(unit(index.lanes())?.into()), holds: Scalar::TRUE })
            }
            Op::Map(map) => {
                let inputs = map.inputs().into_iter().map(|input| self.line(input, index)).collect_vec();
                self.mapped(map, &inputs, index.width() as u64)
            }
            _ => None,
        })
    }

    fn mapped(&self, map: ops::Map<'c>, inputs: &[Option<Line<'c>>], width: u64) -> Option<Line<'c>> {
        use cuda_tile::Op::*;
        let code = &self.code;
        // As in the sign fix of a remainder that rounds down.
        if let (AndI(_), [Some(known), None] | [None, Some(known)]) = (map.scalar_op()?, inputs) {
            let zero = known.first.like(0);
            return Some(Line::level(
                zero,
                code.all([known.holds, code.equals(known.first, 0), code.equals(known.step, 0)]),
            ));
        }
        let inputs: Vec<_> = inputs.iter().copied().collect::<Option<_>>()?;
        let last_of = |line: &Line<'c>| code.add(line.first, code.times(line.step, width - 1));
        let first = self.apply(map, &inputs.iter().map(|line| line.first).collect_vec());
        let last = || self.apply(map, &inputs.iter().map(last_of).collect_vec());
        // With steps this small, a line that wraps ends below its start.
        let rises = |line: &Line<'c>, sign: Signedness| match line.is_level() {
            true => Scalar::TRUE,
            false => code.and(
                code.compare(Order::Less(Unsigned), line.step, line.step.like(line.step.kind.mask() / width)),
                code.not(code.compare(Order::Less(sign), last_of(line), line.first)),
            ),
        };
        let widened = |line: &Line<'c>, kind: Kind, sign| match line.step.kind == kind {
            true => (line.step, Scalar::TRUE),
            false => (code.resize(line.step, kind, Unsigned), rises(line, sign)),
        };
        let zero = Line::level(first, Scalar::TRUE).step;
        // For a function that never turns back, equal ends mean that all between are equal too.
        let level_between = |sign| {
            let ends_agree = code.compare(Order::Equal, first, last());
            (zero, code.and(ends_agree, code.all(inputs.iter().map(|line| rises(line, sign)))))
        };
        let (step, condition) = match (map.scalar_op()?, inputs.as_slice()) {
            _ if inputs.iter().all(Line::is_level) => (zero, Scalar::TRUE),
            (AddI(_), [a, b]) => (code.add(a.step, b.step), Scalar::TRUE),
            (SubI(_), [a, b]) => (code.subtract(a.step, b.step), Scalar::TRUE),
            (MulI(_), [a, factor] | [factor, a]) if factor.is_level() => {
                (code.multiply(a.step, factor.first), Scalar::TRUE)
            }
            (ShLI(_), [a, bits]) if bits.is_level() => (code.shift_left(a.step, bits.first), Scalar::TRUE),
            (Assume(_) | TruncI(_) | PtrToPtr(_) | PtrToInt(_) | IntToPtr(_), [a]) => {
                (code.resize(a.step, zero.kind, Unsigned), Scalar::TRUE)
            }
            (ExtI(op), [a]) => widened(a, zero.kind, op.signedness()),
            (Offset(_), [pointer, count]) => {
                let (step, condition) = widened(count, Kind::I64, Signed);
                (
                    code.add(pointer.step, code.times(step, Shaped::of(map.result()).element().stride().into())),
                    condition,
                )
            }
            (Select(_), [choice, yes, no]) if choice.is_level() => {
                (code.select(choice.first, yes.step, no.step), Scalar::TRUE)
            }
            (CmpI(op), _)
                if !matches!(op.comparison_predicate(), ComparisonPredicate::Equal | ComparisonPredicate::NotEqual) =>
            {
                level_between(op.signedness())
            }
            (DivI(op), [_, divisor]) if divisor.is_level() => level_between(op.signedness()),
            (ShRI(op), [_, bits]) if bits.is_level() => level_between(op.signedness()),
            (RemI(op), [a, divisor]) if divisor.is_level() => {
                let has_one_quotient = code.compare(Order::Equal, last(), last_of(&Line { first, ..*a }));
                (a.step, code.and(has_one_quotient, rises(a, op.signedness())))
            }
            _ => return None,
        };
        Some(Line { first, step, holds: code.and(code.all(inputs.iter().map(|line| line.holds)), condition) })
    }
}
