//! Takes a module of Tile IR to LLVM IR for a CPU.

use crate::{Error, effort::Effort, host::Machine, translate};
use inkwell::{context::Context as LlvmContext, module::Module as LlvmModule};
use melior::{Context, ir::Module};
use tilec_dialect::root;
use tilec_passes::Vectors;

pub use tilec_passes::CpuKernel;

/// Lowers and optimizes `module`. Each kernel's function runs the blocks `first..end` of a grid, and gives 0, or the
/// number of an assertion that has failed. It takes eight bytes for each argument, four `i32`s that all threads share (the grid, and a zero), and scratch
/// memory of its thread's own that is aligned to 64 bytes.
pub fn to_llvm<'c, 'l>(
    context: &'c Context,
    module: &Module<'c>,
    machine: &Machine,
    line_info: bool,
    llvm_context: &'l LlvmContext,
) -> Result<(LlvmModule<'l>, Vec<CpuKernel>), Error> {
    let vectors = Vectors::best(|feature| machine.has_feature(feature));
    let (modules, kernels) = tilec_passes::lower_to_cpu(context, root(module), vectors)?;
    if line_info {
        translate::add_debug_scopes(context, root(module), "LineTablesOnly")?;
    }
    let llvm = translate::joined(context, modules, llvm_context)?;
    machine.adopt(&llvm);
    machine.run_passes(&llvm, Effort::suiting(&llvm).pipeline())?;
    Ok((llvm, kernels))
}
