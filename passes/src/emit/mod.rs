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

use tilec_dialect::{Position, cuda_tile::ops::Alloca, ir::prelude::*, tile_gpu::Shaped};

/// Upstream tools do not know Tile IR's locations.
fn plain_location<'c>(context: &'c Context, location: Location<'c>) -> Location<'c> {
    Position::of(location).map_or(Location::unknown(context), |position| position.to_location(context))
}

/// The bytes that `op` asks for, and their alignment.
fn allocated(op: Alloca) -> (u64, u64) {
    let element_bytes = u64::from(Shaped::of(op.result()).element().stride());
    ((op.num_elem() as u64).saturating_mul(element_bytes), element_bytes.max(op.alignment() as u64))
}
