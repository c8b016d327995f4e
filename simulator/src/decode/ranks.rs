//! Decides which of a warp's diverged lanes run first, so that they meet again as early as they can.
//!
//! An instruction's rank is its distance from the end of its function. If every path from A passes through B, then A
//! is farther from the end, so lanes at B wait for those at A. Code in a callee outranks all code in its callers.

use crate::{
    Report,
    program::{Action, Program},
};
use std::{collections::VecDeque, ops::Range};

/// A call's target is still an index into `bodies`.
pub fn assign(program: &mut Program, bodies: &[Range<usize>]) -> Result<(), Report> {
    let distances = distances_from_end(program);
    for (body, depth) in bodies.iter().zip(call_depths(program, bodies)?) {
        for pc in body.clone() {
            program.code[pc].rank = ((depth as u64) << 32) + u64::from(distances[pc]);
        }
    }
    Ok(())
}

fn distances_from_end(program: &Program) -> Vec<u32> {
    let mut jumps_to = vec![Vec::new(); program.code.len()];
    let mut distances = vec![u32::MAX; program.code.len()];
    let mut queue = VecDeque::new();
    for (pc, instruction) in program.code.iter().enumerate() {
        instruction.action.targets().iter().for_each(|&target| jumps_to[target].push(pc));
        // A guarded exit is left out: the lanes that go on are the ones that should meet.
        if matches!(instruction.action, Action::Exit | Action::Return) && instruction.guard.is_none() {
            distances[pc] = 1;
            queue.push_back(pc);
        }
    }
    let falls_through = |&pc: &usize| {
        let instruction = &program.code[pc];
        let leaves = matches!(instruction.action, Action::Exit | Action::Return | Action::Trap);
        instruction.guard.is_some() || !leaves && instruction.action.targets().is_empty()
    };
    while let Some(pc) = queue.pop_front() {
        for &before in jumps_to[pc].iter().chain(&pc.checked_sub(1).filter(falls_through)) {
            if distances[before] == u32::MAX {
                distances[before] = distances[pc] + 1;
                queue.push_back(before);
            }
        }
    }
    distances
}

fn call_depths(program: &Program, bodies: &[Range<usize>]) -> Result<Vec<usize>, Report> {
    let mut depths = vec![0; bodies.len()];
    let mut deepened = vec![0];
    while let Some(caller) = deepened.pop() {
        for pc in bodies[caller].clone() {
            if let Action::Call(call) = &program.code[pc].action
                && depths[call.target] <= depths[caller]
            {
                depths[call.target] = depths[caller] + 1;
                if depths[call.target] >= bodies.len() {
                    return Err(Report(format!("{}: recursion is not simulated", program.place_of(pc))));
                }
                deepened.push(call.target);
            }
        }
    }
    Ok(depths)
}
