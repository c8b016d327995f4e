//! An access through the async proxy, from its start until a wait lands it.
//!
//! The bytes move at the start, since any access that could tell is reported.

use super::{
    fault::Fault,
    memory::Place,
    order::Order,
    shadow::{Past, Touch, Visit},
    turn::Turn,
};
use crate::{
    address::Space,
    program::{Ordering, Proxy},
};

/// The reads or the writes of one instruction.
pub struct Flight {
    pc: usize,
    places: Vec<Place>,
}

fn proxy_of(place: Place) -> Proxy {
    if place.space == Space::Shared { Proxy::AsyncShared } else { Proxy::AsyncGlobal }
}

impl Turn<'_, '_> {
    pub fn new_flight(&self) -> Flight {
        Flight { pc: self.pc, places: Vec::new() }
    }

    #[inline]
    pub fn start_read(&mut self, flight: &mut Flight, place: Place, value: &mut [u8]) -> Result<(), Box<Fault>> {
        flight.places.push(place);
        let touch = Touch { proxy: proxy_of(place), ..self.touch(place.lane, Ordering::Weak) };
        self.read_as(place, touch, if place.space == Space::Shared { Past::Written } else { Past::Any }, value)
    }

    #[inline]
    pub fn start_write(&mut self, flight: &mut Flight, place: Place, value: &[u8]) -> Result<(), Box<Fault>> {
        flight.places.push(place);
        self.write_as(place, Touch { proxy: proxy_of(place), ..self.touch(place.lane, Ordering::Weak) }, true, value)
    }

    /// What follows `landing` follows the reads.
    pub fn land_reads(&mut self, flight: &Flight, landing: Touch) {
        flight.visits(landing, &self.warp.order).for_each(|visit| self.block.shadow.finish_read(visit));
    }

    pub fn land_writes(&mut self, flight: &Flight, landing: Touch) {
        flight.visits(landing, &self.warp.order).for_each(|visit| self.block.shadow.finish_copy(visit));
    }
}

impl Flight {
    fn visits<'o>(&self, landing: Touch, order: &'o Order) -> impl Iterator<Item = Visit<'o>> {
        let touch = Touch { pc: self.pc as u32, ..landing };
        self.places.iter().map(move |&place| place.visit(Touch { proxy: proxy_of(place), ..touch }, order))
    }
}
