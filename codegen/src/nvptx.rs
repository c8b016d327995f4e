//! LLVM's side of compiling: its options, the optimization pipeline and the NVPTX back end.

use crate::{Error, ffi, ptx_syntax::escape_quotes_in_file_names};
use inkwell::{
    OptimizationLevel,
    module::Module,
    passes::PassBuilderOptions,
    targets::{self, CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple},
};
use std::{ffi::CStr, sync::Once};
use tilec_passes::Target;

/// The lowering has already unrolled and vectorized, so `default<O3>` would spend its time finding nothing.
/// It has hoisted too, but not out of outer loops, where that would cost registers.
/// No pass here reorders or fuses floating-point operations that carry no fast-math flag.
const PIPELINE: &str = concat!(
    // Inlines libdevice, settles its questions about the GPU, and gives thread indices their ranges.
    "default<O0>,globaldce,",
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,early-cse,adce,simplifycfg)",
);

const LLVM_OPTIONS: &[&CStr] = &[
    // Shared-memory addresses take one register instead of two.
    c"--nvptx-short-ptr",
    // Unless told, libdevice takes approximate square roots. It keeps subnormals by default.
    c"--nvvm-reflect-add=__CUDA_PREC_SQRT=1",
    // The first two take a third of the back end's time, and ptxas finds nearly all that they would. The third has
    // nothing left to join, and may widen a load past the end of its array.
    c"--opt-disable=slsr,nary-reassociate,load-store-vectorizer",
];

pub struct Machine(TargetMachine);

impl Machine {
    pub fn new(target: Target) -> Result<Self, Error> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            let parts = InitializationConfig { asm_parser: false, disassembler: false, ..Default::default() };
            targets::Target::initialize_nvptx(&parts);
            ffi::set_llvm_options(LLVM_OPTIONS);
        });
        let triple = TargetTriple::create("nvptx64-nvidia-cuda");
        let features = format!("+ptx{}", target.ptx_version);
        let level = OptimizationLevel::Default;
        targets::Target::from_triple(&triple)
            .map_err(|message| Error::Llvm(message.to_string()))?
            .create_target_machine(&triple, target.chip, &features, level, RelocMode::Default, CodeModel::Default)
            .map(Self)
            .ok_or_else(|| Error::Llvm(format!("it has no back end for {}", target.chip)))
    }

    /// Marks `module` as meant for this machine.
    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.0.get_triple());
        module.set_data_layout(&self.0.get_target_data().get_data_layout());
    }

    pub fn optimize(&self, module: &Module) -> Result<(), Error> {
        module
            .run_passes(PIPELINE, &self.0, PassBuilderOptions::create())
            .map_err(|message| Error::Llvm(message.to_string()))
    }

    pub fn emit_ptx(&self, module: &Module) -> Result<String, Error> {
        let buffer = self
            .0
            .write_to_memory_buffer(module, FileType::Assembly)
            .map_err(|message| Error::Llvm(message.to_string()))?;
        ffi::take_error().map_err(Error::Llvm)?;
        Ok(escape_quotes_in_file_names(String::from_utf8_lossy(buffer.as_slice()).into_owned()))
    }
}
