//! As much of the CUDA driver as cuTile's launcher needs, for one pretended GPU.

use super::{
    Launch, PENDING,
    kernel::{HostKernel, Image, MAGIC, bytes_of},
};
use crate::{
    GetProcAddress,
    outcome::{Outcome, outcome},
};
use anyhow::anyhow;
use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUlaunchConfig, CUresult, CUresult::*};
use std::{
    ffi::{CStr, c_char, c_int, c_void},
    ptr, slice,
    sync::{
        Arc, RwLock,
        atomic::{AtomicU64, Ordering},
    },
};
use tilec_passes::Target;

const LARGEST_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// The one context, and every stream and event.
const HANDLE: u64 = 1;

/// The stream that `_host.py` passes. Nothing would finish a launch that comes any other way.
const OUR_STREAM: usize = 0x711ec;

static TARGET: RwLock<Option<Target>> = RwLock::new(None);
/// cuTile allocates only room for lists. It gets addresses that no array has, on the CPU or in the simulator.
static NEXT_ALLOCATION: AtomicU64 = AtomicU64::new(1 << 60);

pub fn target() -> Target {
    TARGET.read().unwrap().unwrap_or_default()
}

/// Chooses the GPU, and gives the `cuGetProcAddress_v2` of its driver.
///
/// # Safety
/// `gpu_name` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_host_driver(gpu_name: *const c_char, driver: &mut Option<GetProcAddress>) -> Outcome {
    // SAFETY: the caller's promise.
    let gpu_name = unsafe { CStr::from_ptr(gpu_name) }.to_string_lossy();
    outcome(|| {
        *TARGET.write().unwrap() = Some(gpu_name.parse().map_err(|reason: String| anyhow!(reason))?);
        tilec_codegen::on_llvm_failure(|reason| {
            eprintln!("error: internal error in stage '{}': LLVM failed: {reason}", tilec_dialect::stage::current());
            std::process::exit(1)
        });
        *driver = Some(get_proc_address);
        Ok(())
    })
}

/// Each function keeps the contract of its namesake in `cuda.h`, but lists only its leading parameters, as far as it uses
/// them. It succeeds unless it returns an error.
macro_rules! driver {
    ($($(fn $name:ident)|+ ($($parameter:tt: $type:ty),*) $body:block)*) => {
        unsafe extern "C" fn get_proc_address(
            name: *const c_char,
            function: *mut *const c_void,
            _: c_int,
            _: u64,
            _: *mut c_void,
        ) -> CUresult {
            extern "C" fn unsupported() -> CUresult {
                CUDA_ERROR_NOT_SUPPORTED
            }
            // SAFETY: the caller keeps to `cuda.h`.
            unsafe {
                *function = match CStr::from_ptr(name).to_str().unwrap_or_default() {
                    $($(stringify!($name))|+ => {
                        #[allow(unused_unsafe)]
                        unsafe extern "C" fn defined($($parameter: $type),*) -> CUresult {
                            unsafe { $body };
                            CUDA_SUCCESS
                        }
                        defined as *const c_void
                    })*
                    _ => unsupported as *const c_void,
                };
            }
            CUDA_SUCCESS
        }
    };
}

driver! {
    // A launch has finished when `ct.launch` returns, so there is never anything to wait for.
    fn cuInit | fn cuCtxSynchronize | fn cuCtxSetCurrent | fn cuCtxPushCurrent | fn cuCtxPopCurrent | fn cuMemFree
    | fn cuStreamSynchronize | fn cuStreamWaitEvent | fn cuStreamDestroy | fn cuEventRecord | fn cuEventQuery
    | fn cuEventDestroy () {}

    fn cuCtxGetCurrent | fn cuDevicePrimaryCtxRetain | fn cuStreamCreate | fn cuEventCreate (handle: &mut u64) {
        *handle = HANDLE
    }
    fn cuCtxGetId | fn cuStreamGetCtx | fn cuStreamGetId (_: u64, handle: &mut u64) { *handle = HANDLE }
    fn cuDeviceGet | fn cuCtxGetDevice (device: &mut c_int) { *device = 0 }
    fn cuDeviceGetCount(count: &mut c_int) { *count = 1 }
    fn cuDriverGetVersion(version: &mut c_int) { *version = 13_050 }
    fn cuStreamIsCapturing(_: u64, status: &mut c_int) { *status = 0 }

    fn cuGetErrorString(error: u32, text: &mut *const c_char) {
        let is_invalid = error == CUDA_ERROR_INVALID_VALUE as u32;
        *text = if is_invalid { c"invalid argument" } else { c"tilec needs a GPU for this" }.as_ptr()
    }

    fn cuDeviceGetAttribute(value: &mut u32, attribute: u32) {
        let known = [
            (Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, target().capability / 10),
            (Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, target().capability % 10),
            (Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, LARGEST_GRID[0]),
            (Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, LARGEST_GRID[1]),
            (Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, LARGEST_GRID[2]),
        ];
        let Some(&(_, answer)) = known.iter().find(|&&(name, _)| name as u32 == attribute) else {
            return CUDA_ERROR_NOT_SUPPORTED;
        };
        *value = answer
    }

    fn cuMemAllocHost(memory: &mut *mut c_void, bytes: usize) { *memory = libc::malloc(bytes) }
    fn cuMemFreeHost(memory: *mut c_void) { libc::free(memory) }
    fn cuMemAlloc(address: &mut u64, bytes: u64) { *address = NEXT_ALLOCATION.fetch_add(bytes, Ordering::Relaxed) }
    fn cuMemcpyHtoDAsync(address: u64, words: *const u64, bytes: usize) {
        PENDING.with_borrow_mut(|pending| pending.lists = Some((slice::from_raw_parts(words, bytes / 8).to_vec(), address)))
    }

    fn cuLibraryLoadData(library: &mut *const HostKernel, image: *const Image) {
        if (*image).magic != MAGIC {
            return CUDA_ERROR_NOT_SUPPORTED;
        }
        *library = (*image).kernel
    }
    fn cuLibraryGetKernel(kernel: &mut *const HostKernel, library: *const HostKernel) { *kernel = library }
    fn cuLibraryUnload(library: *const HostKernel) { Arc::decrement_strong_count(library) }

    fn cuLaunchKernelEx(config: &CUlaunchConfig, kernel: *const HostKernel, parameters: *const *const u8) {
        if config.hStream.addr() != OUR_STREAM {
            return CUDA_ERROR_NOT_SUPPORTED;
        }
        let grid = [config.gridDimX, config.gridDimY, config.gridDimZ];
        if !(0..3).all(|axis| (1..=LARGEST_GRID[axis]).contains(&grid[axis])) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        Arc::increment_strong_count(kernel);
        let kernel = Arc::from_raw(kernel);
        let argument = |(index, &parameter)| {
            let mut slot = [0; 8];
            ptr::copy_nonoverlapping(*parameters.add(index), slot.as_mut_ptr(), bytes_of(parameter));
            u64::from_le_bytes(slot)
        };
        let arguments = kernel.parameters.iter().enumerate().map(argument).collect();
        PENDING.with_borrow_mut(|pending| pending.launch = Some(Launch { kernel, grid, arguments }))
    }
}
