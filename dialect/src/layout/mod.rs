//! Where each element of a tile is: in which thread and register, or at which shared-memory offset.

mod distributed;
mod linear_map;

pub use distributed::{LANE_BITS, Layout};
pub use linear_map::{LinearMap, set_bits};
