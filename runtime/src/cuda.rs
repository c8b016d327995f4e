//! Launches on a GPU, through the driver that is found at run time. All of this crate's `unsafe` is here.

use crate::{Arguments, Error, Kernel};
use cudarc::driver::{
    DriverError, result as driver,
    sys::{self, CUdevice_attribute as Attribute},
};
use std::{ffi::CString, ptr};
use tilec_codegen::Options;
use tilec_passes::Target;
use tilec_simulator::Argument;

/// The first GPU that the driver shows.
pub struct Gpu {
    device: sys::CUdevice,
    pub target: Target,
}

impl Gpu {
    pub fn open() -> Result<Self, Error> {
        // SAFETY: this only tries to load the library. Every other call panics without it.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoGpu("NVIDIA's driver library, libcuda.so.1, is not installed".to_owned()));
        }
        let no_gpu = |error| Error::NoGpu(describe(error));
        let device = driver::init().and_then(|()| driver::device::get(0)).map_err(no_gpu)?;
        // SAFETY: the driver has just returned `device`.
        let attribute = |name| unsafe { driver::device::get_attribute(device, name) }.map_err(no_gpu);
        let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let name = format!("sm_{major}{minor}");
        let target = name.parse().map_err(|_| Error::NoGpu(format!("tilec does not compile for {name}")))?;
        Ok(Self { device, target })
    }

    /// Waits for the kernel, and leaves its results in the buffers that have outputs.
    pub fn launch(
        &self,
        kernel: &Kernel,
        target: Target,
        grid: [u32; 3],
        arguments: &mut Arguments,
    ) -> Result<(), Error> {
        // PTX also runs on later GPUs, unless its chip's name ends in `a`.
        if target != self.target && (target.chip.ends_with('a') || target.capability > self.target.capability) {
            return Err(Error::WrongGpu { target: target.name, card: self.target.name });
        }
        let options = Options { target: self.target, line_info: true, opt_level: kernel.opt_level };
        let cubin = tilec_codegen::assemble(&kernel.ptx, &options)?;
        // SAFETY: `device` is the driver's, and releasing its context frees all that `launch_cubin` made in it.
        unsafe {
            let context = driver::primary_ctx::retain(self.device).map_err(failed_to("create a context"))?;
            let launched = driver::ctx::set_current(context)
                .map_err(failed_to("create a context"))
                .and_then(|()| launch_cubin(&cubin, kernel, grid, arguments));
            launched.and(driver::primary_ctx::release(self.device).map_err(failed_to("release the context")))?;
        }
        crate::printed::check_written()
    }
}

/// # Safety
/// A context is current, and `arguments` were bound to the entry of `kernel`, which `cubin` holds.
unsafe fn launch_cubin(cubin: &[u8], kernel: &Kernel, grid: [u32; 3], arguments: &mut Arguments) -> Result<(), Error> {
    let name = CString::new(kernel.entry.name.as_str()).unwrap_or_default();
    // SAFETY: each allocation is as large as the copies to and from it, and each parameter has its type's size.
    unsafe {
        let function = driver::module::load_data(cubin.as_ptr().cast())
            .and_then(|module| driver::module::get_function(module, name))
            .map_err(failed_to("load the kernel"))?;
        let mut addresses = Vec::new();
        for data in arguments.buffers.iter_mut().map(|buffer| buffer.array.data()) {
            // The driver refuses to allocate nothing.
            let address = driver::malloc_sync(data.len().max(1)).map_err(failed_to("allocate an array"))?;
            driver::memcpy_htod_sync(address, data).map_err(failed_to("copy an array to the GPU"))?;
            addresses.push(address);
        }
        let mut parameters: Vec<_> = (arguments.values.iter())
            .map(|value| match value {
                Argument::Scalar(bytes) => bytes.as_ptr().cast_mut().cast(),
                Argument::Buffer(index) => (&raw const addresses[*index]).cast_mut().cast(),
            })
            .collect();
        driver::launch_kernel(function, grid.into(), kernel.block.into(), 0, ptr::null_mut(), &mut parameters)
            .map_err(failed_to("launch the kernel"))?;
        driver::ctx::synchronize().map_err(failed_to("finish the kernel"))?;
        for (buffer, address) in arguments.buffers.iter_mut().zip(addresses) {
            if buffer.output.is_some() {
                driver::memcpy_dtoh_sync(buffer.array.data(), address).map_err(failed_to("copy an array back"))?;
            }
        }
    }
    Ok(())
}

fn failed_to(action: &'static str) -> impl Fn(DriverError) -> Error {
    move |error| Error::Driver { action, reason: describe(error) }
}

fn describe(error: DriverError) -> String {
    format!("{} ({:?})", error.error_string().unwrap_or(c"unknown error").to_string_lossy(), error.0)
}
