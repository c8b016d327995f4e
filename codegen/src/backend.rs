//! What every LLVM back end is asked for.

use crate::{Error, ffi};
use inkwell::{
    OptimizationLevel,
    module::Module,
    passes::PassBuilderOptions,
    targets::{CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple},
};
use tilec_dialect::stage;

pub const PARTS: InitializationConfig = InitializationConfig {
    asm_parser: false,
    asm_printer: true,
    base: true,
    disassembler: false,
    info: true,
    machine_code: true,
};

pub struct Backend(pub TargetMachine);

impl Backend {
    /// The target must be initialized, and must know `cpu` and `features`.
    pub fn new(
        triple: &str,
        cpu: &str,
        features: &str,
        relocations: RelocMode,
        level: OptimizationLevel,
    ) -> Result<Self, Error> {
        target(triple)?
            .create_target_machine(&TargetTriple::create(triple), cpu, features, level, relocations, CodeModel::Default)
            .map(Self)
            .ok_or_else(|| Error::Llvm(format!("it has no back end for {cpu}")))
    }

    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.0.get_triple());
        module.set_data_layout(&self.0.get_target_data().get_data_layout());
    }

    pub fn run_passes(&self, module: &Module, pipeline: &str) -> Result<(), Error> {
        stage::enter("optimize-llvm");
        module.run_passes(pipeline, &self.0, PassBuilderOptions::create()).map_err(Error::llvm)
    }

    pub fn emit(&self, module: &Module, kind: FileType) -> Result<Vec<u8>, Error> {
        stage::enter("llvm-back-end");
        let buffer = self.0.write_to_memory_buffer(module, kind).map_err(Error::llvm)?;
        ffi::take_error().map_err(Error::Llvm)?;
        Ok(buffer.as_slice().to_vec())
    }
}

/// Of the function that has the most.
pub fn most_blocks(module: &Module) -> u32 {
    module.get_functions().map(|function| function.count_basic_blocks()).max().unwrap_or(0)
}

pub fn target(triple: &str) -> Result<Target, Error> {
    Target::from_triple(&TargetTriple::create(triple)).map_err(Error::llvm)
}
