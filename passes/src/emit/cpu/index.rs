//! Which elements of a tile a vector holds.

use crate::emit::code::{Code, Kind, Scalar};
use itertools::{Itertools, chain};
use smallvec::SmallVec;
use tilec_dialect::layout::{LinearMap, set_bits};

/// Lane `l` holds the element at `start + lanes(l)`, plus each term's map of its value. These share no bit.
///
/// A loop's counter is a term of its own. So what a broadcast repeats along that loop does not depend on it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Index<'c> {
    terms: SmallVec<[(Scalar<'c>, LinearMap); 3]>,
    start: u32,
    /// Empty where all lanes would hold one element.
    lanes: LinearMap,
}

impl<'c> Index<'c> {
    pub fn lanes(&self) -> &LinearMap {
        &self.lanes
    }

    pub fn width(&self) -> usize {
        1 << self.lanes.input_bits()
    }

    pub fn with_lanes(&self, lanes: LinearMap) -> Self {
        Self { lanes: if lanes.support() == 0 { LinearMap::default() } else { lanes }, ..self.clone() }
    }

    pub fn first_lane(&self) -> Self {
        self.with_lanes(LinearMap::default())
    }

    /// `value` is an `i64` with no more bits than `map` takes.
    pub fn with_term(mut self, value: Scalar<'c>, map: LinearMap) -> Self {
        match value.known() {
            Some(known) => self.start ^= map.apply(known as u32),
            None if map.support() == 0 => {}
            None => self.terms.push((value, map)),
        }
        self
    }

    pub fn plus(self, bits: u32) -> Self {
        Self { start: self.start ^ bits, ..self }
    }

    /// The elements of another tile that `map` leads to.
    pub fn then(&self, map: &LinearMap) -> Self {
        let fixed = Self::default().with_lanes(self.lanes.then(map)).plus(map.apply(self.start));
        self.terms.iter().fold(fixed, |index, (value, term)| index.with_term(*value, term.then(map)))
    }

    /// The first lane's index, as an `i64`.
    pub fn first(&self, code: &Code<'_, 'c>) -> Scalar<'c> {
        let term = |(value, map): &(Scalar<'c>, LinearMap)| match unit(map) {
            Some(unit) => code.times(*value, unit.into()),
            None => code.linear(*value, map),
        };
        self.terms
            .iter()
            .map(term)
            .fold(Scalar::constant(Kind::I64, self.start.into()), |sum, term| code.add(sum, term))
    }
}

/// What `map` multiplies by, if that is all that it does.
pub fn unit(map: &LinearMap) -> Option<u32> {
    let first = map.apply(1);
    map.bases().iter().zip(0..).all(|(&basis, bit)| basis == first << bit).then_some(first)
}

/// A vector's elements, as pieces that are each adjacent in memory.
pub struct Pieces {
    /// The lanes of one piece.
    pub lanes: LinearMap,
    /// What each piece adds to the index.
    pub starts: Vec<u32>,
    /// From a lane of the vector to its place among the pieces, side by side.
    places: LinearMap,
}

impl Pieces {
    /// `run` has the index bits along which elements are adjacent, least significant first.
    pub fn new(lanes: &LinearMap, run: &[u32]) -> Self {
        let within = LinearMap::new(run.iter().copied().take_while(|bit| bit & lanes.support() != 0));
        let others = lanes.support() & !within.support();
        let order = LinearMap::new(chain(within.bases().iter().copied(), set_bits(others)));
        let places = lanes.then(&order.reversed(u32::BITS as usize));
        Self { lanes: within, starts: LinearMap::onto(others).outputs(), places }
    }

    pub fn width(&self) -> usize {
        1 << self.lanes.input_bits()
    }

    /// The index of each piece of the vector at `index`.
    pub fn indices<'c>(&self, index: &Index<'c>) -> Vec<Index<'c>> {
        self.starts.iter().map(|&start| index.with_lanes(self.lanes.clone()).plus(start)).collect()
    }

    pub fn join<'c>(&self, code: &Code<'_, 'c>, pieces: impl Iterator<Item = Scalar<'c>>) -> Scalar<'c> {
        let pieces = pieces.map(|piece| code.spread(piece, self.width())).collect_vec();
        code.picked(code.joined(&pieces), &self.places.outputs())
    }

    /// No two lanes of `vector` may hold one element.
    pub fn split<'c>(&self, code: &Code<'_, 'c>, vector: Scalar<'c>) -> Vec<Scalar<'c>> {
        let lanes = self.places.reversed(self.places.input_bits()).outputs();
        lanes.chunks(self.width()).map(|piece| code.picked(vector, piece)).collect()
    }
}
