//! The one library in the wheel: the tools, and the CUDA drivers that `tilec.install()` hands to cuTile Python.
//!
//! Python calls it through ctypes, so one build serves every Python. A function that can fail returns an `Outcome`.

mod gpu;
mod host;
mod outcome;
mod tools;

use cudarc::driver::sys::CUresult;
use std::ffi::{c_char, c_int, c_void};

/// `cuGetProcAddress_v2`, from which cuTile gets every other function of the driver.
type GetProcAddress = unsafe extern "C" fn(*const c_char, *mut *const c_void, c_int, u64, *mut c_void) -> CUresult;

/// Debian's LLVM wants this function, which would be all that the library needs of glibc 2.36.
#[unsafe(no_mangle)]
extern "C" fn arc4random() -> u32 {
    use std::hash::{BuildHasher, RandomState};
    RandomState::new().hash_one(()) as u32
}
