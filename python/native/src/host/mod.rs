//! Runs cuTile's launches on the CPU or in the simulator.
//!
//! cuTile's own launcher still specializes, caches and packs the arguments. It is shown arrays that claim to be on a
//! GPU, and a `driver` that only notes the launch. Python then calls `tilec_finish`, which runs it without the GIL.

mod arrays;
mod driver;
mod interrupt;
mod kernel;

use crate::outcome::{Outcome, outcome};
use anyhow::Context;
use arrays::Region;
use kernel::HostKernel;
use std::{cell::RefCell, sync::Arc, time::Instant};
use tilec_runtime::LaunchState;
use tilec_simulator::buffer_address;

/// The launch that a thread is preparing.
#[derive(Default)]
struct Pending {
    /// For the simulator: the memory of the arrays.
    regions: Vec<Region>,
    /// The addresses, shapes and strides of the arrays in lists, and the address at which cuTile believes they are.
    lists: Option<(Vec<u64>, u64)>,
    launch: Option<Launch>,
}

struct Launch {
    kernel: Arc<HostKernel>,
    grid: [u32; 3],
    /// One for each parameter.
    arguments: Vec<u64>,
}

thread_local! {
    static PENDING: RefCell<Pending> = RefCell::default();
}

/// Whether the thread's launch, on the CPU, surely leaves the array at `address` as it is.
#[unsafe(no_mangle)]
extern "C" fn tilec_only_loads(address: u64) -> bool {
    PENDING.with_borrow(|Pending { lists, launch, .. }| {
        !lists.as_ref().is_some_and(|(words, _)| words.contains(&address))
            && launch.as_ref().is_some_and(|launch| launch.kernel.only_loads(&launch.arguments, address))
    })
}

/// Runs the thread's launch, and says how long the kernel took.
///
/// # Safety
/// The launch's arrays are still alive. On the CPU, the kernel keeps within them. Only the main thread's
/// launches are `interruptible`.
#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_finish(simulated: bool, interruptible: bool, microseconds: Option<&mut f64>) -> Outcome {
    outcome(|| {
        let Pending { regions, lists, launch } = PENDING.take();
        let Launch { kernel, grid, mut arguments } = launch.context("cuTile has launched nothing")?;
        let (mut lists, believed_address) = lists.unwrap_or_default();
        let (lists_bytes, host_address) = (size_of_val(&lists[..]) as u64, lists.as_ptr() as u64);
        let lists = Region::of_lists(&mut lists);
        let true_address = if simulated { buffer_address(regions.len()) + lists.start() } else { host_address };
        for pointer in kernel.pointers(&mut arguments) {
            if let Some(offset) = pointer.checked_sub(believed_address).filter(|&offset| offset < lists_bytes) {
                *pointer = true_address + offset;
            }
        }
        kernel.prepare(simulated)?;
        let start = Instant::now();
        // SAFETY: the caller's promises. Regions do not overlap.
        let run = |state: &LaunchState| unsafe {
            if simulated {
                let buffers = regions.into_iter().chain([lists]).map(|region| region.buffer()).collect();
                kernel.simulate(grid, &arguments, buffers, state)
            } else {
                kernel.run(grid, &arguments, state)
            }
        };
        if interruptible { interrupt::interruptibly(run) } else { run(&LaunchState::new()) }?;
        if let Some(microseconds) = microseconds {
            *microseconds = start.elapsed().as_secs_f64() * 1e6;
        }
        Ok(())
    })
}
