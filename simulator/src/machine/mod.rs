//! Runs a `Program`: blocks take turns, within a block warps do, and within a warp diverged lanes do.

mod barriers;
mod block;
mod bulk;
mod claims;
mod copies;
mod descriptor;
mod fault;
mod flight;
mod maps;
mod mbarriers;
mod memory;
mod order;
mod paths;
mod print;
mod products;
mod rivals;
mod shadow;
mod traffic;
mod turn;
mod warp;
mod watchdog;

use crate::{
    Buffer, Checks, Launch, Report,
    counters::Tally,
    lanes::WARP_SIZE,
    program::{Global, Program},
};
use block::Block;
use rivals::Rivals;
use std::{io::Write, sync::atomic::Ordering::Relaxed};
use watchdog::Watchdog;

/// Blocks that are under way at once, unless they spin.
const USUAL_RESIDENT_BLOCKS: usize = 4;
/// About what a large GPU holds. Blocks that wait for more than these would hang there too.
const MOST_RESIDENT_WARPS: usize = 8192;
/// Blocks start in a shuffled order within each run of this many.
const SHUFFLED_BLOCKS: usize = 64;

/// What all blocks share.
pub struct Device<'d> {
    program: &'d Program<'d>,
    launch: &'d Launch,
    buffers: Vec<Buffer<'d>>,
    rivals: Option<Rivals>,
    globals: Vec<Vec<u8>>,
    printed: &'d mut dyn Write,
    tallies: Vec<Tally>,
    random: fastrand::Rng,
    watchdog: Watchdog,
}

pub fn run(
    program: &Program,
    launch: &Launch,
    buffers: Vec<Buffer>,
    checks: Checks,
    printed: &mut dyn Write,
) -> Result<Vec<Tally>, Report> {
    let mut device = Device {
        program,
        launch,
        buffers,
        rivals: checks.races_between_blocks.then(Rivals::default),
        globals: program.globals.iter().map(Global::allocate).collect(),
        printed,
        tallies: vec![Tally::default(); program.code.len()],
        random: fastrand::Rng::with_seed(launch.seed),
        watchdog: Watchdog::default(),
    };
    let warps_per_block = (launch.block.iter().product::<u32>() as usize).div_ceil(WARP_SIZE);
    let mut waiting = starting_order(launch.grid, device.random.fork());
    let (mut resident, mut room) = (Vec::new(), USUAL_RESIDENT_BLOCKS);
    loop {
        for index in waiting.by_ref().take(room - resident.len()) {
            resident.push(Block::new(&device, index));
            device.watchdog.note_progress();
        }
        if resident.is_empty() {
            return Ok(device.tallies);
        }
        if checks.stop.is_some_and(|stop| stop.load(Relaxed) != 0) {
            return Err(Report("the launch was interrupted".to_owned()));
        }
        device.random.shuffle(&mut resident);
        resident.iter_mut().try_for_each(|block| block.run_round(&mut device))?;
        resident.iter().filter(|block| block.is_finished()).try_for_each(|block| block.check_end(program))?;
        resident.retain(|block| !block.is_finished());
        if resident.len() == room && resident.iter().all(|block| block.spun_at == Some(device.watchdog.progress())) {
            room = (room + room / 4).min(MOST_RESIDENT_WARPS / warps_per_block);
        }
        if device.watchdog.is_stuck(resident.len() * warps_per_block, program.code.len())
            && let Some(block) = resident.first()
        {
            return Err(block.deadlock(program, "every warp waits, or loops without changing anything"));
        }
    }
}

fn starting_order(grid: [u32; 3], mut random: fastrand::Rng) -> impl Iterator<Item = [u32; 3]> {
    let count: u64 = grid.into_iter().map(u64::from).product();
    (0..count).step_by(SHUFFLED_BLOCKS).flat_map(move |first| {
        let mut run: Vec<_> = (first..count).take(SHUFFLED_BLOCKS).map(|index| coordinates(index, grid)).collect();
        random.shuffle(&mut run);
        run
    })
}

fn coordinates(index: u64, extents: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extents.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}
