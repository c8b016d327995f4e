//! Runs PTX on the CPU, and stops at anything that a GPU would get right only by luck.
//!
//! `syntax` reads the text, `decode` turns one entry and its callees into a flat `program`, and `machine` runs that a
//! warp at a time. Nothing here is shared with the compiler, so that a mistake in one cannot hide a mistake in the
//! other.

#![forbid(unsafe_code)]

mod address;
mod counters;
mod decode;
mod lanes;
mod launch;
mod machine;
mod number;
mod product;
mod program;
mod report;
mod syntax;
mod tensor_map;

pub use address::buffer_address;
pub use counters::{Counters, Line};
pub use launch::{Argument, Buffer, Checks, Launch};
pub use report::Report;
pub use syntax::{Entry, Module};
