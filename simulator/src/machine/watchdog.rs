//! Tells a kernel that will never finish from one that is only slow.
//!
//! After many loop trips with no change to global memory, it looks at the state of each warp that jumps back. If new
//! states keep coming it looks away for longer. If only states that it has seen come, the kernel is stuck.

use rustc_hash::FxHashSet;

const FIRST_PATIENCE: u64 = 1 << 14;

#[derive(Default)]
pub struct Watchdog {
    progress: u64,
    quiet_jumps: u64,
    /// How often the patience has doubled.
    false_alarms: u32,
    seen: FxHashSet<u64>,
    /// Since the last new state.
    repeats: usize,
}

impl Watchdog {
    pub fn progress(&self) -> u64 {
        self.progress
    }

    #[inline]
    pub fn note_progress(&mut self) {
        self.progress += 1;
        (self.quiet_jumps, self.repeats) = (0, 0);
        self.seen.clear();
    }

    /// Returns whether the warp has been in this state before.
    pub fn note_backward_jump(&mut self, state: impl FnOnce() -> u64) -> bool {
        let patience = FIRST_PATIENCE << self.false_alarms;
        self.quiet_jumps += 1;
        if self.quiet_jumps < patience {
            return false;
        }
        let is_new = self.seen.insert(state());
        self.repeats = if is_new { 0 } else { self.repeats + 1 };
        if self.seen.len() as u64 > patience / 256 {
            self.false_alarms += 1;
            self.quiet_jumps = 0;
            self.seen.clear();
        }
        !is_new
    }

    /// A repeat ends a warp's turn, so by now every warp has had turns enough to reach a loop or its end.
    pub fn is_stuck(&self, resident_warps: usize, code_length: usize) -> bool {
        self.repeats > 1024 + resident_warps * (16 + code_length / 64)
    }
}
