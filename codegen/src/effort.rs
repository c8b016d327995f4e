//! How hard LLVM works on code for a CPU. Several of its passes take time by the square of a function's size, or more.

use crate::backend::most_blocks;
use inkwell::module::Module;

/// Production kernels have under 200 blocks, and 4,000 instructions in all.
const MANY_BLOCKS: u32 = 1024;
const HUGE_BLOCK_COUNT: u32 = 4096;
const HUGE_BLOCK_LENGTH: usize = 8192;

#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    /// Without the passes that grow fastest.
    Reduced,
    /// Even register allocation is by the block, so time is linear.
    Least,
}

impl Effort {
    pub fn suiting(module: &Module) -> Self {
        let mut blocks = module.get_functions().flat_map(|function| function.get_basic_block_iter());
        match most_blocks(module) {
            HUGE_BLOCK_COUNT.. => Self::Least,
            _ if blocks.any(|block| block.get_instructions().count() > HUGE_BLOCK_LENGTH) => Self::Least,
            MANY_BLOCKS.. => Self::Reduced,
            _ => Self::Full,
        }
    }

    /// The lowering has already fused, vectorized and unrolled. It leaves what an inner loop does not change to LLVM.
    pub fn pipeline(self) -> &'static str {
        match self {
            Self::Full => concat!(
                "always-inline,function(lower-expect,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,",
                "loop-mssa(licm),early-cse,adce,simplifycfg)",
            ),
            Self::Reduced | Self::Least => "always-inline,function(lower-expect,early-cse,adce)",
        }
    }

    /// A loop pass goes by its title, and any other by its option.
    pub fn skipped_back_end_passes(self) -> &'static [&'static str] {
        match self {
            Self::Full => &[],
            Self::Reduced | Self::Least => &["Loop Strength Reduction", "codegenprepare", "machine-sink"],
        }
    }
}
