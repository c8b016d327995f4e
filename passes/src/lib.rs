//! Lowers Tile IR to the `llvm` and `nvvm` dialects, for GPUs and CPUs, a folder for each stage. Nothing here does I/O.

mod analysis;
mod collectives;
mod convert;
mod emit;
mod hardware;
mod kernel;
mod launch;
mod layouts;
mod level;
mod memory;
mod parts;
mod pipeline;
mod registry;
mod remarks;
mod rewrite;
mod simplify;
mod staging;

pub use emit::CpuKernel;
pub use hardware::{
    cpu::Vectors,
    target::{TARGETS, Target},
};
pub use kernel::modules;
pub use level::OptLevel;
pub use registry::PASSES;
pub use remarks::Remark;

use hardware::cpu::Processor;
use kernel::Kernel;
use melior::ir::Module;
use tilec_dialect::{Error, ir::prelude::*, stage, tile_gpu, upstream};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub target: Target,
    pub level: OptLevel,
    /// The path that `#nvvm.target` gets for linking.
    pub libdevice: Option<String>,
    /// Whether to say what was chosen for each access and product.
    pub remarks: bool,
}

type Stage = (&'static str, fn(Kernel) -> Result<(), Error>);

const STAGES: [Stage; 9] = [
    ("convert-to-tile-gpu", convert::to_tile_gpu),
    ("divide-large-tiles", parts::divide_large_tiles),
    ("place-warpgroup-factors", staging::place_warpgroup_factors),
    ("assign-layouts", layouts::assign),
    ("split-collectives", collectives::split_across_warps),
    ("stage-in-shared", staging::through_shared_memory),
    ("pipeline-loops", pipeline::loops),
    ("allocate-shared", memory::allocate),
    ("insert-barriers", memory::insert_barriers),
];

/// Replaces each `cuda_tile.module` by a `gpu.module` of the same name.
pub fn lower_to_nvvm<'c>(context: &'c Context, module: &Module<'c>, options: &Options) -> Result<Vec<Remark>, Error> {
    lower(context, tilec_dialect::root(module), options)
}

fn lower<'c>(context: &'c Context, root: OpRef<'c>, options: &Options) -> Result<Vec<Remark>, Error> {
    simplify_modules(context, root)?;
    let mut remarks = Vec::new();
    for kernel in Kernel::at_level(context, root, options) {
        for (name, run) in STAGES {
            stage::enter(name);
            run(kernel)?;
        }
        if options.remarks {
            remarks.extend(remarks::collect(kernel)?);
        }
    }
    stage::enter("emit-nvvm");
    launch::with_block_sizes(context, root, options.target)?;
    emit::to_nvvm(context, root, options)?;
    Ok(remarks)
}

/// Replaces each `cuda_tile.module` at or below `root` by a builtin module of `llvm` ops with the same name, and gives
/// those modules and their kernels.
pub fn lower_to_cpu<'c>(
    context: &'c Context,
    root: OpRef<'c>,
    vectors: Vectors,
) -> Result<(Vec<OpRef<'c>>, Vec<CpuKernel>), Error> {
    simplify_modules(context, root)?;
    stage::enter("convert-to-tile-gpu");
    for entry in kernel::entries(root) {
        if let Some(op) = entry.operation().descendants().into_iter().find(|&op| tile_gpu::Op::of(op).is_some()) {
            return Err(Error::at(op.location(), "this kernel is already partly lowered for a GPU"));
        }
        convert::convert(context, entry, Processor::Cpu(vectors))?;
    }
    stage::enter("lower-to-cpu");
    emit::to_cpu(context, root, vectors)
}

fn simplify_modules<'c>(context: &'c Context, root: OpRef<'c>) -> Result<(), Error> {
    for module in kernel::modules(root) {
        upstream::canonicalize(context, module)?;
        upstream::hoist_loop_invariants(context, module)?;
    }
    Ok(())
}
