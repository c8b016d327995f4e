//! The border with the C++ in `glue/`. Together with `ir/raw.rs`, it holds all of the crate's `unsafe`.

mod attributes;
mod edits;
mod exports;
mod imports;
mod reflection;

pub use attributes::*;
pub use edits::*;
pub use imports::*;
pub use reflection::{Decode, Definition, Encode, Parameter};
