//! IR to IR: the stages that take Tile IR to `llvm` and `nvvm`. Nothing here touches files or processes.

pub mod target;

/// The passes that `tile-opt` offers.
pub const PASSES: &[tilec_dialect::pass::PassDefinition] = &[];
