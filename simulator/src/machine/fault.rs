use super::{order::MOST_WARPS, shadow::Touch};
use crate::{Report, lanes::WARP_SIZE, program::Program};

/// What went wrong in the instruction that a warp is running.
pub struct Fault {
    message: String,
    lane: Option<usize>,
    /// The earlier access that this one conflicts with.
    other: Option<Touch>,
}

impl Fault {
    pub fn of_warp(message: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), lane: None, other: None })
    }

    pub fn of_lane(lane: usize, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { message: message.into(), lane: Some(lane), other: None })
    }

    pub fn conflict(lane: usize, message: String, other: Option<Touch>) -> Box<Self> {
        Box::new(Self { message, lane: Some(lane), other })
    }

    pub fn report(self, program: &Program, pc: usize, [x, y, z]: [u32; 3], warp: usize) -> Report {
        let who = |warp: usize, lane: Option<usize>| match lane.filter(|&lane| lane < WARP_SIZE) {
            _ if warp >= MOST_WARPS => "a copy".to_owned(),
            Some(lane) => format!("thread {}", warp * WARP_SIZE + lane),
            None => format!("warp {warp}"),
        };
        let (place, thread, text) = (program.place_of(pc), who(warp, self.lane), program.text_of(pc));
        let mut report = format!("{place}: {}\n  {thread} of block ({x}, {y}, {z}) runs: {text}", self.message);
        if let Some(other) = self.other {
            let (pc, thread) = (other.pc as usize, who(other.warp.into(), Some(other.lane.into())));
            report += &format!("\n  {thread} ran, at {}: {}", program.place_of(pc), program.text_of(pc));
        }
        Report(report)
    }
}
