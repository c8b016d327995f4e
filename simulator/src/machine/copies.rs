//! `cp.async`. A copy stays in flight until a wait requires it to be complete.
//!
//! The bytes move at once, since any access that could tell is reported.

use super::{fault::Fault, memory::Place, shadow::Touch, traffic::Traffic, turn::Turn};
use crate::{
    lanes::{Mask, WARP_SIZE, lanes_of},
    program::{Address, Ordering},
};
use std::collections::VecDeque;

#[derive(Default)]
pub struct Copies {
    /// For each lane, oldest first.
    in_flight: [VecDeque<Copy>; WARP_SIZE],
    committed_groups: [u64; WARP_SIZE],
    /// The mbarriers that have taken copies over, each with the group of the first.
    handed: [VecDeque<(u64, Place)>; WARP_SIZE],
}

pub struct Copy {
    pc: usize,
    group: u64,
    to: Place,
    /// Shorter than `to` if the rest is filled with zeros.
    from: Place,
}

impl Copies {
    pub fn commit(&mut self, lanes: Mask) {
        lanes_of(lanes).for_each(|lane| self.committed_groups[lane] += 1);
    }

    /// All the copies that the place's lane has in flight.
    pub fn hand_over(&mut self, mbarrier: Place) -> Vec<Copy> {
        let copies = Vec::from(std::mem::take(&mut self.in_flight[mbarrier.lane]));
        self.handed[mbarrier.lane].extend(copies.first().map(|first| (first.group, mbarrier)));
        copies
    }
}

impl Turn<'_, '_> {
    pub fn start_copies(
        &mut self,
        to: Address,
        from: Address,
        bytes: usize,
        ignore_if: Option<bool>,
        active: Mask,
    ) -> Result<(), Box<Fault>> {
        let mut traffic = Traffic::default();
        for lane in lanes_of(active) {
            let source_bytes = match (ignore_if, self.operand(2)[lane]) {
                (Some(ignore_if), predicate) => bytes * usize::from((predicate & 1 == 1) != ignore_if),
                (None, count) => count as u32 as usize,
            };
            if source_bytes > bytes {
                return Err(Fault::of_lane(lane, format!("a copy of {bytes} bytes cannot read {source_bytes}")));
            }
            // A source that is not read may be anywhere.
            let alignment = if source_bytes == 0 { 1 } else { bytes };
            let from = Place { bytes: source_bytes, ..self.place(1, from, lane, alignment)? };
            let (to, mut value) = (self.place(0, to, lane, bytes)?, [0; 16]);
            if source_bytes > 0 {
                self.read_source(from, &mut value)?;
                traffic.add(from);
            }
            self.write(to, Ordering::Weak, true, &value)?;
            traffic.add(to);
            let copies = &mut self.warp.copies;
            copies.in_flight[lane].push_back(Copy { pc: self.pc, group: copies.committed_groups[lane], to, from });
        }
        traffic.count(&mut self.device.tallies[self.pc]);
        Ok(())
    }

    fn read_source(&mut self, from: Place, value: &mut [u8]) -> Result<(), Box<Fault>> {
        from.pieces().try_for_each(|(piece, done)| self.read(piece, Ordering::Weak, false, &mut value[done..]))
    }

    pub fn finish_copies(&mut self, pending_groups: u64, active: Mask) -> Result<(), Box<Fault>> {
        let wait_pc = self.pc;
        for lane in lanes_of(active) {
            let first_pending = self.warp.copies.committed_groups[lane].saturating_sub(pending_groups);
            while let Some(copy) = self.warp.copies.in_flight[lane].pop_front_if(|copy| copy.group < first_pending) {
                // Reports name the copy. Its source may be read as late as now, so that is checked again.
                self.pc = copy.pc;
                self.read_source(copy.from, &mut [0; 16])?;
                self.land_copy(&copy, self.touch(lane, Ordering::Weak))?;
            }
            while let Some((_, mbarrier)) =
                self.warp.copies.handed[lane].pop_front_if(|(group, _)| *group < first_pending)
            {
                self.wait_for_late_arrivals(mbarrier)?;
            }
        }
        self.pc = wait_pc;
        Ok(())
    }

    pub fn land_copy(&mut self, copy: &Copy, landing: Touch) -> Result<(), Box<Fault>> {
        if copy.from.bytes > 0 && self.peek(copy.to)?[..copy.from.bytes] != *self.peek(copy.from)? {
            let message = format!("{} changed while a copy from there was in flight", self.describe(copy.from));
            return Err(Fault::of_lane(copy.from.lane, message));
        }
        self.block.shadow.finish_copy(copy.to.visit(Touch { pc: copy.pc as u32, ..landing }, &self.warp.order));
        Ok(())
    }
}
