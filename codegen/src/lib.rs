//! Takes a module of Tile IR through `llvm` and `nvvm` to LLVM IR, PTX and a cubin.

mod backend;
pub mod cpu;
mod effort;
pub mod entry;
mod error;
pub mod export;
mod ffi;
pub mod host;
pub mod jit;
mod libdevice;
mod nvptx;
mod ptx_syntax;
mod ptxas;
pub mod toolkit;
mod translate;

pub use error::Error;
pub use ffi::{llvm_context, on_llvm_failure};
pub use ptxas::assemble;

use inkwell::module::Module as LlvmModule;
use melior::{Context, ir::Module};
use nvptx::Machine;
use tilec_passes::{OptLevel, Remark, Target};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    /// Whether machine code maps back to the source lines that the Tile IR names.
    pub line_info: bool,
    /// From 0, which compiles fastest, to 3, which gives the fastest kernels.
    pub opt_level: u8,
}

/// Replaces the Tile IR in `module` by what `emit_llvm` and `emit_ptx` take. It gives remarks only if they are `wanted`.
pub fn lower<'c>(
    context: &'c Context,
    module: &Module<'c>,
    options: &Options,
    wanted: bool,
) -> Result<Vec<Remark>, Error> {
    Ok(tilec_passes::lower_to_nvvm(
        context,
        module,
        &tilec_passes::Options {
            target: options.target,
            level: OptLevel(options.opt_level),
            libdevice: None,
            remarks: wanted,
        },
    )?)
}

/// The LLVM IR that the back end would be given.
pub fn emit_llvm<'c>(context: &'c Context, module: &Module<'c>, options: &Options) -> Result<String, Error> {
    compile(context, module, options, |_, llvm| Ok(llvm.to_string()))
}

pub fn emit_ptx<'c>(context: &'c Context, module: &Module<'c>, options: &Options) -> Result<String, Error> {
    compile(context, module, options, Machine::emit_ptx)
}

fn compile<'c>(
    context: &'c Context,
    module: &Module<'c>,
    options: &Options,
    emit: impl FnOnce(&Machine, &LlvmModule) -> Result<String, Error>,
) -> Result<String, Error> {
    let (llvm_context, machine) = (ffi::llvm_context(), Machine::new(options.target)?);
    let llvm = translate::to_llvm(context, module, options.line_info, &llvm_context)?;
    machine.adopt(&llvm);
    libdevice::link_used_functions(&llvm, &llvm_context, &machine)?;
    ffi::skip_passes(llvm.get_context(), nvptx::skipped_passes(&llvm));
    machine.optimize(&llvm)?;
    emit(&machine, &llvm)
}
