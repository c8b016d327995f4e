//! A block's sixteen barriers.

use super::{order::Clock, warp::Warp};
use crate::{
    counters::Tally,
    lanes::{WARP_SIZE, first_lane, true_lanes},
    program::{Action, Barrier, Program, Reduction},
};

#[derive(Default)]
pub struct Barriers([Meeting; 16]);

#[derive(Default)]
struct Meeting {
    /// In warps. 0 for all that have not exited.
    expected: usize,
    arrived: usize,
    waiting: Vec<usize>,
    last_pc: usize,
    clock: Clock,
    ayes: u32,
    noes: u32,
}

impl Barriers {
    pub fn arrive(&mut self, program: &Program, pc: usize, barrier: Barrier, warp: &mut Warp) -> Result<(), String> {
        let operand = |index: usize| &warp.registers[program.code[pc].operands[index] as usize];
        let [number, threads] = [0, 1].map(|index| operand(index)[first_lane(warp.live)] as u32 as usize);
        let meeting = self.0.get_mut(number).ok_or_else(|| format!("there is no barrier {number}; the last is 15"))?;
        if threads % WARP_SIZE != 0 {
            return Err(format!("a barrier's thread count must be a multiple of {WARP_SIZE}, not {threads}"));
        }
        if let Some((_, negated)) = barrier.reduction {
            let ayes = if negated { !true_lanes(operand(2)) } else { true_lanes(operand(2)) };
            meeting.ayes += (warp.live & ayes).count_ones();
            meeting.noes += (warp.live & !ayes).count_ones();
        }
        (meeting.expected, meeting.last_pc) = (threads / WARP_SIZE, pc);
        meeting.arrived += 1;
        warp.order.synchronize_warp();
        meeting.clock.join(&warp.order.known);
        if barrier.waits {
            meeting.waiting.push(warp.order.warp.into());
            warp.blocked_at = Some(pc);
        }
        Ok(())
    }

    /// Lets the warps go on from each barrier that is complete.
    pub fn release(&mut self, program: &Program, warps: &mut [Warp], tallies: &mut [Tally]) {
        let live_warps = warps.iter().filter(|warp| warp.live != 0).count();
        for meeting in self.0.iter_mut().filter(|meeting| meeting.arrived > 0) {
            let is_whole_block = meeting.expected == 0 || meeting.expected == warps.len();
            if meeting.arrived < if is_whole_block { live_warps } else { meeting.expected } {
                continue;
            }
            let Meeting { waiting, last_pc, clock, ayes, noes, .. } = std::mem::take(meeting);
            tallies[last_pc].barriers += 1;
            for index in waiting {
                let warp = &mut warps[index];
                warp.order.known.join(&clock);
                let instruction = &program.code[warp.blocked_at.take().expect("it waits here")];
                if let Action::Barrier(Barrier { reduction: Some((reduction, _)), .. }) = instruction.action {
                    warp.registers[instruction.results[0] as usize].fill(match reduction {
                        Reduction::Count => ayes.into(),
                        Reduction::All => (noes == 0).into(),
                        Reduction::Any => (ayes > 0).into(),
                    });
                }
            }
        }
    }
}
