//! Where a warp's lanes are in the program.

use crate::{lanes::Mask, program::Program};
use smallvec::SmallVec;

/// Lanes that are at the same instruction.
#[derive(Clone, Copy)]
pub struct Path {
    pub pc: usize,
    pub lanes: Mask,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// It polls memory, so the others go first: one of them may hold the lock.
    Spinning,
    /// For other lanes to reach its instruction.
    Gathering,
}

/// All but the path that is running.
#[derive(Default)]
pub struct Paths(SmallVec<[(Path, State); 2]>);

impl Paths {
    pub fn park(&mut self, mut path: Path, state: State) {
        if path.lanes != 0 {
            path.lanes |= self.take_at(path.pc);
            self.0.push((path, state));
        }
    }

    pub fn take_at(&mut self, pc: usize) -> Mask {
        let index = self.0.iter().position(|(path, _)| path.pc == pc);
        index.map_or(0, |index| self.0.swap_remove(index).0.lanes)
    }

    /// The path to run, and the rank at which it must give way to another.
    pub fn take_next(&mut self, program: &Program) -> Option<(Path, u64)> {
        let rank = |path: Path| program.code[path.pc].rank;
        let path = self.in_state(State::Ready).max_by_key(|&path| rank(path))?;
        self.take_at(path.pc);
        Some((path, self.in_state(State::Ready).map(rank).max().unwrap_or(0)))
    }

    pub fn in_state(&self, wanted: State) -> impl Iterator<Item = Path> {
        self.0.iter().filter(move |&&(_, state)| state == wanted).map(|&(path, _)| path)
    }

    pub fn all(&self) -> impl Iterator<Item = Path> {
        self.0.iter().map(|&(path, _)| path)
    }

    /// Returns whether any were in that state.
    pub fn wake(&mut self, sleeping: State) -> bool {
        self.0.iter_mut().filter(|(_, state)| *state == sleeping).map(|(_, state)| *state = State::Ready).count() > 0
    }
}
