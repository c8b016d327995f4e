//! PTX to a cubin, through NVIDIA's assembler.

use crate::{Error, Options, toolkit};
use object::{Endianness, read::elf::ElfFile64};
use rustix::{
    fs::{MemfdFlags, memfd_create},
    process::{Pid, Resource, Rlimit, Signal, getrlimit, prlimit},
};
use std::{
    env,
    fs::File,
    io::{self, Seek, Write},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Command, Output, Stdio},
};
use tilec_dialect::stage;

// With no file on disk, a compile that is killed leaves none.
const INPUT: &str = "/dev/fd/0";
const OUTPUT: &str = "/dev/fd/1";

/// What ptxas may take for each kernel. Its needs grow faster than a kernel's length, at any level and unpredictably.
struct Allowance {
    resource: Resource,
    variable: &'static str,
    default: u32,
    unit: &'static str,
    /// A unit, as the operating system counts.
    scale: u64,
}

const TIME: Allowance = Allowance {
    resource: Resource::Cpu,
    variable: "TILEC_PTXAS_SECONDS",
    default: 20,
    unit: "s of CPU time",
    scale: 1,
};
const MEMORY: Allowance = Allowance {
    resource: Resource::Data,
    variable: "TILEC_PTXAS_MIB",
    default: 3072,
    unit: "MiB of memory",
    scale: 1 << 20,
};

impl Allowance {
    fn units(&self) -> Result<u32, Error> {
        let Some(text) = env::var_os(self.variable).filter(|text| !text.is_empty()) else { return Ok(self.default) };
        let units = text.to_str().and_then(|text| text.trim().parse().ok()).filter(|&units| units > 0);
        units.ok_or(Error::BadAllowance { variable: self.variable, text })
    }

    fn wanted(&self, kernels: &[&str]) -> Result<u64, Error> {
        let units = self.units()?.saturating_mul(kernels.len().max(1).try_into().unwrap_or(u32::MAX));
        Ok(u64::from(units) * self.scale)
    }

    /// No more than this process has. The hard limit ends a ptxas that ignores the soft one's signal.
    fn limit(&self, kernels: &[&str]) -> Result<Rlimit, Error> {
        let (wanted, own) = (self.wanted(kernels)?, getrlimit(self.resource));
        let within = |wanted: u64, own: Option<u64>| Some(wanted.min(own.unwrap_or(u64::MAX)));
        Ok(Rlimit { current: within(wanted, own.current), maximum: within(wanted + self.scale, own.maximum) })
    }

    fn exceeded(&self, limit: Rlimit, kernels: &[&str]) -> Error {
        let subject = match kernels {
            [only] => format!("the kernel '{only}'"),
            _ => format!("the module's {} kernels", kernels.len()),
        };
        let amount = format!("{} {}", limit.current.unwrap_or_default() / self.scale, self.unit);
        let is_ours = self.wanted(kernels).ok() == limit.current;
        Error::TooCostly { amount, subject, setting: if is_ours { self.variable } else { "ulimit" } }
    }
}

/// `options.target` may be a later GPU than the one that `ptx` was emitted for.
pub fn assemble(ptx: &str, options: &Options) -> Result<Vec<u8>, Error> {
    stage::enter("ptxas");
    let path = toolkit::find_ptxas()?;
    let kernels: Vec<_> = ptx.split(".entry ").skip(1).filter_map(|rest| rest.split(['(', '\n']).next()).collect();
    let (time, memory) = (TIME.limit(&kernels)?, MEMORY.limit(&kernels)?);
    let no_core_file = (Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let limits = [no_core_file, (TIME.resource, time), (MEMORY.resource, memory)];
    let output = match run(&path, ptx, options, kernels.len() > 1, limits) {
        Ok(output) => output,
        Err(source) => return Err(Error::CannotRunPtxas { path, source }),
    };
    let log = String::from_utf8_lossy(&output.stderr).replace(INPUT, "input");
    if output.status.success() {
        // A cubin ends in its tables of sections and segments.
        return match ElfFile64::<Endianness>::parse(output.stdout.as_slice()) {
            Ok(_) => Ok(output.stdout),
            Err(_) => Err(Error::CannotRunPtxas { path, source: io::Error::other("its output is not a whole cubin") }),
        };
    }
    if output.status.signal() == Some(Signal::XCPU.as_raw()) {
        return Err(TIME.exceeded(time, &kernels));
    }
    if output.status.signal() == Some(Signal::KILL.as_raw()) {
        return Err(Error::PtxasKilled);
    }
    if log.contains("Memory allocation failure") || log.contains("bad_alloc") {
        return Err(MEMORY.exceeded(memory, &kernels));
    }
    let first_error = log.lines().find(|line| !line.contains("warning"));
    Err(Error::Ptxas { path, reason: first_error.map_or_else(|| output.status.to_string(), str::to_owned) })
}

fn run(
    ptxas: &Path,
    ptx: &str,
    options: &Options,
    has_several_kernels: bool,
    limits: [(Resource, Rlimit); 3],
) -> io::Result<Output> {
    let mut input = File::from(memfd_create("ptx", MemfdFlags::CLOEXEC)?);
    input.write_all(ptx.as_bytes())?;
    input.rewind()?;
    let child = Command::new(ptxas)
        .args([INPUT, "-o", OUTPUT, "--gpu-name", options.target.assembler_name()])
        .arg(format!("-O{}", options.opt_level))
        // A product and a sum are fused only where the kernel asks for `fma`.
        .arg("--fmad=false")
        .args(options.target.ptxas_flags())
        // Kernels are then assembled on all cores, to the same code.
        .args(has_several_kernels.then_some("--split-compile=0"))
        .args(options.line_info.then_some("--generate-line-info"))
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // Setting them before it starts would take a `fork`, which is slow in a large process.
    for (resource, limit) in limits {
        // It fails if ptxas has ended already, or in a sandbox that keeps limits to itself.
        _ = prlimit(Some(Pid::from_child(&child)), resource, limit);
    }
    child.wait_with_output()
}
