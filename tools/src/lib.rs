//! The command-line tools, and what they share: how they fail, and how they read and write files.

mod command_line;
pub mod commands;
mod input;
mod internal_error;
mod machine;
mod output;
mod remarks;

pub use command_line::run_main;
pub use input::{is_ptx, ptx_text, read_input};
pub use machine::MachineOptions;
pub use output::Destination;
pub use remarks::RemarkOptions;

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (source ", env!("SOURCE_DIGEST"), ")");
