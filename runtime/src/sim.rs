//! Launches in the simulator.

use crate::{Arguments, Error, Kernel};
use std::io::{self, Write};
use tilec_dialect::stage;
use tilec_simulator::{Counters, Launch, Module};

/// What the kernel prints goes to standard output. `seed` picks the order in which warps run.
pub fn simulate(kernel: &Kernel, grid: [u32; 3], seed: u64, arguments: &mut Arguments) -> Result<Counters, Error> {
    stage::enter("simulate");
    let launch = Launch { grid, block: kernel.block, dynamic_shared_bytes: kernel.dynamic_shared_bytes, seed };
    let mut buffers: Vec<_> = arguments.buffers.iter_mut().map(|buffer| buffer.array.data()).collect();
    let module = Module::parse(&kernel.ptx)?;
    let counters = module.launch(&kernel.entry.name, &launch, &arguments.values, &mut buffers, &mut io::stdout())?;
    io::stdout().flush().map_err(|_| Error::CannotPrint)?;
    Ok(counters)
}
