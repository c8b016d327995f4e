//! Stands in for `libcuda.so.1` in tests. It holds each call to the rules of `cuda.h`, whose types it takes from
//! cudarc, and runs the PTX of tilec's kernels in the simulator.
//!
//! `STAND_IN_CAPABILITY` chooses the GPU: 90 by default, and 0 for none. `STAND_IN_FAULT`, `STAND_IN_HANG` and
//! `STAND_IN_SKIP` each name a kernel that is to fault, hang or do nothing.

// Each function's contract, safety included, is that of its namesake in `cuda.h`.
#![allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

mod cutile;
mod machine;

use cudarc::driver::sys::{CUdevice_attribute::*, CUresult::*, *};
use machine::{Machine, Outcome, capability, require};
use std::{
    ffi::{CStr, CString, c_char, c_int, c_uint, c_void},
    ptr, slice,
    sync::Mutex,
};
use tilec_simulator::Launch;

static MACHINE: Mutex<Machine> = Mutex::new(Machine::OFF);

/// A handle is an index plus the base for its kind, so that one of the wrong kind is refused.
const CONTEXT: usize = 1 << 40;
const IMAGES: usize = 2 << 40;
const KERNELS: usize = 3 << 40;

fn handle<T>(base: usize, index: usize) -> *mut T {
    ptr::without_provenance_mut(base + index)
}

fn index<T>(base: usize, handle: *mut T) -> usize {
    handle.addr().wrapping_sub(base)
}

fn status(outcome: Outcome) -> CUresult {
    outcome.err().unwrap_or(CUDA_SUCCESS)
}

fn with_driver(call: impl FnOnce(&mut Machine) -> Outcome) -> CUresult {
    let mut machine = MACHINE.lock().unwrap();
    status(require(machine.initialized, CUDA_ERROR_NOT_INITIALIZED).and_then(|()| call(&mut machine)))
}

fn with_device(device: CUdevice, call: impl FnOnce(&mut Machine) -> Outcome) -> CUresult {
    with_driver(|machine| require(device == 0, CUDA_ERROR_INVALID_DEVICE).and_then(|()| call(machine)))
}

fn with_context(call: impl FnOnce(&mut Machine) -> Outcome) -> CUresult {
    with_driver(|machine| {
        require(machine.context_is_current && machine.context_users > 0, CUDA_ERROR_INVALID_CONTEXT)?;
        machine.fault.map_or_else(|| call(machine), Err)
    })
}

unsafe fn answer<T>(place: *mut T, value: T) -> Outcome {
    require(!place.is_null(), CUDA_ERROR_INVALID_VALUE).map(|()| place.write(value))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuInit(flags: c_uint) -> CUresult {
    let outcome = require(flags == 0, CUDA_ERROR_INVALID_VALUE).and(require(capability() > 0, CUDA_ERROR_NO_DEVICE));
    MACHINE.lock().unwrap().initialized |= outcome.is_ok();
    status(outcome)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorName(error: CUresult, name: *mut *const c_char) -> CUresult {
    status(answer(name, CString::new(format!("{error:?}")).unwrap().into_raw().cast_const()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorString(_: CUresult, text: *mut *const c_char) -> CUresult {
    status(answer(text, c"the stand-in refuses".as_ptr()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDriverGetVersion(version: *mut c_int) -> CUresult {
    status(answer(version, 13_000))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) -> CUresult {
    with_device(ordinal, |_| answer(device, 0))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice) -> CUresult {
    const NAME: [u8; 9] = *b"Stand-in\0";
    with_device(device, |_| {
        require(length >= NAME.len() as c_int, CUDA_ERROR_INVALID_VALUE).and_then(|()| answer(name.cast(), NAME))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetAttribute(
    value: *mut c_int,
    name: CUdevice_attribute,
    device: CUdevice,
) -> CUresult {
    with_device(device, |_| match name {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => answer(value, capability() as c_int / 10),
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => answer(value, capability() as c_int % 10),
        CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE => answer(value, 1 << 20),
        CU_DEVICE_ATTRIBUTE_IPC_EVENT_SUPPORTED => answer(value, 1),
        _ => Err(CUDA_ERROR_INVALID_VALUE),
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> CUresult {
    with_device(device, |machine| answer(context, handle(CONTEXT, 0)).map(|()| machine.context_users += 1))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) -> CUresult {
    with_device(device, |machine| {
        require(machine.context_users > 0, CUDA_ERROR_INVALID_CONTEXT).map(|()| machine.context_users -= 1)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: CUcontext) -> CUresult {
    with_driver(|machine| {
        require(context.is_null() || index(CONTEXT, context) == 0, CUDA_ERROR_INVALID_CONTEXT)?;
        machine.context_is_current = !context.is_null();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuCtxGetCurrent(context: *mut CUcontext) -> CUresult {
    with_driver(|machine| {
        answer(context, if machine.context_is_current { handle(CONTEXT, 0) } else { ptr::null_mut() })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuCtxGetDevice(device: *mut CUdevice) -> CUresult {
    with_context(|_| answer(device, 0))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSynchronize() -> CUresult {
    with_context(|_| Ok(()))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamSynchronize(_: CUstream) -> CUresult {
    cuCtxSynchronize()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemAlloc_v2(address: *mut CUdeviceptr, size: usize) -> CUresult {
    with_context(|machine| answer(address, machine.allocate(size)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFree_v2(address: CUdeviceptr) -> CUresult {
    with_context(|machine| machine.allocation(address).map(|slot| *slot = None))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, size: usize) -> CUresult {
    with_context(|machine| machine.memory(to, size).map(|to| ptr::copy(from.cast(), to.as_mut_ptr(), size)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, size: usize) -> CUresult {
    with_context(|machine| machine.memory(from, size).map(|from| ptr::copy(from.as_ptr(), to.cast(), size)))
}

/// The driver is not told an image's size. A cubin ends with its program headers or its section headers.
unsafe fn elf_bytes<'a>(image: *const c_void) -> Outcome<&'a [u8]> {
    use object::{LittleEndian as Le, elf::FileHeader64};
    let header = image.cast::<FileHeader64<Le>>().as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?;
    require(header.e_ident.magic == object::elf::ELFMAG, CUDA_ERROR_INVALID_IMAGE)?;
    let programs = header.e_phoff.get(Le) + u64::from(header.e_phnum.get(Le)) * u64::from(header.e_phentsize.get(Le));
    let sections = header.e_shoff.get(Le) + u64::from(header.e_shnum.get(Le)) * u64::from(header.e_shentsize.get(Le));
    Ok(slice::from_raw_parts(image.cast(), programs.max(sections) as usize))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void) -> CUresult {
    with_context(|machine| answer(module, handle(IMAGES, machine.load(elf_bytes(image)?)?)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuLibraryLoadData(
    library: *mut CUlibrary,
    image: *const c_void,
    _: *mut CUjit_option,
    _: *mut *mut c_void,
    jit_option_count: c_uint,
    _: *mut CUlibraryOption,
    _: *mut *mut c_void,
    library_option_count: c_uint,
) -> CUresult {
    with_driver(|machine| {
        require(jit_option_count == 0 && library_option_count == 0, CUDA_ERROR_NOT_SUPPORTED)?;
        answer(library, handle(IMAGES, machine.load(elf_bytes(image)?)?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuLibraryUnload(library: CUlibrary) -> CUresult {
    with_driver(|machine| machine.unload(index(IMAGES, library)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuLibraryGetKernel(
    kernel: *mut CUkernel,
    library: CUlibrary,
    name: *const c_char,
) -> CUresult {
    with_driver(|machine| {
        require(!name.is_null(), CUDA_ERROR_INVALID_VALUE)?;
        let found = machine.find_kernel(index(IMAGES, library), &CStr::from_ptr(name).to_string_lossy())?;
        answer(kernel, handle(KERNELS, found))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuModuleGetFunction(
    kernel: *mut CUfunction,
    module: CUmodule,
    name: *const c_char,
) -> CUresult {
    cuLibraryGetKernel(kernel.cast(), module.cast(), name)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuLaunchKernelEx(
    config: *const CUlaunchConfig,
    kernel: CUfunction,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> CUresult {
    with_context(|machine| {
        let config = config.as_ref().ok_or(CUDA_ERROR_INVALID_VALUE)?;
        require(config.hStream.is_null(), CUDA_ERROR_INVALID_HANDLE)?;
        require(extra.is_null() && config.numAttrs == 0, CUDA_ERROR_NOT_SUPPORTED)?;
        let launch = Launch {
            grid: [config.gridDimX, config.gridDimY, config.gridDimZ],
            block: [config.blockDimX, config.blockDimY, config.blockDimZ],
            dynamic_shared_bytes: config.sharedMemBytes as usize,
            seed: 0,
        };
        machine.launch(index(KERNELS, kernel), launch, |index, size| {
            require(!parameters.is_null() && !(*parameters.add(index)).is_null(), CUDA_ERROR_INVALID_VALUE)?;
            Ok(slice::from_raw_parts((*parameters.add(index)).cast(), size).to_vec())
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuLaunchKernel(
    kernel: CUfunction,
    gridDimX: c_uint,
    gridDimY: c_uint,
    gridDimZ: c_uint,
    blockDimX: c_uint,
    blockDimY: c_uint,
    blockDimZ: c_uint,
    sharedMemBytes: c_uint,
    hStream: CUstream,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> CUresult {
    let (attrs, numAttrs) = (ptr::null_mut(), 0);
    let config = CUlaunchConfig {
        gridDimX,
        gridDimY,
        gridDimZ,
        blockDimX,
        blockDimY,
        blockDimZ,
        sharedMemBytes,
        hStream,
        attrs,
        numAttrs,
    };
    cuLaunchKernelEx(&config, kernel, parameters, extra)
}
