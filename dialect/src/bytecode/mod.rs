//! Tile IR bytecode, versions 13.1 to 13.5.
//!
//! A file is a header and a few sections. Functions and globals refer by number to tables of
//! strings, types, constants and debug information. The layout of an op follows from its schema.

mod format;
mod reader;
mod version;
mod writer;

pub(crate) use reader::read;
pub use version::Version;
pub use writer::write;

/// Whether the bytes are bytecode, or its first few bytes.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.first() == format::MAGIC.first()
}
