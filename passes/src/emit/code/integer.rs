//! Integer arithmetic that wraps, folded as far as constants and known bits allow.

use super::{Code, Kind, Scalar, value::possible_sum};
use itertools::Itertools;
use tilec_dialect::{
    cuda_tile::Signedness::{self, Signed, Unsigned},
    layout::{LinearMap, set_bits},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Equal,
    Less(Signedness),
}

/// Puts a constant operand second.
fn constant_last<'c>(lhs: Scalar<'c>, rhs: Scalar<'c>) -> (Scalar<'c>, Scalar<'c>) {
    if lhs.known().is_some() { (rhs, lhs) } else { (lhs, rhs) }
}

fn above(zeros: u32) -> u64 {
    u64::MAX.checked_shl(zeros).unwrap_or(0)
}

impl<'c> Code<'_, 'c> {
    pub fn binary(&self, name: &'static str, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        self.pure(name, "", &[lhs, rhs], lhs.kind)
    }

    /// An op whose operand is out of range then gives some value, instead of poison that spreads.
    pub fn frozen(&self, value: Scalar<'c>) -> Scalar<'c> {
        self.pure("llvm.freeze", "", &[value], value.kind)
    }

    /// The same value with no constant part.
    pub fn merged(&self, value: Scalar<'c>) -> Scalar<'c> {
        match value.known() {
            Some(_) => value,
            None => value.rebased(self.value(value)).within(value.possible_bits()),
        }
    }

    /// A base and a constant that have no bit in common, so that bitwise ops can treat them apart.
    fn disjoint(&self, value: Scalar<'c>) -> (Scalar<'c>, u64) {
        let (base, offset) = value.parts();
        if offset & base.possible == 0 {
            return (base, offset);
        }
        let low = offset & !above(base.possible.trailing_zeros());
        (self.merged(base.plus(offset - low)), low)
    }

    /// `lhs` can be a pointer, and then `rhs` counts bytes.
    pub fn add(&self, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        match (lhs.parts(), rhs.parts()) {
            (_, (_, offset)) if rhs.known().is_some() => lhs.plus(offset),
            ((base, first), (bytes, second)) if lhs.kind.is_pointer() => {
                self.step(base, bytes).plus(first).plus(second)
            }
            ((_, offset), _) if lhs.known().is_some() => rhs.plus(offset),
            ((a, first), (b, second)) => {
                self.binary("llvm.add", a, b).within(possible_sum(a.possible, b.possible)).plus(first).plus(second)
            }
        }
    }

    pub fn subtract(&self, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        let ((a, first), (b, second)) = (lhs.parts(), rhs.parts());
        let bases = match b.known() {
            Some(_) => a,
            None if a == b => a.like(0),
            None => self.binary("llvm.sub", a, b).within(above((a.possible | b.possible).trailing_zeros())),
        };
        bases.plus(first.wrapping_sub(second))
    }

    pub fn multiply(&self, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        let product = |a: Scalar<'c>, b: Scalar<'c>| {
            let (left, right) = (a.possible_bits(), b.possible_bits());
            let reachable = left
                .checked_mul(right)
                .map_or(u64::MAX, |most| u64::MAX.checked_shr(most.leading_zeros()).unwrap_or(0));
            self.binary("llvm.mul", a, b).within(reachable & above(left.trailing_zeros() + right.trailing_zeros()))
        };
        let (lhs, rhs) = constant_last(lhs, rhs);
        let Some(factor) = rhs.known() else { return product(lhs, rhs) };
        let (base, offset) = lhs.parts();
        let scaled = match factor {
            _ if factor == 0 || base.known().is_some() => base.like(0),
            1 => base,
            _ if factor.is_power_of_two() => self
                .binary("llvm.shl", base, base.like(factor.ilog2().into()))
                .within(base.possible.wrapping_mul(factor)),
            _ => product(base, rhs),
        };
        scaled.plus(offset.wrapping_mul(factor))
    }

    pub fn times(&self, value: Scalar<'c>, factor: u64) -> Scalar<'c> {
        self.multiply(value, value.like(factor))
    }

    pub fn shift_left(&self, value: Scalar<'c>, bits: Scalar<'c>) -> Scalar<'c> {
        match bits.known() {
            Some(bits) => self.times(value, if bits < 64 { 1 << bits } else { 0 }),
            None => self.frozen(self.binary("llvm.shl", value, bits)),
        }
    }

    pub fn shift_right(&self, value: Scalar<'c>, bits: Scalar<'c>, sign: Signedness) -> Scalar<'c> {
        let is_logical = sign == Unsigned || value.is_non_negative();
        let name = if is_logical { "llvm.lshr" } else { "llvm.ashr" };
        match bits.known() {
            Some(0) => value,
            Some(known) if is_logical && known < value.kind.bits().into() => {
                let (base, offset) = self.disjoint(value);
                let shifted = if base.known().is_some() { base } else { self.binary(name, base, bits) };
                shifted.within(base.possible >> known).plus(offset >> known)
            }
            _ => self.frozen(self.binary(name, value, bits)),
        }
    }

    pub fn shift_down(&self, value: Scalar<'c>, bits: u32) -> Scalar<'c> {
        self.shift_right(value, value.like(bits.into()), Unsigned)
    }

    pub fn and(&self, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        let (lhs, rhs) = constant_last(lhs, rhs);
        match rhs.known() {
            Some(mask) => {
                let (base, offset) = self.disjoint(lhs);
                let is_kept = base.possible & !mask == 0 || base.possible & mask == 0;
                (if is_kept { base } else { self.binary("llvm.and", base, rhs) })
                    .within(base.possible & mask)
                    .plus(offset & mask)
            }
            None if lhs == rhs => lhs,
            None => self.binary("llvm.and", lhs, rhs).within(lhs.possible_bits() & rhs.possible_bits()),
        }
    }

    pub fn masked(&self, value: Scalar<'c>, mask: u64) -> Scalar<'c> {
        self.and(value, value.like(mask))
    }

    pub fn or(&self, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        let (lhs, rhs) = constant_last(lhs, rhs);
        match rhs.known() {
            Some(bits) => self.masked(lhs, !bits).plus(bits),
            None if lhs == rhs => lhs,
            None => self.binary("llvm.or", lhs, rhs).within(lhs.possible_bits() | rhs.possible_bits()),
        }
    }

    pub fn xor(&self, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        let (lhs, rhs) = constant_last(lhs, rhs);
        let Some(bits) = rhs.known() else {
            return self.binary("llvm.xor", lhs, rhs).within(lhs.possible_bits() | rhs.possible_bits());
        };
        let (base, offset) = self.disjoint(lhs);
        let flips = bits & base.possible;
        let flipped =
            if flips == 0 { base } else { self.binary("llvm.xor", base, base.like(flips)).within(base.possible) };
        flipped.plus(offset ^ bits ^ flips)
    }

    pub fn not(&self, condition: Scalar<'c>) -> Scalar<'c> {
        self.xor(condition, Scalar::TRUE)
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Scalar<'c>>) -> Scalar<'c> {
        conditions.into_iter().fold(Scalar::TRUE, |all, condition| self.and(all, condition))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Scalar<'c>>) -> Scalar<'c> {
        conditions.into_iter().fold(Scalar::FALSE, |any, condition| self.or(any, condition))
    }

    pub fn compare(&self, order: Order, lhs: Scalar<'c>, rhs: Scalar<'c>) -> Scalar<'c> {
        let icmp = |predicate: &str, lhs, rhs| self.pure("llvm.icmp", predicate, &[lhs, rhs], Kind::I1);
        let truth = |holds: bool| Scalar::constant(Kind::I1, holds.into());
        let are_sizes = [lhs, rhs].iter().all(|side| side.is_non_negative() && side.parts().0.is_non_negative());
        match (order, lhs.known(), rhs.known()) {
            (Order::Equal, Some(a), Some(b)) => truth(a == b),
            (Order::Equal, ..) => icmp("predicate = 0", lhs, rhs),
            (Order::Less(Unsigned), Some(a), Some(b)) => truth(a < b),
            (Order::Less(Signed), Some(a), Some(b)) => truth(lhs.kind.signed(a) < lhs.kind.signed(b)),
            (_, _, Some(bound)) if are_sizes && lhs.possible_bits() < bound => Scalar::TRUE,
            (_, _, Some(0)) if are_sizes => Scalar::FALSE,
            // One subtraction then serves all the elements that share the base.
            (_, None, None) if are_sizes && (lhs.offset != 0 || rhs.offset != 0) => {
                let gap = self.subtract(rhs.parts().0, lhs.parts().0);
                let lead = lhs.like(lhs.offset.wrapping_sub(rhs.offset));
                if gap.known().is_some() { truth(lhs.offset < rhs.offset) } else { icmp("predicate = 2", lead, gap) }
            }
            (Order::Less(Signed), ..) => icmp("predicate = 2", lhs, rhs),
            (Order::Less(Unsigned), ..) => icmp("predicate = 6", lhs, rhs),
        }
    }

    pub fn equals(&self, value: Scalar<'c>, bits: u64) -> Scalar<'c> {
        self.compare(Order::Equal, value, value.like(bits))
    }

    pub fn has_bit(&self, value: Scalar<'c>, bit: u32) -> Scalar<'c> {
        self.not(self.equals(self.masked(value, bit.into()), 0))
    }

    pub fn select(&self, condition: Scalar<'c>, yes: Scalar<'c>, no: Scalar<'c>) -> Scalar<'c> {
        match condition.known() {
            Some(1) => yes,
            Some(_) => no,
            None if yes == no => yes,
            None => self
                .pure("llvm.select", "", &[condition, yes, no], yes.kind)
                .within(yes.possible_bits() | no.possible_bits()),
        }
    }

    pub fn resize(&self, value: Scalar<'c>, kind: Kind, sign: Signedness) -> Scalar<'c> {
        let cast = |name, base: Scalar<'c>| match base.known() {
            Some(_) => Scalar::constant(kind, 0),
            None => self.pure(name, "", &[base], kind),
        };
        if kind == value.kind {
            return value;
        }
        if kind.bits() < value.kind.bits() {
            let (base, offset) = value.parts();
            return cast("llvm.trunc", base).within(base.possible).plus(offset);
        }
        let (base, offset) = self.disjoint(value);
        let widen = |bits: u64| if sign == Signed { value.kind.signed(bits) as u64 } else { bits };
        let name = if sign == Signed && !base.is_non_negative() { "llvm.sext" } else { "llvm.zext" };
        cast(name, base).within(widen(base.possible)).plus(widen(offset))
    }

    /// `map(input)`, with one shift and mask for all the bits that move the same distance.
    pub fn linear(&self, input: Scalar<'c>, map: &LinearMap) -> Scalar<'c> {
        let live = map.bases().iter().enumerate().filter(|(bit, _)| input.possible_bits() >> bit & 1 == 1);
        let moves =
            live.flat_map(|(from, &basis)| set_bits(basis).map(move |to| (to.ilog2() as i32 - from as i32, to)));
        let groups = moves.sorted().chunk_by(|&(distance, _)| distance);
        groups.into_iter().fold(input.like(0), |sum, (distance, moves)| {
            let moved = if distance < 0 {
                self.shift_down(input, distance.unsigned_abs())
            } else {
                self.times(input, 1 << distance)
            };
            self.xor(sum, self.masked(moved, moves.map(|(_, to)| u64::from(to)).sum()))
        })
    }
}
