//! Finds races between blocks.
//!
//! An access can be ordered before one of another block only if, after it, its own block has released something and the
//! other block has acquired something. What they release and acquire is not compared, so a report is never false, but
//! unrelated atomics can hide a race.

use super::{fault::Fault, memory::Place, shadow::Touch, turn::Turn};
use crate::address::{Space, region_of};
use rustc_hash::FxHashMap;

const PAGE_ELEMENTS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Visit {
    /// Counts from 1, so that 0 stands for no access.
    block: u32,
    pc: u32,
    time: u32,
    strong: bool,
}

/// The history of one element of a buffer.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// The store that gave the element its value.
    write: Visit,
    /// Two different blocks that have loaded that value, or stored it again.
    readers: [Visit; 2],
}

#[derive(Default)]
pub struct Rivals {
    /// By buffer and page.
    pages: FxHashMap<(usize, usize), Box<[Cell; PAGE_ELEMENTS]>>,
    /// Goes up at each release.
    time: u32,
    /// By block, the time of its last release.
    released: FxHashMap<u32, u32>,
    acquired: FxHashMap<u32, u32>,
}

impl Rivals {
    /// Gives the earlier access that `visit` races with.
    fn visit(&mut self, buffer: usize, element: usize, visit: Visit, effect: Effect) -> Option<Visit> {
        let page = self.pages.entry((buffer, element / PAGE_ELEMENTS));
        let cell = &mut page.or_insert_with(|| Box::new([Cell::default(); _]))[element % PAGE_ELEMENTS];
        let races = |earlier: &Visit| {
            let is_since = |times: &FxHashMap<u32, u32>, block| times.get(&block).is_some_and(|&at| at > earlier.time);
            let may_be_ordered = || is_since(&self.released, earlier.block) && is_since(&self.acquired, visit.block);
            !([0, visit.block].contains(&earlier.block) || earlier.strong && visit.strong || may_be_ordered())
        };
        if effect == Effect::Change {
            let rival = [cell.write].into_iter().chain(cell.readers).find(races);
            *cell = Cell { write: visit, ..Cell::default() };
            return rival;
        }
        let is_known = cell.readers.iter().any(|reader| reader.block == visit.block);
        if cell.readers[0].block != visit.block {
            cell.readers[1] = cell.readers[0];
        }
        cell.readers[0] = visit;
        Some(cell.write).filter(|write| effect == Effect::Read && !is_known && races(write))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Read,
    /// A store of the value that is already there.
    Repeat,
    Change,
}

impl Turn<'_, '_> {
    fn block_number(&self) -> u32 {
        let ([x, y, z], [width, height, _]) = (self.block.index, self.device.launch.grid);
        z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x).wrapping_add(1)
    }

    /// The buffer that a place is in, and the offset there. The module's own variables hold only the compiler's data.
    fn within_buffer(&self, place: Place) -> Option<(usize, usize)> {
        let (index, offset) = region_of(place.address).filter(|_| place.space == Space::Global)?;
        Some((index, (offset as usize).checked_sub(self.device.buffers.get(index)?.start)?))
    }

    /// For a fence, which has no place, or an ordered access.
    pub fn synchronize_blocks(&mut self, place: Option<Place>, acquires: bool, releases: bool) {
        let (block, counts) = (self.block_number(), place.is_none_or(|place| self.within_buffer(place).is_some()));
        let Some(rivals) = self.device.rivals.as_mut().filter(|_| counts) else { return };
        if acquires {
            rivals.acquired.insert(block, rivals.time);
        }
        if releases {
            rivals.time = rivals.time.saturating_add(1);
            rivals.released.insert(block, rivals.time);
        }
    }

    /// For an access that is in bounds. A store gives the value that it is about to store.
    #[inline(never)]
    pub fn check_rivals(&mut self, place: Place, touch: Touch, stored: Option<&[u8]>) -> Result<(), Box<Fault>> {
        let block = self.block_number();
        let (Some((index, offset)), Some(rivals)) = (self.within_buffer(place), &mut self.device.rivals) else {
            return Ok(());
        };
        let (buffer, visit) =
            (&self.device.buffers[index], Visit { block, pc: touch.pc, time: rivals.time, strong: touch.strong });
        let (size, old) = (buffer.element_bytes, &buffer.bytes[offset..][..place.bytes]);
        let rival = old.chunks(size).enumerate().find_map(|(nth, old)| {
            let effect = match stored {
                Some(new) if new[nth * size..].starts_with(old) => Effect::Repeat,
                Some(_) => Effect::Change,
                None => Effect::Read,
            };
            // An atomic on a narrow element also reads and rewrites its neighbours.
            if touch.strong && effect != Effect::Change {
                return None;
            }
            rivals.visit(index, offset / size + nth, visit, effect)
        });
        let Some(rival) = rival else { return Ok(()) };
        let [x, y, z] = super::coordinates((rival.block - 1).into(), self.device.launch.grid);
        let (verb, bytes) = (if stored.is_some() { "write" } else { "read" }, self.describe(place));
        let other = self.program.place_of(rival.pc as usize);
        Err(Fault::of_lane(
            place.lane,
            format!("race: nothing orders this {verb} of {bytes} with an access by block ({x}, {y}, {z}) at {other}"),
        ))
    }
}
