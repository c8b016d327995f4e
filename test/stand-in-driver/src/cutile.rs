//! What cuTile Python's launcher and autotuner need besides. A graph runs while it is built, any two events are 1 ms
//! apart, and memory that another process opens has the right size but not the contents.

use super::*;

/// Gives a function that succeeds without a word for what needs no answer, and one that refuses for all that is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetProcAddress_v2(name: *const c_char, function: *mut *const ()) -> CUresult {
    extern "C" fn succeed() -> CUresult {
        CUDA_SUCCESS
    }
    extern "C" fn refuse() -> CUresult {
        CUDA_ERROR_NOT_SUPPORTED
    }
    macro_rules! named {
        ($($name:ident),*) => { [$((stringify!($name), $name as *const ())),*] };
    }
    #[rustfmt::skip]
    let known = named![
        cuInit, cuGetErrorString, cuDriverGetVersion, cuDeviceGet, cuDeviceGetCount, cuDeviceGetAttribute,
        cuDevicePrimaryCtxRetain, cuCtxSetCurrent, cuCtxGetCurrent, cuCtxPushCurrent, cuCtxGetDevice, cuCtxSynchronize,
        cuStreamGetCtx, cuStreamSynchronize, cuLibraryLoadData, cuLibraryGetKernel, cuLibraryUnload, cuLaunchKernelEx,
        cuGraphAddKernelNode, cuEventElapsedTime, cuPointerGetAttribute, cuMemGetAddressRange, cuIpcGetMemHandle,
        cuIpcOpenMemHandle
    ];
    let name = CStr::from_ptr(name).to_string_lossy();
    let found = match known.iter().find(|(known, _)| *known == name) {
        Some(&(_, function)) => function,
        None if ["cuGraph", "cuEvent", "cuIpcClose", "cuCtxPop"].iter().any(|start| name.starts_with(start)) => {
            succeed as *const ()
        }
        None => refuse as *const (),
    };
    status(answer(function, found))
}

unsafe extern "C" fn cuDeviceGetCount(count: *mut c_int) -> CUresult {
    with_driver(|_| answer(count, 1))
}

extern "C" fn cuCtxPushCurrent(context: CUcontext) -> CUresult {
    cuCtxSetCurrent(context)
}

unsafe extern "C" fn cuStreamGetCtx(_: CUstream, context: *mut CUcontext) -> CUresult {
    with_context(|_| answer(context, handle(CONTEXT, 0)))
}

unsafe extern "C" fn cuGraphAddKernelNode(
    _: *mut CUgraphNode,
    _: CUgraph,
    _: *const CUgraphNode,
    _: usize,
    node: &CUDA_KERNEL_NODE_PARAMS,
) -> CUresult {
    let CUDA_KERNEL_NODE_PARAMS { gridDimX: x, gridDimY: y, gridDimZ: z, blockDimX, blockDimY, blockDimZ, .. } = *node;
    let (kernel, shared, stream) = (node.kern.cast(), node.sharedMemBytes, ptr::null_mut());
    cuLaunchKernel(kernel, x, y, z, blockDimX, blockDimY, blockDimZ, shared, stream, node.kernelParams, node.extra)
}

unsafe extern "C" fn cuEventElapsedTime(milliseconds: *mut f32) -> CUresult {
    with_context(|_| answer(milliseconds, 1.0))
}

unsafe extern "C" fn cuPointerGetAttribute(value: *mut c_void, name: CUpointer_attribute, _: CUdeviceptr) -> CUresult {
    with_driver(|_| match name {
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_CONTEXT => answer(value.cast(), handle::<()>(CONTEXT, 0)),
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE => answer(value.cast(), true),
        CUpointer_attribute::CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL => answer(value.cast::<c_int>(), 0),
        _ => Err(CUDA_ERROR_NOT_SUPPORTED),
    })
}

unsafe extern "C" fn cuMemGetAddressRange(start: *mut CUdeviceptr, size: *mut usize, address: CUdeviceptr) -> CUresult {
    with_context(|machine| answer(size, machine.size(address)?).and(answer(start, address)))
}

unsafe extern "C" fn cuIpcGetMemHandle(shared: *mut CUipcMemHandle, address: CUdeviceptr) -> CUresult {
    with_context(|machine| machine.size(address).map(|size| shared.cast::<usize>().write_unaligned(size)))
}

unsafe extern "C" fn cuIpcOpenMemHandle(address: *mut CUdeviceptr, shared: CUipcMemHandle) -> CUresult {
    cuMemAlloc_v2(address, shared.reserved.as_ptr().cast::<usize>().read_unaligned())
}
