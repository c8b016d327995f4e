//! Elements as the bits that registers, shuffles and memory carry.

use super::{Code, Kind, Scalar};
use crate::hardware::WORD_BYTES;
use tilec_dialect::cuda_tile::Signedness::Unsigned;

impl<'c> Code<'_, 'c> {
    pub fn bitcast(&self, value: Scalar<'c>, kind: Kind) -> Scalar<'c> {
        let (base, offset) = value.parts();
        match (value.kind.is_pointer(), kind.is_pointer()) {
            _ if value.kind == kind => value,
            _ if value.known().is_some() && kind.is_single() => Scalar::constant(kind, offset),
            (true, _) => self.pure("llvm.ptrtoint", "", &[base], kind).plus(offset),
            (_, true) => self.pure("llvm.inttoptr", "", &[base], kind).plus(offset),
            _ => self.pure("llvm.bitcast", "", &[value], kind),
        }
    }

    pub fn bits(&self, value: Scalar<'c>) -> Scalar<'c> {
        self.bitcast(value, Kind::int(value.kind.bits()))
    }

    /// The integers that hold `count` elements in memory, and how many of them there are.
    pub fn word_shape(element: Kind, count: usize) -> (Kind, usize) {
        let total = element.bytes() * count as u32;
        let bytes = total.min(WORD_BYTES).max(element.bytes());
        (Kind::int(8 * bytes), (total / bytes) as usize)
    }

    pub fn pack(&self, elements: &[Scalar<'c>]) -> Vec<Scalar<'c>> {
        let (word, count) = Self::word_shape(elements[0].kind, elements.len());
        elements.chunks(elements.len() / count).map(|elements| self.pack_word(elements, word)).collect()
    }

    fn pack_word(&self, elements: &[Scalar<'c>], word: Kind) -> Scalar<'c> {
        let origin = |element| self.origins.borrow().get(element).copied();
        let whole = origin(&elements[0]).map(|(whole, _)| whole).filter(|whole| whole.kind == word);
        if let Some(whole) =
            whole.filter(|&whole| elements.iter().zip(0..).all(|(element, at)| origin(element) == Some((whole, at))))
        {
            return whole;
        }
        let kind = elements[0].kind;
        if elements.len() == 2 && kind.bits() == 16 && elements.iter().any(|element| element.known().is_none()) {
            return self.bitcast(self.vector(elements), word);
        }
        let place = |(&element, at)| {
            self.times(self.resize(self.bits(element), word, Unsigned), 1u64 << (at * 8 * kind.bytes()))
        };
        elements.iter().zip(0u32..).map(place).fold(Scalar::constant(word, 0), |all, part| self.or(all, part))
    }

    pub fn unpack(&self, words: &[Scalar<'c>], kind: Kind) -> Vec<Scalar<'c>> {
        let elements_of = |&word: &Scalar<'c>| {
            let count = (word.kind.bytes() / kind.bytes()) as usize;
            let byte = |at| self.resize(self.shift_down(word, 8 * at as u32), Kind::I8, Unsigned);
            let elements = match kind.bits() {
                1 => return (0..count).map(|at| self.not(self.equals(byte(at), 0))).collect(),
                2..=8 => (0..count).map(|at| self.resize(byte(at), kind, Unsigned)).collect(),
                _ => self.lanes(self.bitcast(word, kind.vector(count)), kind, count),
            };
            let found = elements.iter().zip(0..).filter(|(element, _)| element.known().is_none());
            self.origins.borrow_mut().extend(found.map(|(&element, at)| (element, (word, at))));
            elements
        };
        words.iter().flat_map(elements_of).collect()
    }

    pub fn vector(&self, lanes: &[Scalar<'c>]) -> Scalar<'c> {
        let kind = lanes[0].kind.vector(lanes.len());
        let insert = |vector, (&lane, at)| self.pure("llvm.insertelement", "", &[vector, lane, Scalar::int(at)], kind);
        match lanes {
            &[only] => only,
            _ => lanes.iter().zip(0..).fold(self.pure("llvm.mlir.poison", "", &[], kind), insert),
        }
    }

    pub fn lanes(&self, vector: Scalar<'c>, lane: Kind, count: usize) -> Vec<Scalar<'c>> {
        let extract = |at| self.pure("llvm.extractelement", "", &[vector, Scalar::int(at)], lane);
        if count == 1 { vec![vector] } else { (0..count as u32).map(extract).collect() }
    }

    /// What another lane of the warp has for `value`. `mode` is `idx` or `bfly`.
    pub fn shuffle(&self, mode: &str, value: Scalar<'c>, lane: Scalar<'c>) -> Scalar<'c> {
        if value.known().is_some() {
            return value;
        }
        let (attributes, bits) = (format!("kind = #nvvm<shfl_kind {mode}>"), self.bits(value));
        let half = |at: u32| {
            let word = self.resize(self.shift_down(bits, at), Kind::I32, Unsigned);
            let moved = self.pure(
                "nvvm.shfl.sync",
                &attributes,
                &[Scalar::int(u32::MAX), word, lane, Scalar::int(31)],
                Kind::I32,
            );
            self.times(self.resize(moved, bits.kind, Unsigned), 1 << at)
        };
        let halves = (0..bits.kind.bits()).step_by(32).map(half);
        self.bitcast(halves.fold(bits.like(0), |all, half| self.or(all, half)), value.kind)
    }
}
