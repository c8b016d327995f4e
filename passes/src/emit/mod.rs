//! Writes `llvm` ops: the program of one GPU thread, or a CPU's loops. Both build with `code`, compute each element by
//! `scalar`, and branch by `control`.

mod code;
mod control;
mod cpu;
mod format;
mod gpu;
mod scalar;
mod symbols;

pub use cpu::{CpuKernel, to_cpu};
pub use gpu::to_nvvm;

use tilec_dialect::{Position, ir::prelude::*};

/// Upstream tools do not know Tile IR's locations.
fn plain_location<'c>(context: &'c Context, location: Location<'c>) -> Location<'c> {
    Position::of(location).map_or(Location::unknown(context), |position| position.to_location(context))
}
