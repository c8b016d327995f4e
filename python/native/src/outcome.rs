//! How an error reaches Python.

use anyhow::{Result, anyhow};
use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
};

/// Null, or a message that lasts until the thread's next error.
pub type Outcome = *const c_char;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

pub fn outcome(work: impl FnOnce() -> Result<()>) -> Outcome {
    let result = catch_unwind(AssertUnwindSafe(work));
    let Err(error) = result.unwrap_or_else(|_| Err(anyhow!("internal error; this is a bug in tilec"))) else {
        return ptr::null();
    };
    MESSAGE.set(CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default());
    MESSAGE.with_borrow(|message| message.as_ptr())
}
