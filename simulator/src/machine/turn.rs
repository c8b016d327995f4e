//! Runs one warp for a while.

use super::{
    Device,
    block::Common,
    fault::Fault,
    paths::{Path, State},
    warp::Warp,
};
use crate::{
    Report,
    lanes::{Lanes, Mask, WARP_SIZE, assign, first_lane, lanes_of, true_lanes},
    program::{Action, Barrier, Combine, Instruction, Members, Program},
};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::{hash::BuildHasher, ops::Range};

pub struct Turn<'t, 'd> {
    pub program: &'d Program<'d>,
    pub device: &'t mut Device<'d>,
    pub block: &'t mut Common,
    pub warp: &'t mut Warp,
    /// The instruction being run.
    pub pc: usize,
}

/// What becomes of a path after an instruction.
enum Next {
    At(usize),
    /// Its lanes have been parked or have exited.
    Reschedule,
    /// As `Reschedule`, and the warp's turn is over.
    Yield,
}

impl<'t, 'd> Turn<'t, 'd> {
    pub fn new(device: &'t mut Device<'d>, block: &'t mut Common, warp: &'t mut Warp) -> Self {
        Self { program: device.program, device, block, warp, pc: 0 }
    }

    /// Runs up to `length` instructions. Returns whether the warp gave up its turn because it spins.
    pub fn run(&mut self, length: u32) -> Result<bool, Report> {
        let outcome = self.run_paths(length);
        outcome.map_err(|fault| fault.report(self.program, self.pc, self.block.index, self.warp.order.warp.into()))
    }

    fn run_paths(&mut self, mut length: u32) -> Result<bool, Box<Fault>> {
        while length > 0 {
            let Some((mut path, rival_rank)) = self.warp.paths.take_next(self.program) else { return self.stall() };
            loop {
                length -= 1;
                match self.step(path)? {
                    Next::At(pc) => path.pc = pc,
                    Next::Reschedule => break,
                    Next::Yield => return Ok(false),
                }
                if length == 0 || self.program.code[path.pc].rank <= rival_rank {
                    self.warp.paths.park(path, State::Ready);
                    break;
                }
            }
        }
        Ok(false)
    }

    /// No path is ready.
    fn stall(&mut self) -> Result<bool, Box<Fault>> {
        if self.warp.paths.wake(State::Spinning) {
            return Ok(true);
        }
        let Some(first) = self.warp.paths.all().next() else { return Ok(false) };
        self.pc = first.pc;
        let place = |path: Path| format!("lanes {:#010x} at {}", path.lanes, self.program.place_of(path.pc));
        let places: Vec<_> = self.warp.paths.all().map(place).collect();
        Err(Fault::of_warp(format!("deadlock: the lanes of a warp wait for each other, {}", places.join(" and "))))
    }

    pub fn instruction(&self) -> &'d Instruction {
        &self.program.code[self.pc]
    }

    pub fn operand(&self, index: usize) -> &Lanes {
        &self.warp.registers[self.instruction().operands[index] as usize]
    }

    /// The bits of `mask` in an operand that all lanes must agree on.
    pub fn uniform(&self, operand: usize, mask: u64) -> Result<u64, Box<Fault>> {
        let values = self.operand(operand);
        match values.iter().position(|value| (value ^ values[0]) & mask != 0) {
            Some(lane) => Err(Fault::of_lane(lane, "the lanes of a warp differ in an operand that they must share")),
            None => Ok(values[0] & mask),
        }
    }

    #[inline(always)]
    fn step(&mut self, path: Path) -> Result<Next, Box<Fault>> {
        self.pc = path.pc;
        let instruction = self.instruction();
        let active = match instruction.guard {
            None => path.lanes,
            Some((guard, false)) => path.lanes & true_lanes(&self.warp.registers[guard as usize]),
            Some((guard, true)) => path.lanes & !true_lanes(&self.warp.registers[guard as usize]),
        };
        if active != 0 && instruction.members != Members::Any && !self.gather(path, active)? {
            return Ok(Next::Reschedule);
        }
        self.device.tallies[self.pc].executions += 1;
        if active != 0 && !self.warp.products.claims.is_empty() && !matches!(instruction.action, Action::Warpgroup(_)) {
            self.respect_claims()?;
        }
        match &instruction.action {
            _ if active == 0 => {}
            Action::Nothing => {}
            Action::Move => {
                let values = *self.operand(0);
                assign(&mut self.warp.registers[instruction.results[0] as usize], &values, active);
            }
            Action::Compute(compute) => {
                let mut values = [0; WARP_SIZE];
                compute(&self.warp.registers, &instruction.operands, &mut values);
                assign(&mut self.warp.registers[instruction.results[0] as usize], &values, active);
            }
            Action::Combine(combine) => self.combine(combine, active),
            Action::Load(access) => self.load(access, active)?,
            Action::Store(access) => self.store(access, active)?,
            Action::Atomic(access, update) => self.atomic(access, update, active)?,
            &Action::LoadMatrices { address, transpose } => self.load_matrices(address, transpose)?,
            &Action::StoreMatrices { address, transpose } => self.store_matrices(address, transpose)?,
            &Action::CopyAsync { to, from, bytes, ignore_if } => {
                self.start_copies(to, from, bytes, ignore_if, active)?
            }
            Action::CommitCopies => self.warp.copies.commit(active),
            &Action::WaitForCopies { commit, pending_groups } => {
                self.warp.copies.commit(if commit { active } else { 0 });
                self.finish_copies(pending_groups, active)?;
            }
            Action::Warpgroup(action) => self.run_warpgroup(action)?,
            Action::Bulk(action) => self.run_bulk(action, active)?,
            &Action::Mbarrier(address, operation) => self.run_mbarrier(address, operation, active)?,
            Action::Fence => {
                self.warp.order.fence();
                self.synchronize_blocks(None, true, true);
            }
            Action::ProxyFence(proxies) => proxies.iter().for_each(|&proxy| self.warp.order.fence_proxy(proxy)),
            Action::Sleep => self.note_poll(0),
            Action::Print { arguments, result } => self.print(arguments, result.as_ref(), active)?,
            Action::FailAssertion { arguments } => return self.fail_assertion(arguments, active).map(|()| Next::Yield),
            Action::Trap => return Err(Fault::of_lane(first_lane(active), "the kernel trapped")),
            &Action::Branch(target) if active == path.lanes && target > self.pc => return Ok(Next::At(target)),
            action => {
                self.warp.paths.park(Path { pc: self.pc + 1, lanes: path.lanes & !active }, State::Ready);
                return self.transfer(action, active);
            }
        }
        Ok(Next::At(self.pc + 1))
    }

    fn combine(&mut self, combine: &Combine, active: Mask) {
        let Instruction { operands, results, .. } = self.instruction();
        let mut values = [[0; WARP_SIZE]; 4];
        let registers = operands.iter().map(|&register| &self.warp.registers[register as usize]);
        combine(&registers.collect::<SmallVec<[_; 16]>>(), active, &mut values[..results.len()]);
        for (&register, values) in results.iter().zip(&values) {
            assign(&mut self.warp.registers[register as usize], values, active);
        }
    }

    /// Returns whether all members are here. If not, parks the path.
    fn gather(&mut self, path: Path, active: Mask) -> Result<bool, Box<Fault>> {
        let instruction = self.instruction();
        let mut members = self.warp.live;
        if instruction.members == Members::Named {
            let masks = self.operand(instruction.operands.len() - 1);
            if let Some(lane) = lanes_of(active).find(|&lane| masks[lane] >> lane & 1 == 0) {
                return Err(Fault::of_lane(lane, "a lane's member mask leaves out the lane itself"));
            }
            members &= lanes_of(active).fold(0, |members, lane| members | masks[lane] as Mask);
        } else if instruction.members == Members::WholeWarp && members != Mask::MAX {
            return Err(Fault::of_warp(format!("this needs all 32 lanes, and only {members:#010x} are running")));
        }
        if members & !active == 0 {
            return Ok(true);
        }
        let here = self.warp.paths.take_at(self.pc);
        if here != 0 {
            self.warp.paths.park(Path { lanes: path.lanes | here, ..path }, State::Ready);
            return Ok(false);
        }
        let partners: Vec<_> = self.partners(members).collect();
        if partners.iter().fold(members & !active, |missing, partner| missing & !partner.lanes) == 0 {
            for Path { pc, lanes } in partners {
                self.warp.paths.take_at(pc);
                self.warp.paths.park(Path { pc: pc + 1, lanes }, State::Ready);
            }
            return Ok(true);
        }
        self.warp.paths.park(Path { pc: self.pc + 1, lanes: path.lanes & !active }, State::Ready);
        self.warp.paths.park(Path { lanes: active, ..path }, State::Gathering);
        Ok(false)
    }

    /// Members that wait at another instruction, for the barriers that allow that.
    fn partners(&self, members: Mask) -> impl Iterator<Item = Path> {
        const UNALIGNED: Barrier = Barrier { waits: true, aligned: false, reduction: None };
        self.warp.paths.in_state(State::Gathering).filter(move |path| {
            let (own, other) = (self.instruction(), &self.program.code[path.pc]);
            let actions = (&own.action, &other.action);
            path.lanes & !members == 0
                && own.operands == other.operands
                && matches!(actions, (Action::WarpBarrier, Action::WarpBarrier))
                    | matches!(actions, (&Action::Barrier(UNALIGNED), &Action::Barrier(UNALIGNED)))
        })
    }

    /// Runs an instruction after which the scheduler must look again.
    fn transfer(&mut self, action: &Action, active: Mask) -> Result<Next, Box<Fault>> {
        let (pc, instruction) = (self.pc, self.instruction());
        match action {
            &Action::Branch(target) => self.jump(target, active),
            Action::BranchTable(targets) => {
                for (index, lanes) in self.split_by_operand(active) {
                    let beyond = || Fault::of_lane(first_lane(lanes), format!("the branch has no target {index}"));
                    self.jump(*targets.get(index).ok_or_else(beyond)?, lanes);
                }
            }
            Action::Call(call) => {
                self.copy_parameters(&call.arguments, active);
                assign(&mut self.warp.registers[instruction.results[0] as usize], &[pc as u64; WARP_SIZE], active);
                self.warp.paths.park(Path { pc: call.target, lanes: active }, State::Ready);
            }
            Action::Return => {
                for (caller, lanes) in self.split_by_operand(active) {
                    if let Action::Call(call) = &self.program.code[caller].action {
                        self.copy_parameters(&call.results, lanes);
                    }
                    self.warp.paths.park(Path { pc: caller + 1, lanes }, State::Ready);
                }
            }
            Action::WarpBarrier => {
                for (members, _) in self.split_by_operand(active) {
                    match members as Mask & self.warp.live {
                        members if members == self.warp.live => self.warp.order.synchronize_warp(),
                        members => self.warp.order.synchronize_lanes(members),
                    }
                }
                self.warp.paths.park(Path { pc: pc + 1, lanes: active }, State::Ready);
            }
            &Action::Barrier(barrier) => {
                self.block.barriers.arrive(self.program, pc, barrier, self.warp).map_err(Fault::of_warp)?;
                self.warp.paths.park(Path { pc: pc + 1, lanes: active }, State::Ready);
                return Ok(Next::Yield);
            }
            Action::Exit => {
                self.warp.live &= !active;
                self.warp.paths.wake(State::Gathering);
                self.device.watchdog.note_progress();
            }
            _ => unreachable!("`step` runs the instructions that go straight on"),
        }
        Ok(Next::Reschedule)
    }

    /// Each value that the first operand has, with the lanes that have it.
    fn split_by_operand(&self, mut lanes: Mask) -> SmallVec<[(usize, Mask); 2]> {
        let (values, mut groups) = (self.operand(0), SmallVec::new());
        while lanes != 0 {
            let value = values[first_lane(lanes)] as u32;
            let group: Mask = lanes_of(lanes).filter(|&lane| values[lane] as u32 == value).map(|lane| 1 << lane).sum();
            groups.push((value as usize, group));
            lanes &= !group;
        }
        groups
    }

    fn copy_parameters(&mut self, copies: &[(Range<usize>, usize)], lanes: Mask) {
        for lane in lanes_of(lanes) {
            copies.iter().for_each(|(from, to)| self.warp.local_of(lane).copy_within(from.clone(), *to));
        }
    }

    fn jump(&mut self, target: usize, lanes: Mask) {
        let mut spins = false;
        if target <= self.pc {
            let Warp { registers, local, order, polls: [polls, earlier_polls], .. } = &mut *self.warp;
            spins = *polls != 0 && polls == earlier_polls;
            *earlier_polls = std::mem::take(polls);
            let state =
                (self.block.index, order.warp, target, lanes, registers.as_flattened(), local, &self.block.shared);
            spins |= self.device.watchdog.note_backward_jump(|| FxBuildHasher.hash_one(state));
        }
        self.warp.paths.park(Path { pc: target, lanes }, if spins { State::Spinning } else { State::Ready });
    }

    /// For a look at memory that another thread may be about to change.
    pub fn note_poll(&mut self, address: u64) {
        self.warp.polls[0] = FxBuildHasher.hash_one((self.warp.polls[0], self.pc, address)) | 1;
    }
}
