//! Remembers who last read and wrote each byte that a block touched, to find races.
//!
//! Reports do not depend on two accesses happening to run close together: a pair conflicts whenever no
//! synchronization orders it.

use super::order::Order;
use crate::program::Proxy;
use rustc_hash::FxHashMap;
use std::iter;

const PAGE_BYTES: usize = 256;
const WIDEST_CELL: usize = 16;

/// One thread's access.
#[derive(Clone, Copy, Default)]
pub struct Touch {
    pub pc: u32,
    /// 0 for no access.
    pub time: u32,
    pub warp: u8,
    pub lane: u8,
    /// Atomic, volatile or with an ordering. Two such accesses do not race.
    pub strong: bool,
    pub proxy: Proxy,
}

impl Touch {
    /// The lane of an access that all lanes make together.
    pub const WHOLE_WARP: u8 = 32;
}

pub enum Conflict {
    Race(Touch),
    InFlight(Touch),
    /// A write to what a `wgmma` or a bulk copy may still be reading.
    BeingRead(Touch),
    /// No proxy fence follows this generic access.
    Unfenced(Touch),
    Mbarrier(Touch),
    Unwritten,
    /// A non-coherent load of what the block wrote.
    Stale(Touch),
}

/// What a read expects of the bytes' past.
#[derive(Clone, Copy, PartialEq)]
pub enum Past {
    Any,
    Written,
    Unwritten,
}

/// The history of a few neighbouring bytes that have always been accessed together.
#[derive(Clone, Copy, Default)]
struct Cell {
    /// The store that gave the bytes their value.
    write: Touch,
    /// The latest, and one more that no synchronization has ordered, from another warp if there is one.
    reads: [Touch; 2],
    /// Heads a list in `Shadow::repeats`, counting from 1.
    repeats: u32,
    copies_in_flight: u16,
    reads_in_flight: u16,
    /// `write` is a copy that no thread has yet waited for.
    is_pending: bool,
    is_mbarrier: bool,
}

/// Its cells split when a narrower access comes.
struct Page {
    cell_bytes: usize,
    cells: Vec<Cell>,
}

/// Further stores of the same value, each with the next in its list. A read may follow any of them.
type Repeats = Vec<(Touch, u32)>;

/// Shared and global addresses never coincide, so one table holds both.
#[derive(Default)]
pub struct Shadow {
    pages: FxHashMap<u64, Page>,
    repeats: Repeats,
}

/// An access that is aligned to its size, which is a power of two.
#[derive(Clone, Copy)]
pub struct Visit<'o> {
    pub address: u64,
    pub bytes: usize,
    pub touch: Touch,
    pub order: &'o Order,
}

impl Shadow {
    /// The cells of a visit, and the bytes in each.
    #[inline(always)]
    fn cells(&mut self, visit: Visit) -> (&mut [Cell], usize, &mut Repeats) {
        let page = self.pages.entry(visit.address / PAGE_BYTES as u64).or_insert_with(|| {
            let cell_bytes = visit.bytes.min(WIDEST_CELL);
            Page { cell_bytes, cells: vec![Cell::default(); PAGE_BYTES / cell_bytes] }
        });
        if visit.bytes < page.cell_bytes {
            let pieces = page.cell_bytes / visit.bytes;
            page.cells = page.cells.iter().flat_map(|&cell| iter::repeat_n(cell, pieces)).collect();
            page.cell_bytes = visit.bytes;
        }
        let shift = page.cell_bytes.trailing_zeros();
        let first = (visit.address as usize % PAGE_BYTES) >> shift;
        (&mut page.cells[first..first + (visit.bytes >> shift)], page.cell_bytes, &mut self.repeats)
    }

    #[inline(always)]
    pub fn read(&mut self, visit: Visit, past: Past) -> Result<(), Conflict> {
        let (cells, _, repeats) = self.cells(visit);
        let repeat = |number: u32| number.checked_sub(1).map(|index| repeats[index as usize]);
        for cell in cells {
            match past {
                _ if cell.copies_in_flight > 0 => return Err(Conflict::InFlight(cell.write)),
                Past::Written if cell.is_mbarrier => return Err(Conflict::Mbarrier(cell.write)),
                Past::Written if cell.write.time == 0 => return Err(Conflict::Unwritten),
                Past::Unwritten if cell.write.time != 0 => return Err(Conflict::Stale(cell.write)),
                _ => {}
            }
            let repeats = || iter::successors(repeat(cell.repeats), |&(_, next)| repeat(next));
            if let Err(conflict) = visit.check_after(cell.write)
                && repeats().all(|(write, _)| visit.check_after(write).is_err())
            {
                return Err(conflict);
            }
            cell.reads_in_flight = cell.reads_in_flight.saturating_add(visit.is_asynchronous().into());
            cell.add_reader(visit);
        }
        Ok(())
    }

    pub fn mark_mbarrier(&mut self, visit: Visit, is_mbarrier: bool) {
        self.cells(visit).0.iter_mut().for_each(|cell| cell.is_mbarrier = is_mbarrier);
    }

    /// Ends a read through the async proxy.
    pub fn finish_read(&mut self, visit: Visit) {
        for cell in self.cells(visit).0 {
            cell.reads_in_flight = cell.reads_in_flight.saturating_sub(1);
            cell.add_reader(visit);
        }
    }

    /// `is_copy` starts an asynchronous copy, which `finish_copy` ends.
    pub fn write(&mut self, visit: Visit, old: &[u8], new: &[u8], is_copy: bool) -> Result<(), Conflict> {
        let (cells, cell_bytes, repeats) = self.cells(visit);
        for (cell, (old, new)) in cells.iter_mut().zip(old.chunks(cell_bytes).zip(new.chunks(cell_bytes))) {
            if cell.is_mbarrier {
                return Err(Conflict::Mbarrier(cell.write));
            }
            let is_repeat =
                cell.write.time != 0 && old == new && (cell.copies_in_flight > 0 || !visit.is_asynchronous());
            if cell.copies_in_flight > 0 && !(is_copy && is_repeat) {
                return Err(Conflict::InFlight(cell.write));
            }
            if cell.reads_in_flight > 0 && old != new {
                let reader = cell.reads.into_iter().find(|read| read.proxy != Proxy::Generic);
                return Err(Conflict::BeingRead(reader.unwrap_or(cell.reads[0])));
            }
            if !is_repeat {
                // Storing what was there from the start changes nothing that a reader saw.
                let readers = cell.reads.into_iter().filter(|_| old != new);
                iter::once(cell.write).chain(readers).try_for_each(|other| visit.check_after(other))?;
                (cell.write, cell.repeats, cell.is_pending) = (visit.touch, 0, is_copy);
            } else if !is_copy {
                cell.add_repeat(visit, repeats);
            }
            cell.copies_in_flight = cell.copies_in_flight.saturating_add(is_copy.into());
        }
        Ok(())
    }

    pub fn finish_copy(&mut self, visit: Visit) {
        let (cells, _, repeats) = self.cells(visit);
        for cell in cells {
            cell.copies_in_flight = cell.copies_in_flight.saturating_sub(1);
            if cell.is_pending {
                (cell.write, cell.is_pending) = (visit.touch, false);
            } else {
                cell.add_repeat(visit, repeats);
            }
        }
    }
}

impl Visit<'_> {
    #[inline(always)]
    fn follows(self, earlier: Touch) -> bool {
        self.order.follows(earlier, self.touch.lane)
    }

    #[inline(always)]
    fn is_asynchronous(self) -> bool {
        matches!(self.touch.proxy, Proxy::AsyncShared | Proxy::AsyncGlobal)
    }

    #[inline(always)]
    fn check_after(self, earlier: Touch) -> Result<(), Conflict> {
        let (proxy, are_strong) = (self.touch.proxy, self.touch.strong && earlier.strong);
        if !self.follows(earlier) && !are_strong {
            Err(Conflict::Race(earlier))
        } else if proxy != Proxy::Generic && earlier.proxy == Proxy::Generic && !self.order.known.covers(earlier, proxy)
        {
            Err(Conflict::Unfenced(earlier))
        } else {
            Ok(())
        }
    }
}

impl Cell {
    #[inline(always)]
    fn add_reader(&mut self, visit: Visit) {
        let [latest, spare] = self.reads;
        let warp = visit.touch.warp;
        if !visit.follows(latest) && (latest.warp != warp || spare.warp == warp || visit.follows(spare)) {
            self.reads[1] = latest;
        }
        self.reads[0] = visit.touch;
    }

    /// A store of the value that is already there races only with a store of another value, as a read does.
    fn add_repeat(&mut self, visit: Visit, repeats: &mut Repeats) {
        if !visit.follows(self.write) || visit.touch.warp != visit.order.warp {
            repeats.push((visit.touch, self.repeats));
            self.repeats = repeats.len() as u32;
        }
        self.add_reader(visit);
    }
}
