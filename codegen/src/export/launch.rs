//! What a wrapper does once the arguments are checked. `cpu.ll` and `cuda.ll` have the parts that all kernels share.

use super::{
    signature::Signature,
    source::{Failure, Source},
};
use tilec_passes::CpuKernel;

const DRIVER_FUNCTIONS: [&str; 11] = [
    "cuCtxGetCurrent",
    "cuCtxGetDevice",
    "cuCtxSetCurrent",
    "cuDeviceGet",
    "cuDevicePrimaryCtxRelease_v2",
    "cuDevicePrimaryCtxRetain",
    "cuGetErrorName",
    "cuInit",
    "cuLaunchKernel",
    "cuLibraryGetKernel",
    "cuLibraryLoadData",
];

impl Source {
    /// `blocks` is the function that runs a range of the kernel's blocks.
    pub fn launch_on_cpu(&mut self, blocks: &str, CpuKernel { scratch_bytes, failures, .. }: &CpuKernel) {
        self.global(format_args!("declare i32 @{blocks}(ptr, ptr, i64, i64, ptr)"));
        let operands = format!("ptr @{blocks}, ptr %slots, ptr %grid, i64 {scratch_bytes}, i64 %blocks");
        let status = self.value(format_args!("call i32 @tilec.run({operands})"));
        let no_memory = format!("cannot allocate {scratch_bytes} bytes for a thread's tiles");
        for (code, message) in [(-1, &no_memory)].into_iter().chain((1..).zip(failures)) {
            let is_other = self.value(format_args!("icmp ne i32 {status}, {code}"));
            self.require(&is_other, Failure::Runtime, &message.replace('%', "%%"), &[]);
        }
    }

    /// Defines `@tilec.load`, which finds the driver and gives it the cubin.
    pub fn define_gpu_loader(&mut self, cubin: &[u8], gpu: &str, signatures: &[Signature]) {
        self.begin("@tilec.load", &[]);
        self.line("%library_place = alloca ptr");
        let file = self.constant("libcuda.so.1", 1);
        let driver = self.value(format_args!("call ptr @dlopen(ptr {file}, i32 2)"));
        let is_found = self.value(format_args!("icmp ne ptr {driver}, null"));
        self.require(&is_found, Failure::Runtime, "NVIDIA's driver library, libcuda.so.1, is not installed", &[]);
        for function in DRIVER_FUNCTIONS {
            let name = self.constant(function, 1);
            let address = self.value(format_args!("call ptr @dlsym(ptr {driver}, ptr {name})"));
            let is_found = self.value(format_args!("icmp ne ptr {address}, null"));
            self.require(&is_found, Failure::Runtime, &format!("the CUDA driver is too old to have {function}"), &[]);
            self.global(format_args!("@tilec.{function} = internal global ptr null"));
            self.line(format_args!("store ptr {address}, ptr @tilec.{function}"));
        }
        self.call_driver("cuInit", "i32 0", "start");
        let (image, no_options) = (self.constant(cubin, 8), "ptr null, ptr null, i32 0");
        let load = format!("load code for {gpu}");
        self.call_driver(
            "cuLibraryLoadData",
            &format!("ptr %library_place, ptr {image}, {no_options}, {no_options}"),
            &load,
        );
        let library = self.load("ptr", "%library_place", 0);
        for Signature { entry, name, .. } in signatures {
            self.global(format_args!("@tilec.kernel.{name} = internal global ptr null"));
            let entry = self.constant(entry, 1);
            self.call_driver(
                "cuLibraryGetKernel",
                &format!("ptr @tilec.kernel.{name}, ptr {library}, ptr {entry}"),
                &load,
            );
        }
        self.end("0");
    }

    pub fn launch_on_gpu(&mut self, signature: &Signature, [x, y, z]: [u32; 3], gpu: &str) {
        self.line("%loaded = call i32 @tilec.load_once(ptr %error)\n%is_loaded = icmp eq i32 %loaded, 0");
        self.line("br i1 %is_loaded, label %run, label %unloaded\nunloaded:\nret i32 %loaded\nrun:");
        let addresses = self.value(format_args!("alloca [{} x ptr]", signature.parameter_count));
        for offset in (0..signature.parameter_count).map(|index| 8 * index) {
            let (slot, place) = (self.offset("%slots", offset), self.offset(&addresses, offset));
            self.line(format_args!("store ptr {slot}, ptr {place}"));
        }
        let kernel = self.load("ptr", &format!("@tilec.kernel.{}", signature.name), 0);
        let shape = format!("ptr %grid, [3 x i32] [i32 {x}, i32 {y}, i32 {z}]");
        let result = self.value(format_args!(
            "call i32 @tilec.run(ptr {kernel}, {shape}, ptr {addresses}, i32 %device, ptr %stream)"
        ));
        self.require_success(&result, &format!("launch code for {gpu}"));
    }

    fn call_driver(&mut self, function: &str, operands: &str, action: &str) {
        let address = self.load("ptr", &format!("@tilec.{function}"), 0);
        let result = self.value(format_args!("call i32 {address}({operands})"));
        self.require_success(&result, action);
    }

    fn require_success(&mut self, result: &str, action: &str) {
        let (is_fine, name) =
            (self.is_among(result, [0]), self.value(format_args!("call ptr @tilec.error_name(i32 {result})")));
        self.require(
            &is_fine,
            Failure::Runtime,
            &format!("the CUDA driver could not {action}: %s"),
            &[format!("ptr {name}")],
        );
    }
}
