//! A kernel that can run on either device. It is compiled for each when it first runs there.

use crate::outcome::{Outcome, outcome};
use anyhow::Result;
use std::{
    ffi::{CStr, c_char},
    io::{self, Write},
    slice,
    sync::{Arc, OnceLock},
};
use tilec_runtime::{CpuKernel, Kernel, LaunchState, Parameter};
use tilec_simulator::{Argument, Buffer, Checks, Launch, Module};

pub struct HostKernel {
    bytecode: Vec<u8>,
    name: String,
    pub parameters: Vec<Parameter>,
    cpu: OnceLock<CpuKernel>,
    simulated: OnceLock<(Kernel, Module)>,
}

/// What stands for a cubin. It owns its kernel, so it is loaded exactly once.
#[repr(C, packed)]
pub struct Image {
    pub magic: [u8; 8],
    pub kernel: *const HostKernel,
}

pub const MAGIC: [u8; 8] = *b"tilec-in";

/// Compiles an entry for one device.
///
/// # Safety
/// `bytecode` has `length` bytes, and `name` is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn tilec_compile(
    bytecode: *const u8,
    length: usize,
    name: *const c_char,
    simulated: bool,
    image: &mut Image,
) -> Outcome {
    // SAFETY: the caller's promise.
    let (bytecode, name) = unsafe { (slice::from_raw_parts(bytecode, length).to_vec(), CStr::from_ptr(name)) };
    outcome(|| {
        let name = name.to_str()?.to_owned();
        let mut kernel =
            HostKernel { bytecode, name, parameters: Vec::new(), cpu: OnceLock::new(), simulated: OnceLock::new() };
        kernel.parameters = kernel.prepare(simulated)?.to_vec();
        *image = Image { magic: MAGIC, kernel: Arc::into_raw(Arc::new(kernel)) };
        Ok(())
    })
}

fn compiled<T>(slot: &OnceLock<T>, compile: impl FnOnce() -> Result<T>) -> Result<&T> {
    slot.get().map_or_else(|| compile().map(|kernel| slot.get_or_init(|| kernel)), Ok)
}

impl HostKernel {
    /// Compiles the kernel unless that has been done.
    pub fn prepare(&self, simulated: bool) -> Result<&[Parameter]> {
        Ok(if simulated { &self.for_simulator()?.0.entry.parameters } else { &self.for_cpu()?.entry.parameters })
    }

    fn for_cpu(&self) -> Result<&CpuKernel> {
        compiled(&self.cpu, || Ok(CpuKernel::compile(&self.bytecode, &self.name, Some(&self.name))?))
    }

    fn for_simulator(&self) -> Result<&(Kernel, Module)> {
        compiled(&self.simulated, || {
            let kernel = Kernel::compile(&self.bytecode, &self.name, Some(&self.name), super::driver::target())?;
            let module = Module::parse(&kernel.ptx)?;
            Ok((kernel, module))
        })
    }

    pub fn pointers<'a>(&self, arguments: &'a mut [u64]) -> impl Iterator<Item = &'a mut u64> {
        let is_pointer = self.parameters.iter().map(|parameter| matches!(parameter, Parameter::Pointer(..)));
        arguments.iter_mut().zip(is_pointer).filter_map(|(argument, is_pointer)| is_pointer.then_some(argument))
    }

    /// Whether the kernel surely stores nothing through the arguments that are `address`.
    pub fn only_loads(&self, arguments: &[u64], address: u64) -> bool {
        let is_safe =
            |kernel: &CpuKernel, index| arguments[index] != address || kernel.entry.only_loaded.contains(&index);
        self.for_cpu().is_ok_and(|kernel| (0..arguments.len()).all(|index| is_safe(kernel, index)))
    }

    /// # Safety
    /// The kernel keeps within live memory.
    pub unsafe fn run(&self, grid: [u32; 3], arguments: &[u64], state: &LaunchState) -> Result<()> {
        // SAFETY: cuTile has specialized the kernel for these very arguments.
        Ok(unsafe { self.for_cpu()?.launch_with(grid, arguments, state) }?)
    }

    pub fn simulate(&self, grid: [u32; 3], arguments: &[u64], buffers: Vec<Buffer>, state: &LaunchState) -> Result<()> {
        let (kernel, module) = self.for_simulator()?;
        let launch = Launch { grid, block: kernel.block, dynamic_shared_bytes: 0, seed: 0 };
        let arguments: Vec<_> = (arguments.iter().zip(&self.parameters))
            .map(|(argument, &parameter)| Argument::Scalar(argument.to_le_bytes()[..bytes_of(parameter)].to_vec()))
            .collect();
        let checks = Checks { races_between_blocks: true, stop: Some(state.stop_word()) };
        let launched = module.launch_on(&self.name, &launch, &arguments, buffers, checks, &mut io::stdout());
        io::stdout().flush()?;
        Ok(launched.map(drop)?)
    }
}

pub fn bytes_of(parameter: Parameter) -> usize {
    match parameter {
        Parameter::Scalar(number, _) => number.bits().div_ceil(8) as usize,
        Parameter::Pointer(..) => 8,
        Parameter::Untyped { bytes } => bytes,
    }
}
