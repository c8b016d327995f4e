//! Places buffers in shared memory, and keeps threads from overtaking each other there and in global memory.

mod aliases;
mod barriers;
mod placement;

pub use aliases::{is_read_by_threads, is_read_by_warpgroups, root, users};
pub use barriers::insert_barriers;
pub use placement::{Buffers, allocate, lifetime, shared_range, total_bytes};
