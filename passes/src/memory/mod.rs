//! Places buffers in shared memory, and keeps threads from overtaking each other there and in global memory.

mod barriers;
mod placement;

pub use barriers::insert_barriers;
pub use placement::{allocate, bytes_during, shared_range};
