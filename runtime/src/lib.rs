//! Launches one kernel on arrays from `.npy` files, on the CPU, in the simulator or on a GPU.

mod arguments;
mod array;
mod cpu;
mod cuda;
mod error;
mod guarded;
mod kernel;
mod number;
mod printed;
mod sim;
mod threads;

pub use arguments::{Arguments, Buffer};
pub use array::Array;
pub use cpu::{CpuKernel, LaunchState};
pub use cuda::Gpu;
pub use error::Error;
pub use guarded::run_on_cpu;
pub use kernel::Kernel;
pub use sim::simulate;
pub use tilec_codegen::entry::{Assumed, Entry, Parameter};
