//! A kernel on the CPU, and the CUDA driver, print through the C library and ignore its errors.

use crate::Error;
use std::ffi::{c_int, c_void};

unsafe extern "C" {
    static stdout: *mut c_void;
    fn fflush(stream: *mut c_void) -> c_int;
    fn ferror(stream: *mut c_void) -> c_int;
}

pub fn check_written() -> Result<(), Error> {
    // SAFETY: the stream lasts as long as the process.
    let has_failed = unsafe { fflush(stdout) != 0 || ferror(stdout) != 0 };
    if has_failed { Err(Error::CannotPrint) } else { Ok(()) }
}
