//! Building and tidying the IR between Tile IR and NVVM.

mod build;
mod dead;
mod flow;
mod integers;
mod uses;

pub use build::{Build, constant_bits};
pub use dead::erase_dead_ops;
pub use flow::{flows, is_loop, known_trips, loop_depth, may_leave};
pub use integers::Integers;
pub use uses::real_uses;
