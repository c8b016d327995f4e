//! IR to IR: the stages that take Tile IR to `llvm` and `nvvm`. Nothing here touches files or processes.

pub mod target;
