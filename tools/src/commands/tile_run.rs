use crate::{Destination, MachineOptions, is_ptx, ptx_text, read_input, run_main};
use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use std::{path::PathBuf, process::ExitCode};
use tilec_passes::{OptLevel, Target};
use tilec_runtime::{Arguments, CpuKernel, Gpu, Kernel, run_on_cpu, simulate};

/// Compiles one kernel and launches it on arrays from .npy files.
#[derive(Parser)]
#[command(name = "tile-run", version, args_override_self = true)]
struct Options {
    /// Tile IR, as bytecode or text, or a .ptx file for the simulator
    file: PathBuf,
    /// The kernel to launch, if the file has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Where to run [default: cuda if there is a GPU, else cpu; sim if another option needs it]
    #[arg(long, value_enum)]
    device: Option<Device>,
    /// The GPU to compile for [default: the GPU in use, or sm_80 in the simulator]
    #[arg(long, value_name = "GPU")]
    gpu_name: Option<Target>,
    /// For a GPU: from 0, which compiles fastest, to 3, which gives the fastest kernel [default: 3]
    #[arg(short = 'O', long, value_name = "0-3")]
    opt_level: Option<OptLevel>,
    #[command(flatten)]
    machine: MachineOptions,
    /// How many blocks to launch
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extents)]
    grid: [u32; 3],
    /// Threads in a block, for PTX that does not state them
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_extents)]
    block: Option<[u32; 3]>,
    /// Dynamic shared memory, for PTX
    #[arg(long, value_name = "BYTES")]
    shared_bytes: Option<usize>,
    /// Write the simulator's counters here
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Picks the order in which the simulator runs warps [default: 0]
    #[arg(long)]
    seed: Option<u64>,
    /// For each parameter, a number, IN.npy or IN.npy:OUT.npy; @IN.npy[:OUT.npy] stands for a pointer, then the
    /// array's shape, then its strides
    #[arg(value_name = "ARG", allow_negative_numbers = true)]
    arguments: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    Cpu,
    Sim,
    Cuda,
}

pub fn main() -> ExitCode {
    run_main(run)
}

fn run(options: Options) -> Result<()> {
    let (device, gpu) = choose_device(&options)?;
    let prepare = |entry| -> Result<_> {
        let arguments = Arguments::bind(&options.arguments, entry)?;
        Ok((plan_outputs(&options, &arguments)?, arguments))
    };
    if device == Device::Cpu {
        let (source, name) = (read_input(&options.file)?, options.file.to_string_lossy());
        let kernel = CpuKernel::compile_for(&options.machine.request(), &source, &name, options.entry.as_deref())?;
        let (destinations, mut arguments) = prepare(&kernel.entry)?;
        run_on_cpu(&kernel, options.grid, &mut arguments)?;
        return save(destinations, arguments, None);
    }
    let target = options.gpu_name.or(gpu.as_ref().map(|gpu| gpu.target)).unwrap_or_default();
    let kernel = load_kernel(&options, target)?;
    let (destinations, mut arguments) = prepare(&kernel.entry)?;
    let counters = match gpu {
        Some(gpu) => gpu.launch(&kernel, target, options.grid, &mut arguments).map(|()| None)?,
        None => Some(simulate(&kernel, options.grid, options.seed.unwrap_or_default(), &mut arguments)?),
    };
    let stats = options.stats.as_ref().map(|_| serde_json::to_string_pretty(&counters)).transpose()?;
    save(destinations, arguments, stats)
}

fn save(destinations: Vec<Destination>, arguments: Arguments, stats: Option<String>) -> Result<()> {
    let saved = arguments.buffers.into_iter().filter(|buffer| buffer.output.is_some());
    let contents = saved.map(|buffer| buffer.array.into_npy()).chain(stats.map(|json| (json + "\n").into_bytes()));
    Destination::write_all(destinations.into_iter().zip(contents))
}

fn choose_device(options: &Options) -> Result<(Device, Option<Gpu>)> {
    let needs_simulator = is_ptx(&options.file) || options.stats.is_some() || options.seed.is_some();
    let names_gpu = options.gpu_name.is_some() || options.block.is_some() || options.shared_bytes.is_some();
    let names_cpu = options.machine.are_given();
    let found = if options.device.is_none() && !needs_simulator && !names_cpu { Gpu::open().ok() } else { None };
    let device = match options.device {
        Some(device) => device,
        None if found.is_some() => Device::Cuda,
        None if needs_simulator || names_gpu => Device::Sim,
        None => Device::Cpu,
    };
    ensure!(device == Device::Sim || !needs_simulator, "PTX files, --stats and --seed need --device=sim");
    ensure!(device == Device::Cpu || !names_cpu, "--target, --cpu and --features need --device=cpu");
    ensure!(device != Device::Cpu || !names_gpu, "--gpu-name, --block and --shared-bytes are not for --device=cpu");
    Ok((device, if device == Device::Cuda { Some(found.map_or_else(Gpu::open, Ok)?) } else { None }))
}

fn load_kernel(options: &Options, target: Target) -> Result<Kernel> {
    let (source, entry) = (read_input(&options.file)?, options.entry.as_deref());
    let OptLevel(opt_level) = options.opt_level.unwrap_or_default();
    if is_ptx(&options.file) {
        let ptx = ptx_text(&source);
        let kernel = Kernel::from_ptx(ptx, entry, options.block, options.shared_bytes.unwrap_or_default())?;
        return Ok(Kernel { opt_level, ..kernel });
    }
    ensure!(
        options.block.is_none() && options.shared_bytes.is_none(),
        "--block and --shared-bytes are for .ptx files; for Tile IR the compiler chooses both"
    );
    Ok(Kernel::compile_at(opt_level, &source, &options.file.to_string_lossy(), entry, target)?)
}

/// Where each saved array goes, and then the counters. Refuses, before the launch, a command line on which one file
/// would take another's place by mistake.
fn plan_outputs(options: &Options, arguments: &Arguments) -> Result<Vec<Destination>> {
    let mut destinations = Vec::new();
    for path in arguments.buffers.iter().flat_map(|buffer| &buffer.output).chain(&options.stats) {
        ensure!(!path.as_os_str().is_empty(), "an argument ends in ':', with no file to receive the array");
        let (destination, name) = (Destination::new(path)?, path.display());
        ensure!(!destination.is_file(&options.file), "an output would overwrite the kernel, {name}");
        let is_taken = matches!(destination, Destination::File(_)) && destinations.contains(&destination);
        ensure!(!is_taken, "two outputs would go to {name}");
        let is_array = arguments.buffers.iter().any(|buffer| destination.is_file(&buffer.input));
        ensure!(!(is_array && options.stats.as_ref() == Some(path)), "--stats would overwrite the array {name}");
        destinations.push(destination);
    }
    Ok(destinations)
}

/// The limits are those of a grid. A block's are lower, and the simulator checks them.
fn parse_extents(text: &str) -> Result<[u32; 3], String> {
    const LIMITS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
    let mut extents = [1; 3];
    for (axis, word) in text.split(',').enumerate() {
        let limit = *LIMITS.get(axis).ok_or("expected at most three numbers")?;
        let extent = word.trim().parse().ok().filter(|extent| (1..=limit).contains(extent));
        extents[axis] = extent.ok_or(format!("{} must be a whole number from 1 to {limit}", ["X", "Y", "Z"][axis]))?;
    }
    Ok(extents)
}
