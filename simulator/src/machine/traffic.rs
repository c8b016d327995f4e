//! Counts what one warp instruction asks of the memory system.

use super::memory::Place;
use crate::{address::Space, counters::Tally, lanes::WARP_SIZE};
use smallvec::SmallVec;

const SECTOR_BYTES: u64 = 32;
const BANKS: usize = 32;
const BANK_BYTES: usize = 4;

/// Lanes and their addresses, in the order of the lanes.
type Addresses = SmallVec<[(usize, u64); WARP_SIZE]>;

#[derive(Default)]
pub struct Traffic {
    global: SmallVec<[(u64, usize); WARP_SIZE]>,
    shared: Addresses,
    shared_bytes: usize,
}

impl Traffic {
    pub fn add(&mut self, Place { lane, space, address, bytes }: Place) {
        match space {
            Space::Global => self.global.push((address, bytes)),
            Space::Shared => {
                self.shared.push((lane, address));
                self.shared_bytes = bytes;
            }
            _ => {}
        }
    }

    pub fn count(&mut self, tally: &mut Tally) {
        self.count_sectors(tally);
        self.count_banks(tally);
    }

    /// Accesses are aligned, so each lies in one sector, and two either start together or do not overlap.
    fn count_sectors(&mut self, tally: &mut Tally) {
        self.global.sort_unstable();
        let distinct = self.global.chunk_by(|a, b| a.0 == b.0).map(|same| same[same.len() - 1].1 as u64);
        tally.sectors_needed += distinct.sum::<u64>().div_ceil(SECTOR_BYTES);
        tally.sectors_moved += self.global.chunk_by(|a, b| a.0 / SECTOR_BYTES == b.0 / SECTOR_BYTES).count() as u64;
    }

    /// A phase serves the lanes that could together ask for 128 bytes. It takes as many passes as its busiest bank has
    /// distinct words.
    fn count_banks(&mut self, tally: &mut Tally) {
        let width = self.shared_bytes.max(BANK_BYTES) as u64;
        let lanes_per_phase = BANKS * BANK_BYTES / width as usize;
        let (phase_shift, width_shift) = (lanes_per_phase.trailing_zeros(), width.trailing_zeros());
        for phase in self.shared.chunk_by_mut(|a, b| a.0 >> phase_shift == b.0 >> phase_shift) {
            // A wide access covers an aligned run of banks, so such runs stand for the banks.
            let run_of = |address: u64| (address >> width_shift) as usize & (lanes_per_phase - 1);
            let runs = phase.iter().fold(0u32, |runs, &(_, address)| runs | 1 << run_of(address));
            let mut passes = 1;
            if (runs.count_ones() as usize) < phase.len() {
                let mut load = [0; BANKS];
                phase.sort_unstable_by_key(|&(_, address)| address);
                for same in phase.chunk_by(|a, b| a.1 >> width_shift == b.1 >> width_shift) {
                    load[run_of(same[0].1)] += 1;
                }
                passes = load.into_iter().fold(1, u64::max);
            }
            tally.shared_wavefronts += passes;
            tally.bank_conflicts += passes - 1;
        }
    }
}
