//! Which earlier accesses within a block are ordered before a warp's next one.
//!
//! A warp's time goes up at each synchronization, and it keeps a vector clock of the other warps' times. Its lanes
//! share that clock, except that a warp barrier with a partial mask orders only the lanes that it names.

use super::shadow::Touch;
use crate::{
    lanes::{Mask, WARP_SIZE, lanes_of},
    program::{Ordering, Proxy},
};

pub const MOST_WARPS: usize = 32;
/// The warps, then as many mbarriers. A copy that lands on an mbarrier counts as that mbarrier's access.
const ACTORS: usize = 2 * MOST_WARPS;

/// For each actor, the time before which its accesses are visible.
type Times = [u32; ACTORS];

/// What is visible through each proxy.
#[derive(Clone, Copy)]
pub struct Clock([Times; 4]);

impl Default for Clock {
    fn default() -> Self {
        Self([[1; ACTORS]; 4])
    }
}

fn join(own: &mut [u32], other: &[u32]) {
    own.iter_mut().zip(other).for_each(|(own, &other)| *own = other.max(*own));
}

impl Clock {
    pub fn join(&mut self, other: &Self) {
        join(self.0.as_flattened_mut(), other.0.as_flattened());
    }

    pub fn advance(&mut self, actor: u8, time: u32) {
        let own = &mut self.0[Proxy::Generic as usize][usize::from(actor)];
        *own = time.max(*own);
    }

    #[inline(always)]
    pub fn covers(&self, earlier: Touch, proxy: Proxy) -> bool {
        earlier.time < self.0[proxy as usize][usize::from(earlier.warp) % ACTORS]
    }
}

pub struct Order {
    pub warp: u8,
    /// From 1, so that time 0, which stands for no access, is before everything.
    pub time: u32,
    pub known: Clock,
    /// Each lane's clock of the other lanes. Empty until a barrier has a partial mask.
    among_lanes: Vec<[u32; WARP_SIZE]>,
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
        self.known.covers(earlier, Proxy::Generic)
            || earlier.warp == self.warp && self.follows_within_warp(earlier, lane)
    }

    #[inline(always)]
    fn follows_within_warp(&self, earlier: Touch, lane: u8) -> bool {
        let clock = self.among_lanes.get(usize::from(lane));
        earlier.lane == lane
            || earlier.lane == Touch::WHOLE_WARP
            || clock.is_some_and(|clock| earlier.time < clock[usize::from(earlier.lane)])
    }

    pub fn synchronize_warp(&mut self) {
        self.known = self.publish();
    }

    pub fn synchronize_lanes(&mut self, members: Mask) {
        self.time += 1;
        self.among_lanes.resize(WARP_SIZE, [1; WARP_SIZE]);
        let mut joined = [1; WARP_SIZE];
        for lane in lanes_of(members) {
            join(&mut joined, &self.among_lanes[lane]);
            joined[lane] = self.time;
        }
        lanes_of(members).for_each(|lane| self.among_lanes[lane] = joined);
    }

    /// A clock that covers all that the warp has done and seen so far.
    fn publish(&mut self) -> Clock {
        self.time += 1;
        let mut clock = self.known;
        clock.advance(self.warp, self.time);
        clock
    }

    pub fn fence(&mut self) {
        self.known.join(&self.observed);
        self.fenced = Some(self.publish());
    }

    /// It may stand anywhere between the two accesses: in the first one's warp, the second one's, or a third.
    pub fn fence_proxy(&mut self, proxy: Proxy) {
        let seen = self.publish().0[Proxy::Generic as usize];
        join(&mut self.known.0[proxy as usize], &seen);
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
