//! LLVM's side of compiling: its options, the optimization pipeline and the NVPTX back end.

use crate::{
    Error,
    backend::{self, Backend},
    ffi,
    ptx_syntax::escape_quotes_in_file_names,
};
use inkwell::{
    OptimizationLevel,
    module::Module,
    targets::{self, FileType, RelocMode},
};
use std::sync::Once;
use tilec_passes::Target;

/// The lowering has already unrolled and vectorized, so `default<O3>` would spend its time finding nothing.
/// It has hoisted too, but not out of outer loops, where that would cost registers.
/// No pass here reorders or fuses floating-point operations that carry no fast-math flag.
const PIPELINE: &str = concat!(
    // Inlines libdevice, settles its questions about the GPU, and gives thread indices their ranges.
    "default<O0>,globaldce,",
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,early-cse,adce,simplifycfg)",
);

/// Which of the back end's own passes do not run on `module`.
pub fn skipped_passes(module: &Module) -> &'static [&'static str] {
    const MANY_BLOCKS: u32 = 256;
    const SKIPPED: &[&str] = &[
        // These take a third of the back end's time, and ptxas finds nearly all that they would.
        "slsr",
        "nary-reassociate",
        // It has nothing left to join, and may widen a load past the end of its array.
        "load-store-vectorizer",
        // Only in a large function, because it starts over after each change.
        "codegenprepare",
    ];
    let is_large = backend::most_blocks(module) > MANY_BLOCKS;
    &SKIPPED[..SKIPPED.len() - usize::from(!is_large)]
}

pub struct Machine(Backend);

impl Machine {
    pub fn new(target: Target) -> Result<Self, Error> {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| {
            targets::Target::initialize_nvptx(&backend::PARTS);
        });
        let features = format!("+ptx{}", target.ptx_version);
        let create = || {
            Backend::new("nvptx64-nvidia-cuda", target.chip, &features, RelocMode::Default, OptimizationLevel::Default)
        };
        // Shared-memory addresses take one register instead of two.
        ffi::with_llvm_flag(c"nvptx-short-ptr", create).map(Self)
    }

    /// Marks `module` as meant for this machine.
    pub fn adopt(&self, module: &Module) {
        self.0.adopt(module);
    }

    pub fn optimize(&self, module: &Module) -> Result<(), Error> {
        ffi::keep_warps_together(module);
        self.0.run_passes(module, PIPELINE)
    }

    pub fn emit_ptx(&self, module: &Module) -> Result<String, Error> {
        let ptx = self.0.emit(module, FileType::Assembly)?;
        Ok(escape_quotes_in_file_names(String::from_utf8_lossy(&ptx).into_owned()))
    }
}
