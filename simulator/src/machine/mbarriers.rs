//! `mbarrier`. The copies that one tracks land only when a test of its phase needs them to, and not always then.

use super::{
    bulk::BulkFlight,
    copies::Copy,
    fault::Fault,
    memory::Place,
    order::{Clock, MOST_WARPS},
    shadow::{Past, Touch},
    turn::Turn,
};
use crate::{
    address::Space,
    lanes::{Mask, lanes_of},
    program::{Address, Mbarrier, Ordering},
};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const MOST_COUNT: i64 = (1 << 20) - 1;

#[derive(Default)]
pub struct Mbarriers {
    by_address: FxHashMap<u64, State>,
    initialized: usize,
    /// The time of each actor that stands for mbarriers.
    times: [u32; MOST_WARPS],
}

#[derive(Default)]
struct State {
    /// Among `Mbarriers::times`.
    actor: usize,
    phase: u64,
    expected_arrivals: i64,
    pending_arrivals: i64,
    pending_bytes: i64,
    /// What this phase and those before it have released, and what the complete ones did.
    gathered: Clock,
    released: Clock,
    /// Each is an arrival that follows some `cp.async`s.
    late_arrivals: VecDeque<Vec<Copy>>,
    loads: VecDeque<BulkFlight>,
}

impl Mbarriers {
    pub fn loads_in_flight(&self) -> impl Iterator<Item = &BulkFlight> {
        self.by_address.values().flat_map(|state| &state.loads)
    }
}

impl Turn<'_, '_> {
    pub fn run_mbarrier(&mut self, address: Address, operation: Mbarrier, active: Mask) -> Result<(), Box<Fault>> {
        let released = match operation {
            Mbarrier::Arrive { ordering, .. } => self.warp.order.release(ordering),
            _ => None,
        };
        let lands = matches!(operation, Mbarrier::Test { .. }) && self.device.random.bool();
        for lane in lanes_of(active) {
            let place = self.place(0, address, lane, 8)?;
            let count = |turn: &Self| i64::from(turn.operand(1)[lane] as u32);
            if operation != Mbarrier::Initialize {
                self.visit_mbarrier(place)?;
            }
            match operation {
                Mbarrier::Initialize => self.initialize_mbarrier(place, count(self))?,
                Mbarrier::Invalidate => self.invalidate_mbarrier(place)?,
                Mbarrier::Expect => self.count_down(place, 0, -count(self))?,
                Mbarrier::Arrive { expects, .. } => {
                    let (count, state) = (count(self), self.mbarrier(place));
                    released.iter().for_each(|clock| state.gathered.join(clock));
                    let phase = state.phase;
                    if expects { self.count_down(place, 1, -count) } else { self.count_down(place, count, 0) }?;
                    self.set_result(lane, phase);
                }
                Mbarrier::ArriveAfterCopies { is_counted } => {
                    let copies = self.warp.copies.hand_over(place);
                    self.mbarrier(place).late_arrivals.push_back(copies);
                    self.count_down(place, if is_counted { 0 } else { -1 }, 0)?;
                }
                Mbarrier::Test { by_parity, ordering } => self.test_phase(place, by_parity, ordering, lands)?,
            }
        }
        Ok(())
    }

    fn set_result(&mut self, lane: usize, value: u64) {
        let register = self.instruction().results[0];
        self.warp.registers[register as usize][lane] = value;
    }

    /// Checks that one is there, and that this thread is ordered after its initialization.
    fn visit_mbarrier(&mut self, place: Place) -> Result<(), Box<Fault>> {
        if place.space != Space::Shared || !self.block.mbarriers.by_address.contains_key(&place.address) {
            return Err(Fault::of_lane(place.lane, format!("no mbarrier is initialized in {}", self.describe(place))));
        }
        self.read_as(place, self.touch(place.lane, Ordering::Relaxed), Past::Any, &mut [0; 8])
    }

    fn mbarrier(&mut self, place: Place) -> &mut State {
        self.block.mbarriers.by_address.get_mut(&place.address).expect("it has been visited")
    }

    fn initialize_mbarrier(&mut self, place: Place, count: i64) -> Result<(), Box<Fault>> {
        if place.space != Space::Shared || !(1..=MOST_COUNT).contains(&count) {
            return Err(Fault::of_lane(place.lane, "an mbarrier needs shared memory and a count from 1 to 2^20 - 1"));
        }
        self.write(place, Ordering::Weak, false, &[0; 8])?;
        self.mark_mbarrier(place, true);
        let mbarriers = &mut self.block.mbarriers;
        let actor = mbarriers.initialized % MOST_WARPS;
        mbarriers.initialized += 1;
        let state = State { actor, expected_arrivals: count, pending_arrivals: count, ..State::default() };
        mbarriers.by_address.insert(place.address, state);
        Ok(())
    }

    fn invalidate_mbarrier(&mut self, place: Place) -> Result<(), Box<Fault>> {
        self.land_late_arrivals(place, |_| false)?;
        if let Some(load) = self.mbarrier(place).loads.front() {
            let message = "an mbarrier is invalidated while a copy that will signal it is in flight".to_owned();
            return Err(Fault::conflict(place.lane, message, Some(load.start)));
        }
        self.block.mbarriers.by_address.remove(&place.address);
        self.mark_mbarrier(place, false);
        self.write(place, Ordering::Weak, false, &[0xff; 8])
    }

    fn mark_mbarrier(&mut self, place: Place, is_mbarrier: bool) {
        let visit = place.visit(self.touch(place.lane, Ordering::Weak), &self.warp.order);
        self.block.shadow.mark_mbarrier(visit, is_mbarrier);
    }

    pub fn track_load(&mut self, place: Place, load: BulkFlight) -> Result<(), Box<Fault>> {
        self.visit_mbarrier(place)?;
        self.mbarrier(place).loads.push_back(load);
        Ok(())
    }

    fn count_down(&mut self, place: Place, arrivals: i64, bytes: i64) -> Result<(), Box<Fault>> {
        let state = self.mbarrier(place);
        state.pending_arrivals -= arrivals;
        state.pending_bytes -= bytes;
        let problem = if state.pending_arrivals < 0 {
            "an mbarrier gets more arrivals than its phase expects"
        } else if state.pending_bytes < 0 {
            "copies bring an mbarrier more bytes than its phase expects"
        } else if state.pending_arrivals.max(state.pending_bytes) > MOST_COUNT {
            "an mbarrier cannot expect more than 2^20 - 1 bytes or arrivals"
        } else {
            if (state.pending_arrivals, state.pending_bytes) == (0, 0) {
                (state.pending_arrivals, state.released) = (state.expected_arrivals, state.gathered);
                state.phase += 1;
                self.device.watchdog.note_progress();
            }
            return Ok(());
        };
        Err(Fault::of_lane(place.lane, problem))
    }

    fn test_phase(&mut self, place: Place, by_parity: bool, ordering: Ordering, lands: bool) -> Result<(), Box<Fault>> {
        let asked = if by_parity { u64::from(self.operand(1)[place.lane] as u32) } else { self.operand(1)[place.lane] };
        if by_parity && asked > 1 {
            return Err(Fault::of_lane(place.lane, format!("a phase's parity is 0 or 1, not {asked}")));
        }
        let is_complete = |state: &State| if by_parity { state.phase % 2 != asked } else { state.phase > asked };
        if lands {
            self.land_late_arrivals(place, is_complete)?;
            while let state = self.mbarrier(place)
                && !is_complete(state)
                && state.pending_arrivals == 0
                && let Some(load) = state.loads.pop_front()
            {
                let landing = self.landing_on(place);
                self.land_source(&load, landing)?;
                self.land_writes(&load.writes, landing);
                self.count_down(place, 0, load.bytes as i64)?;
            }
        }
        let state = &self.block.mbarriers.by_address[&place.address];
        let is_complete = is_complete(state);
        if is_complete {
            self.warp.order.acquire(ordering, &state.released);
        } else {
            self.note_poll(place.address);
        }
        self.set_result(place.lane, is_complete.into());
        Ok(())
    }

    /// An access that the end of the mbarrier's current phase follows.
    fn landing_on(&mut self, place: Place) -> Touch {
        let actor = self.mbarrier(place).actor;
        self.block.mbarriers.times[actor] += 1;
        let (warp, time) = ((MOST_WARPS + actor) as u8, self.block.mbarriers.times[actor]);
        self.mbarrier(place).gathered.advance(warp, time + 1);
        Touch { time, warp, ..Touch::default() }
    }

    fn land_late_arrivals(&mut self, place: Place, is_enough: impl Fn(&State) -> bool) -> Result<(), Box<Fault>> {
        while let state = self.mbarrier(place)
            && !is_enough(state)
            && let Some(copies) = state.late_arrivals.pop_front()
        {
            let landing = self.landing_on(place);
            copies.iter().try_for_each(|copy| self.land_copy(copy, landing))?;
            self.count_down(place, 1, 0)?;
        }
        Ok(())
    }

    /// For a `cp.async.wait_group` that covers copies which the thread handed to this mbarrier.
    pub fn wait_for_late_arrivals(&mut self, place: Place) -> Result<(), Box<Fault>> {
        if self.block.mbarriers.by_address.contains_key(&place.address) {
            self.land_late_arrivals(place, |_| false)?;
            let landing = self.landing_on(place);
            self.warp.order.known.advance(landing.warp, landing.time);
        }
        Ok(())
    }
}
