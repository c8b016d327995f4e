use crate::{Error, IrError, Target, ir::prelude::*, load_dialects, root, verify};
use melior::ir::{Module, Operation, attribute::StringAttribute};
use tilec_codegen::{
    assemble, emit_llvm, emit_ptx,
    entry::{block_of, members},
    lower,
};

/// What [`compile`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// Machine code, which needs `ptxas`.
    Cubin,
    /// PTX text.
    Ptx,
    /// LLVM IR text.
    Llvm,
}

/// How to compile. The defaults are those of the `tilec` command.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The GPU, such as `"sm_90".parse()?`.
    pub target: Target,
    /// What to make.
    pub emit: Emit,
    /// From 0, which compiles fastest, to 3, which gives the fastest kernels.
    pub opt_level: u8,
    /// Whether machine code maps back to the source lines that the Tile IR names.
    pub line_info: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { target: Target::default(), emit: Emit::Cubin, opt_level: 3, line_info: false }
    }
}

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// What [`Options::emit`] asked for.
    pub bytes: Vec<u8>,
    /// Each entry, in the module's order.
    pub kernels: Vec<Kernel>,
}

/// What a launch needs to know. A kernel takes the entry's own parameters and no dynamic shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// The entry's name.
    pub name: String,
    /// The threads of a block, all along x.
    pub block_size: u32,
}

/// Verifies and compiles a `cuda_tile.module`, or all those in a `builtin.module`. `module` is left as it was.
pub fn compile<'c>(context: &'c Context, module: OpRef<'c>, options: &Options) -> Result<Compiled, Error> {
    let Options { target, emit, opt_level, line_info } = *options;
    if opt_level > 3 {
        return Err(IrError::new(format!("the optimization levels are 0 to 3, not {opt_level}")).into());
    }
    load_dialects(context);
    let copy = Module::new(module.location());
    for member in tilec_passes::modules(module) {
        copy.body().append_operation(Operation::clone(&member));
    }
    verify(root(&copy))?;
    let options = tilec_codegen::Options { target, line_info, opt_level };
    lower(context, &copy, &options, false)?;
    let kernels = members(&copy).into_iter().filter_map(kernel).collect();
    let bytes = match emit {
        Emit::Llvm => emit_llvm(context, &copy, &options)?.into_bytes(),
        Emit::Ptx => emit_ptx(context, &copy, &options)?.into_bytes(),
        Emit::Cubin => assemble(&emit_ptx(context, &copy, &options)?, &options)?,
    };
    Ok(Compiled { bytes, kernels })
}

fn kernel(function: OpRef) -> Option<Kernel> {
    let [block_size, ..] = block_of(function)?;
    let name = function.attribute("sym_name").and_then(StringAttribute::try_from).ok()?;
    Some(Kernel { name: name.value().to_owned(), block_size })
}
