//! LLVM's side of compiling: its options, the optimization pipeline and the NVPTX back end.

use crate::{
    Error,
    backend::{self, Backend},
    ffi,
    ptx_syntax::escape_quotes_in_file_names,
};
use inkwell::{
    module::Module,
    targets::{self, FileType, RelocMode},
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

pub struct Machine(Backend);

impl Machine {
    pub fn new(target: Target) -> Result<Self, Error> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            targets::Target::initialize_nvptx(&backend::PARTS);
            ffi::set_llvm_options(LLVM_OPTIONS);
        });
        let features = format!("+ptx{}", target.ptx_version);
        Backend::new("nvptx64-nvidia-cuda", target.chip, &features, RelocMode::Default).map(Self)
    }

    /// Marks `module` as meant for this machine.
    pub fn adopt(&self, module: &Module) {
        self.0.adopt(module);
    }

    pub fn optimize(&self, module: &Module) -> Result<(), Error> {
        self.0.run_passes(module, PIPELINE)
    }

    pub fn emit_ptx(&self, module: &Module) -> Result<String, Error> {
        let ptx = self.0.emit(module, FileType::Assembly)?;
        Ok(escape_quotes_in_file_names(String::from_utf8_lossy(&ptx).into_owned()))
    }
}
