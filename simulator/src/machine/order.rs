//! Which earlier accesses within a block are ordered before a warp's next one.
//!
//! A warp's time goes up at each synchronization, and it keeps a vector clock of the other warps' times. Its lanes
//! share that clock, except that a warp barrier with a partial mask orders only the lanes that it names.

use super::shadow::Touch;
use crate::{
    lanes::{Mask, WARP_SIZE, lanes_of},
    program::Ordering,
};

const MOST_WARPS: usize = 32;

/// For each warp, the time before which its accesses are visible.
#[derive(Clone, Copy)]
pub struct Clock([u32; MOST_WARPS]);

impl Default for Clock {
    fn default() -> Self {
        Self([1; MOST_WARPS])
    }
}

impl Clock {
    pub fn join(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own = other.max(*own));
    }
}

pub struct Order {
    pub warp: u8,
    /// From 1, so that time 0, which stands for no access, is before everything.
    pub time: u32,
    pub known: Clock,
    /// Each lane's clock of the other lanes. Empty until a barrier has a partial mask.
    among_lanes: Vec<Clock>,
    /// What a relaxed store releases, as it follows a fence.
    fenced: Option<Clock>,
    /// What relaxed loads have read, which the next fence acquires.
    observed: Clock,
}

impl Order {
    pub fn new(warp: usize) -> Self {
        let (known, observed) = Default::default();
        Self { warp: warp as u8, time: 1, known, among_lanes: Vec::new(), fenced: None, observed }
    }

    #[inline(always)]
    pub fn follows(&self, earlier: Touch, lane: u8) -> bool {
        earlier.time < self.known.0[usize::from(earlier.warp) % MOST_WARPS]
            || earlier.warp == self.warp && self.follows_within_warp(earlier, lane)
    }

    #[inline(always)]
    fn follows_within_warp(&self, earlier: Touch, lane: u8) -> bool {
        let clock = self.among_lanes.get(usize::from(lane));
        earlier.lane == lane
            || earlier.lane == Touch::WHOLE_WARP
            || clock.is_some_and(|clock| earlier.time < clock.0[usize::from(earlier.lane)])
    }

    pub fn synchronize_warp(&mut self) {
        self.known = self.publish();
    }

    pub fn synchronize_lanes(&mut self, members: Mask) {
        self.time += 1;
        self.among_lanes.resize(WARP_SIZE, Clock::default());
        let mut joined = Clock::default();
        for lane in lanes_of(members) {
            joined.join(&self.among_lanes[lane]);
            joined.0[lane] = self.time;
        }
        lanes_of(members).for_each(|lane| self.among_lanes[lane] = joined);
    }

    /// A clock that covers all that the warp has done and seen so far.
    fn publish(&mut self) -> Clock {
        self.time += 1;
        let mut clock = self.known;
        clock.0[usize::from(self.warp)] = self.time;
        clock
    }

    pub fn fence(&mut self) {
        self.known.join(&self.observed);
        self.fenced = Some(self.publish());
    }

    /// What a store with this ordering hands to those who acquire it.
    pub fn release(&mut self, ordering: Ordering) -> Option<Clock> {
        match ordering {
            Ordering::Weak => None,
            Ordering::Release | Ordering::AcquireRelease => Some(self.publish()),
            Ordering::Relaxed | Ordering::Acquire => self.fenced,
        }
    }

    pub fn acquire(&mut self, ordering: Ordering, released: &Clock) {
        match ordering {
            Ordering::Acquire | Ordering::AcquireRelease => self.known.join(released),
            _ => self.observed.join(released),
        }
    }
}
