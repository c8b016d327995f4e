//! Loads an object file into this process, through LLVM's ORC.

use crate::Error;
use inkwell::llvm_sys::{
    core::LLVMCreateMemoryBufferWithMemoryRangeCopy,
    error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage},
    orc2::lljit::*,
};
use std::{
    ffi::{CStr, CString},
    ptr,
};

/// Its code and globals last until it is dropped. It finds the C library in this process.
pub struct Loaded(LLVMOrcLLJITRef);

// SAFETY: ORC locks its own state.
unsafe impl Send for Loaded {}
unsafe impl Sync for Loaded {}

/// # Safety
/// `error` is null, or an error that is ours to consume.
unsafe fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the message is a C string that is ours to free.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let reason = Error::llvm(CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(reason)
    }
}

impl Loaded {
    /// A `host::Machine` for this architecture must have been made.
    pub fn new(object: &[u8]) -> Result<Self, Error> {
        let mut jit = ptr::null_mut();
        // SAFETY: `jit` is set unless the call fails, and it takes over the buffer.
        unsafe {
            check(LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()))?;
            let loaded = Self(jit);
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
            check(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), buffer))?;
            Ok(loaded)
        }
    }

    pub fn address(&self, symbol: &str) -> Result<usize, Error> {
        let (symbol, mut address) = (CString::new(symbol).map_err(Error::llvm)?, 0);
        // SAFETY: the handle is live.
        unsafe { check(LLVMOrcLLJITLookup(self.0, &mut address, symbol.as_ptr()))? };
        Ok(address as usize)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and not used again.
        _ = unsafe { check(LLVMOrcDisposeLLJIT(self.0)) };
    }
}
