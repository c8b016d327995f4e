//! Values that differ from lane to lane of a CPU's vector.
//!
//! `pure` takes them in place of single values and spreads the other operands to match. So code that computes one
//! element also computes a vector of them, and stays scalar for as long as its inputs do.

use super::{Code, Kind, Scalar};
use itertools::Itertools;
use tilec_dialect::cuda_tile::Signedness::Unsigned;

impl<'c> Code<'_, 'c> {
    /// An op of `width` lanes whose operands are taken as they are.
    fn across(&self, name: &'static str, attributes: &str, of: &[Scalar<'c>], kind: Kind, width: usize) -> Scalar<'c> {
        self.computed(name, attributes, of, kind.vector(width)).varying()
    }

    pub fn unset(&self, kind: Kind, width: usize) -> Scalar<'c> {
        self.across("llvm.mlir.zero", "", &[], kind, width)
    }

    /// `value` in `width` lanes, even if it is the same in all.
    pub fn spread(&self, value: Scalar<'c>, width: usize) -> Scalar<'c> {
        if value.width() == width {
            return value;
        }
        let first = self.with_lane(self.unset(value.kind, width), Scalar::int(0), value);
        self.shuffled(first, first, &vec![0; width])
    }

    pub fn lane_constants(&self, kind: Kind, values: &[u32]) -> Scalar<'c> {
        let numbers = values.iter().map(|&value| u64::from(value) & kind.mask());
        let attribute = format!("value = dense<[{}]> : {}", numbers.clone().join(", "), kind.vector(values.len()));
        let possible = numbers.fold(0, |all, number| all | number);
        self.across("llvm.mlir.constant", &attribute, &[], kind, values.len()).within(possible)
    }

    pub fn lane(&self, vector: Scalar<'c>, position: Scalar<'c>) -> Scalar<'c> {
        match vector.width() {
            1 => vector,
            _ => self.across("llvm.extractelement", "", &[vector, position], vector.kind, 1),
        }
    }

    pub fn with_lane(&self, vector: Scalar<'c>, position: Scalar<'c>, value: Scalar<'c>) -> Scalar<'c> {
        match vector.width() {
            1 => value,
            width => self.across("llvm.insertelement", "", &[vector, value, position], vector.kind, width),
        }
    }

    /// `order` counts the lanes of `first`, then those of `second`. Both have the same width, above one.
    pub fn shuffled(&self, first: Scalar<'c>, second: Scalar<'c>, order: &[u32]) -> Scalar<'c> {
        let mask = format!("mask = array<i32: {}>", order.iter().join(", "));
        self.across("llvm.shufflevector", &mask, &[first, second], first.kind, order.len())
    }

    /// The lanes of `vector` that `order` names.
    pub fn picked(&self, vector: Scalar<'c>, order: &[u32]) -> Scalar<'c> {
        match order {
            _ if vector.width() == 1 || order.iter().copied().eq(0..vector.width() as u32) => vector,
            &[only] => self.lane(vector, Scalar::int(only)),
            _ => self.shuffled(vector, vector, order),
        }
    }

    /// A power of two of equally wide parts, side by side.
    pub fn joined(&self, parts: &[Scalar<'c>]) -> Scalar<'c> {
        let (width, (low, high)) = (parts.len() * parts[0].width(), parts.split_at(parts.len() / 2));
        match parts {
            &[only] => only,
            _ if parts[0].width() == 1 => {
                let insert = |vector, (&part, position)| self.with_lane(vector, Scalar::int(position), part);
                parts.iter().zip(0..).fold(self.unset(parts[0].kind, width), insert)
            }
            _ => self.shuffled(self.joined(low), self.joined(high), &(0..width as u32).collect_vec()),
        }
    }

    /// The same mask, of which LLVM knows nothing.
    pub fn hidden(&self, mask: Scalar<'c>) -> Scalar<'c> {
        let packed = Kind::int(mask.width() as u32);
        let word = self.resize(self.across("llvm.bitcast", "", &[mask], packed, 1), Kind::I64, Unsigned);
        let word = self.pure("llvm.inline_asm", r#"asm_string = "", constraints = "=r,0""#, &[word], Kind::I64);
        self.across("llvm.bitcast", "", &[self.resize(word, packed, Unsigned)], Kind::I1, mask.width())
    }

    pub fn in_any_lane(&self, condition: Scalar<'c>) -> Scalar<'c> {
        match condition.width() {
            1 => condition,
            _ => self.across("llvm.intr.vector.reduce.or", "", &[condition], Kind::I1, 1),
        }
    }

    pub fn in_all_lanes(&self, condition: Scalar<'c>) -> Scalar<'c> {
        self.not(self.in_any_lane(self.not(condition)))
    }
}
