//! `cp.async`. A copy stays in flight until a wait requires it to be complete.
//!
//! The bytes move at once, since any access that could tell is reported.

use super::{fault::Fault, memory::Place, shadow::Visit, traffic::Traffic, turn::Turn};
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
}

struct Copy {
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

    /// Reads in pieces whose sizes are powers of two.
    fn read_source(&mut self, from: Place, value: &mut [u8]) -> Result<(), Box<Fault>> {
        let mut done = 0;
        while done < from.bytes {
            let piece = Place { address: from.address + done as u64, bytes: 1 << (from.bytes - done).ilog2(), ..from };
            self.read(piece, Ordering::Weak, false, &mut value[done..])?;
            done += piece.bytes;
        }
        Ok(())
    }

    pub fn finish_copies(&mut self, pending_groups: u64, active: Mask) -> Result<(), Box<Fault>> {
        let wait_pc = self.pc;
        for lane in lanes_of(active) {
            let first_pending = self.warp.copies.committed_groups[lane].saturating_sub(pending_groups);
            while let Some(copy) = self.warp.copies.in_flight[lane].pop_front_if(|copy| copy.group < first_pending) {
                // Reports name the copy. Its source may be read as late as now, so that is checked again.
                self.pc = copy.pc;
                let mut value = [0; 16];
                self.read_source(copy.from, &mut value)?;
                if self.peek(copy.to)? != &value[..copy.to.bytes] {
                    let source = self.describe(copy.from);
                    return Err(Fault::of_lane(
                        lane,
                        format!("{source} changed while a copy from there was in flight"),
                    ));
                }
                let touch = self.touch(lane, Ordering::Weak);
                let visit = Visit { address: copy.to.address, bytes: copy.to.bytes, touch, order: &self.warp.order };
                self.block.shadow.finish_copy(visit);
            }
        }
        self.pc = wait_pc;
        Ok(())
    }
}
