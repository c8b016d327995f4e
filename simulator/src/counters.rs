//! What a launch did, in counts. None of them is a time.

use crate::program::Program;
use serde::Serialize;
use std::{cmp::Reverse, collections::BTreeMap};

const WORST_LINES: usize = 10;

#[derive(Debug, Default, Serialize)]
pub struct Counters {
    /// An instruction counts once each time that some lanes of a warp reach it, whatever its guard.
    pub warp_instructions: u64,
    /// The 32-byte sectors of global memory that each warp instruction touched.
    pub sectors_moved: u64,
    /// The fewest sectors that could hold each warp instruction's distinct bytes.
    pub sectors_needed: u64,
    /// The passes over the banks of shared memory, conflicts included.
    pub shared_wavefronts: u64,
    /// The passes beyond one for each phase of an access.
    pub bank_conflicts: u64,
    /// Barriers that completed, each counted once for its block.
    pub barriers: u64,
    /// Warp instructions by opcode, with all its modifiers.
    pub opcodes: BTreeMap<String, u64>,
    pub worst_bank_conflicts: Vec<Line>,
    pub worst_wasted_sectors: Vec<Line>,
}

#[derive(Debug, Serialize)]
pub struct Line {
    pub ptx_line: u32,
    pub source: Option<String>,
    pub instruction: String,
    pub executions: u64,
    /// Conflicts or wasted sectors.
    pub count: u64,
}

/// The counts of one instruction.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub executions: u64,
    pub sectors_moved: u64,
    pub sectors_needed: u64,
    pub shared_wavefronts: u64,
    pub bank_conflicts: u64,
    pub barriers: u64,
}

impl Counters {
    pub(crate) fn sum(program: &Program, tallies: &[Tally]) -> Self {
        let total = |count: fn(&Tally) -> u64| tallies.iter().map(count).sum();
        let mut opcodes = BTreeMap::<&str, u64>::new();
        for (origin, tally) in program.origins.iter().zip(tallies).filter(|(_, tally)| tally.executions > 0) {
            *opcodes.entry(origin.opcode).or_default() += tally.executions;
        }
        Self {
            warp_instructions: total(|tally| tally.executions),
            sectors_moved: total(|tally| tally.sectors_moved),
            sectors_needed: total(|tally| tally.sectors_needed),
            shared_wavefronts: total(|tally| tally.shared_wavefronts),
            bank_conflicts: total(|tally| tally.bank_conflicts),
            barriers: total(|tally| tally.barriers),
            opcodes: opcodes.into_iter().map(|(opcode, count)| (opcode.to_owned(), count)).collect(),
            worst_bank_conflicts: worst(program, tallies, |tally| tally.bank_conflicts),
            worst_wasted_sectors: worst(program, tallies, |tally| tally.sectors_moved - tally.sectors_needed),
        }
    }
}

fn worst(program: &Program, tallies: &[Tally], count: fn(&Tally) -> u64) -> Vec<Line> {
    let mut offenders: Vec<_> = (0..tallies.len()).filter(|&pc| count(&tallies[pc]) > 0).collect();
    offenders.sort_by_key(|&pc| Reverse(count(&tallies[pc])));
    let line = |pc: usize| Line {
        ptx_line: program.origins[pc].line,
        source: program.source_of(pc),
        instruction: program.text_of(pc),
        executions: tallies[pc].executions,
        count: count(&tallies[pc]),
    };
    offenders.into_iter().take(WORST_LINES).map(line).collect()
}
