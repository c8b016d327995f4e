//! Launches one kernel on arrays from `.npy` files, in the simulator or on a GPU.

mod arguments;
mod array;
mod cuda;
mod error;
mod kernel;
mod number;
mod sim;

pub use arguments::{Arguments, Buffer};
pub use array::Array;
pub use cuda::Gpu;
pub use error::Error;
pub use kernel::Kernel;
pub use sim::simulate;
pub use tilec_codegen::entry::{Assumed, Entry, Parameter};
