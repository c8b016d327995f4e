//! Writes each kernel as a function that runs a range of its blocks, in loops over vectors.
//!
//! A tile is not computed where it is defined. Each store, reduction or product is a nest of loops that asks for the
//! elements that it needs (`evaluate`), which fuses everything behind it. `plan` says which tiles are kept in scratch
//! memory instead.

mod access;
mod atomic;
mod buffers;
mod carried;
mod collective;
mod costs;
mod debug;
mod edges;
mod evaluate;
mod grid;
mod index;
mod mma;
mod nest;
mod plan;
mod plane;
mod prefetch;
mod stencil;
mod totals;
mod worker;

use super::{
    code::parse_attributes,
    plain_location,
    symbols::{Symbols, quoted},
};
use crate::{Vectors, hardware::cpu::Processor, kernel};
use melior::ir::{Block, Region, operation::OperationBuilder};
use tilec_dialect::{Error, cuda_tile::ops, ir::prelude::*};

/// A lowered entry.
pub struct CpuKernel {
    pub name: String,
    /// `i32 (ptr arguments, ptr grid, i64 first, i64 end, ptr scratch)`
    pub function: String,
    pub scratch_bytes: u64,
    /// What a result of 1, 2 and so on means: which assertion has failed.
    pub failures: Vec<String>,
}

/// A prefix keeps users' names apart from the C library's.
fn symbol(role: &str, name: &str) -> String {
    format!("tilec_{role}_{name}")
}

pub fn to_cpu<'c>(
    context: &'c Context,
    root: OpRef<'c>,
    vectors: Vectors,
) -> Result<(Vec<OpRef<'c>>, Vec<CpuKernel>), Error> {
    let (mut modules, mut kernels) = (Vec::new(), Vec::new());
    for module in kernel::modules(root).into_iter().filter_map(ops::Module::of) {
        kernel::container(module)?;
        let region = Region::new();
        let symbols = Symbols::new(context, Processor::Cpu(vectors), region.append_block(Block::new(&[])));
        let name = format!("sym_name = {}", quoted(module.sym_name().as_bytes()));
        let lowered = OperationBuilder::new("builtin.module", plain_location(context, module.location()))
            .add_attributes(&parse_attributes(context, &name))
            .add_regions([region]);
        let lowered = lowered.build().expect("a module has no results");

        for global in module.operation().bodies()[0].ops().into_iter().filter_map(ops::Global::of) {
            symbols.define(&symbol("global", global.sym_name()), global, false);
        }
        for entry in kernel::entries(module.operation()) {
            kernels.push(worker::emit(entry, vectors, &symbols)?);
        }
        modules.push(Cursor::before(context, module.operation()).insert(lowered));
        module.operation().erase();
    }
    Ok((modules, kernels))
}
