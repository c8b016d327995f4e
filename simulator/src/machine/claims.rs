//! The registers that a warp's `wgmma`s hold.
//!
//! LLVM copies accumulators with `mov` while they are in flight, and ptxas gives both ends one register. So a `mov`
//! is no access: it hands the source's state to its result.

use super::{fault::Fault, shadow::Touch, turn::Turn};
use crate::program::{Action, Instruction, Ordering, Register};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Accumulator,
    CopyOfAccumulator,
    OperandA,
}

#[derive(Clone, Copy, Default)]
pub struct Claim {
    role: Role,
    /// The `wgmma`'s group, from 1.
    group: u64,
    pc: usize,
    /// How many fences came before the last ordinary access, and that access.
    accessed: Option<(u64, usize)>,
}

impl Turn<'_, '_> {
    fn claim_in_flight(&self, register: Register) -> Option<Claim> {
        let products = &self.warp.products;
        Some(products.claims[register as usize]).filter(|claim| claim.group > products.completed_groups)
    }

    fn blame(&self, message: &str, pc: usize) -> Box<Fault> {
        let other = Touch { pc: pc as u32, ..self.touch(Touch::WHOLE_WARP.into(), Ordering::Weak) };
        Fault::conflict(Touch::WHOLE_WARP.into(), message.to_owned(), Some(other))
    }

    fn check_ready(&self, register: Register) -> Result<(), Box<Fault>> {
        match self.claim_in_flight(register) {
            Some(claim) if claim.role != Role::OperandA => {
                Err(self.blame("read of an accumulator register while its wgmma is in flight", claim.pc))
            }
            _ => Ok(()),
        }
    }

    /// For each instruction but `wgmma`'s own.
    pub fn respect_claims(&mut self) -> Result<(), Box<Fault>> {
        let Instruction { operands, results, action, .. } = self.instruction();
        let mut handed = Claim { accessed: Some((self.warp.products.fences, self.pc)), ..Claim::default() };
        if let Action::Move = action {
            let accumulator = self.claim_in_flight(operands[0]).filter(|claim| claim.role != Role::OperandA);
            handed = Claim { role: Role::CopyOfAccumulator, ..accumulator.unwrap_or_default() };
            handed.accessed = self.warp.products.claims[operands[0] as usize].accessed;
        } else {
            operands.iter().try_for_each(|&register| self.check_ready(register))?;
        }
        for &register in results {
            match self.claim_in_flight(register) {
                Some(Claim { role: Role::OperandA, pc, .. }) => {
                    return Err(self.blame("write to a register of A while its wgmma is in flight", pc));
                }
                Some(Claim { role: Role::Accumulator, pc, .. }) if handed.group == 0 => {
                    return Err(self.blame("write to an accumulator register while its wgmma is in flight", pc));
                }
                Some(Claim { role: Role::Accumulator, .. }) => {
                    self.warp.products.claims[register as usize] = Claim { role: Role::Accumulator, ..handed };
                }
                _ => self.warp.products.claims[register as usize] = handed,
            }
        }
        Ok(())
    }

    /// For the `wgmma` that is starting.
    pub fn claim(&mut self, registers: &[Register], role: Role) -> Result<(), Box<Fault>> {
        if self.warp.products.fences == 0 {
            return Err(Fault::of_warp("no wgmma.fence comes before this warp's first wgmma"));
        }
        let opcode = |pc: usize| self.program.origins[pc].opcode;
        for &register in registers {
            let products = &self.warp.products;
            let claim = products.claims[register as usize];
            if let Some((_, pc)) = claim.accessed.filter(|&(fences, _)| fences == products.fences) {
                return Err(self.blame("no wgmma.fence follows the write to a register of this wgmma", pc));
            }
            // Only a wgmma of the same shape may add to sums that are in flight.
            if role == Role::OperandA || claim.pc != self.pc && opcode(claim.pc) != opcode(self.pc) {
                self.check_ready(register)?;
            }
            let group = products.committed_groups + 1;
            self.warp.products.claims[register as usize] = Claim { role, group, pc: self.pc, accessed: None };
        }
        Ok(())
    }
}
