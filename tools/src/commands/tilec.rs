use crate::{Destination, MachineOptions, RemarkOptions, VERSION, is_ptx, ptx_text, read_input, run_main};
use anyhow::{Result, bail, ensure};
use clap::{Parser, ValueEnum};
use std::{
    env, fs,
    io::{self, Write},
    mem::ManuallyDrop,
    path::{Path, PathBuf},
    process::ExitCode,
};
use tilec_codegen::{
    assemble, cpu, emit_llvm, emit_ptx,
    export::{self, Declaration, Device, Format, Signature},
    host::Machine,
    llvm_context, lower,
};
use tilec_dialect::bytecode::Version;
use tilec_passes::Target;

/// Compiles CUDA Tile IR for an NVIDIA GPU or a CPU.
#[derive(Parser)]
#[command(name = "tilec", version = VERSION, args_override_self = true)]
struct Options {
    /// Tile IR, as bytecode or text, or a .ptx file to assemble; `-` is standard input
    #[arg(required_unless_present = "list_versions")]
    file: Option<PathBuf>,
    /// Where to write; PTX and LLVM IR go to standard output without it
    #[arg(short, long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Cubin)]
    emit: Emit,
    /// The GPU to compile for [default: sm_80; an object or a shared library is for the CPU without it]
    #[arg(long, alias = "arch", value_name = "GPU")]
    gpu_name: Option<Target>,
    #[command(flatten)]
    machine: MachineOptions,
    /// Names an exported entry's arguments, with the rank of each that is a pointer, a shape and strides
    #[arg(long, value_name = "ENTRY(NAME, NAME[RANK], ...)")]
    signature: Vec<Declaration>,
    /// From 0, which compiles fastest, to 3, which gives the fastest kernels [default: 3, or 0 with --device-debug]
    #[arg(short = 'O', long, value_name = "0-3", value_parser = clap::value_parser!(u8).range(..=3))]
    opt_level: Option<u8>,
    /// Record the source line of each instruction, for profilers and sanitizers
    #[arg(long)]
    lineinfo: bool,
    /// Record source lines and do not optimize, for stepping in a debugger
    #[arg(short = 'g', long)]
    device_debug: bool,
    /// List the bytecode versions that can be read
    #[arg(long)]
    list_versions: bool,
    #[command(flatten)]
    remarks: RemarkOptions,
    #[command(flatten)]
    tileiras: TileirasOptions,
}

/// The rest of `tileiras`'s options.
#[derive(clap::Args)]
struct TileirasOptions {
    #[arg(long, hide = true, value_parser = ["x86_64", "aarch64"])]
    host_arch: Option<String>,
    #[arg(long, hide = true, value_parser = ["linux"])]
    host_os: Option<String>,
    #[arg(long, hide = true)]
    preview: Vec<String>,
    #[arg(short, hide = true)]
    libraries: Vec<PathBuf>,
    #[arg(long, hide = true)]
    sanitize: Option<String>,
    #[arg(long, hide = true)]
    apply_controls: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    Cubin,
    Ptx,
    /// The LLVM IR of the kernels; for a CPU if --target, --cpu or --features is given
    Llvm,
    /// An object file that takes DLPack tensors, with a C header and a Python stub
    Object,
    /// The same as a shared library
    Shared,
}

pub fn main() -> ExitCode {
    run_main(compile)
}

fn compile(options: Options) -> Result<()> {
    let Some(input) = options.file.as_deref().filter(|_| !options.list_versions) else {
        let lines = Version::all().flat_map(|version| format!("{version}\n").into_bytes());
        return Destination::write_all([(Destination::Stdout, lines.collect::<Vec<_>>())]);
    };
    options.tileiras.refuse_unsupported()?;
    let source = read_input(input)?;
    options.check(input)?;
    let Outputs { main, bindings, remarks: remarks_file } = Outputs::plan(&options, input)?;
    let codegen = tilec_codegen::Options {
        target: options.gpu_name.unwrap_or_default(),
        line_info: options.lineinfo || options.device_debug,
        opt_level: options.opt_level.unwrap_or(if options.device_debug { 0 } else { 3 }),
    };
    if is_ptx(input) {
        // The PTX is the user's, so ptxas's refusal is no internal error.
        let cubin = assemble(&ptx_text(&source), &codegen).map_err(|error| anyhow::anyhow!("{error}"))?;
        return Destination::write_all([(main, cubin)]);
    }

    // Freeing the IR would only delay the exit.
    let context = ManuallyDrop::new(tilec_dialect::context());
    let module = ManuallyDrop::new(tilec_dialect::read(&context, &source, &input.to_string_lossy())?);
    let (device, format) = (options.device(), options.format());
    let signatures =
        format.map(|_| export::signatures(&module, &source, &options.signature)).transpose()?.unwrap_or_default();
    let remarks = match device {
        Device::Cuda => options.remarks.render(&lower(&context, &module, &codegen, options.remarks.are_wanted())?),
        Device::Cpu => String::new(),
    };
    let bytes = match (options.emit, device) {
        (Emit::Cubin, _) => assemble(&emit_ptx(&context, &module, &codegen)?, &codegen)?,
        (Emit::Ptx, _) => emit_ptx(&context, &module, &codegen)?.into_bytes(),
        (Emit::Llvm, Device::Cuda) => emit_llvm(&context, &module, &codegen)?.into_bytes(),
        (Emit::Llvm, Device::Cpu) => {
            cpu::to_llvm(&context, &module, &options.host()?, codegen.line_info, &llvm_context())?
                .0
                .to_string()
                .into_bytes()
        }
        (Emit::Object | Emit::Shared, _) => {
            let host = options.host()?;
            let object = match device {
                Device::Cuda => export::gpu_object(&context, &module, &signatures, &codegen, &host)?,
                Device::Cpu => export::cpu_object(&context, &module, &signatures, codegen.line_info, &host)?,
            };
            if options.emit == Emit::Shared { export::link_shared(&object, host.architecture)? } else { object }
        }
    };

    let mut outputs = vec![(main, bytes)];
    outputs.extend(bindings.into_iter().zip(options.bindings(&signatures)));
    match remarks_file {
        Some(file) => outputs.push((file, remarks.into_bytes())),
        None => _ = io::stderr().write_all(remarks.as_bytes()),
    }
    Destination::write_all(outputs)
}

impl TileirasOptions {
    fn refuse_unsupported(&self) -> Result<()> {
        if let Some(feature) = self.preview.first() {
            bail!("--preview={feature} asks for a preview feature of NVIDIA's compiler, and tilec has none of those");
        }
        ensure!(
            self.libraries.is_empty(),
            "-l links SIMT code, a preview feature of NVIDIA's compiler that tilec lacks"
        );
        ensure!(self.sanitize.is_none(), "tilec has no --sanitize; compute-sanitizer checks its cubins without it");
        ensure!(self.apply_controls.is_none(), "tilec has no --apply-controls; such files tune NVIDIA's compiler");
        Ok(())
    }
}

impl Options {
    fn format(&self) -> Option<Format> {
        match self.emit {
            Emit::Object => Some(Format::Object),
            Emit::Shared => Some(Format::Shared),
            Emit::Cubin | Emit::Ptx | Emit::Llvm => None,
        }
    }

    fn device(&self) -> Device {
        let is_for_cpu = self.gpu_name.is_none() && (self.format().is_some() || self.machine.are_given());
        if is_for_cpu { Device::Cpu } else { Device::Cuda }
    }

    fn host(&self) -> Result<Machine> {
        let mut request = self.machine.request();
        request.target = request.target.or(self.tileiras.host_arch.clone());
        if self.device() == Device::Cuda {
            // Launching gains nothing from this machine's CPU, so the library runs on any.
            request.target.get_or_insert(env::consts::ARCH.to_owned());
        }
        Ok(Machine::new(&request)?)
    }

    /// Refuses options that contradict each other.
    fn check(&self, input: &Path) -> Result<()> {
        match self.emit {
            _ if self.output_file.is_some() => {}
            Emit::Cubin => bail!("name the cubin with -o FILE, or print PTX with --emit=ptx"),
            Emit::Object | Emit::Shared => bail!("name the library with -o FILE"),
            Emit::Ptx | Emit::Llvm => {}
        }
        let output = self.output_file.as_deref().unwrap_or(Path::new("-"));
        ensure!(!is_ptx(output) || self.emit == Emit::Ptx, "add --emit=ptx to write a .ptx file");
        let names_shared = output.extension().is_some_and(|extension| extension == "so");
        ensure!(!names_shared || self.emit == Emit::Shared, "add --emit=shared to write a .so file");
        ensure!(
            !is_ptx(input) || self.emit == Emit::Cubin,
            "{} is PTX, from which only a cubin can be made",
            input.display()
        );
        let has_cpu_code = self.format().is_some() || (self.emit == Emit::Llvm && self.gpu_name.is_none());
        ensure!(
            has_cpu_code || !self.machine.are_given(),
            "--target, --cpu and --features need --emit=object, --emit=shared, or --emit=llvm without --gpu-name"
        );
        ensure!(
            self.signature.is_empty() || self.format().is_some(),
            "--signature needs --emit=object or --emit=shared"
        );
        Ok(())
    }

    /// The header and the stub.
    fn bindings(&self, signatures: &[Signature]) -> Vec<Vec<u8>> {
        let Some((format, library)) = self.format().zip(self.output_file.as_deref().and_then(Path::file_name)) else {
            return Vec::new();
        };
        vec![
            export::c_header(signatures, self.device()).into(),
            export::python_stub(signatures, format, library).into(),
        ]
    }
}

struct Outputs {
    main: Destination,
    /// The header and the stub, if a library goes to a file.
    bindings: Vec<Destination>,
    remarks: Option<Destination>,
}

impl Outputs {
    /// Refuses, before any work, a command line on which one file would take another's place.
    fn plan(options: &Options, input: &Path) -> Result<Self> {
        let output = options.output_file.as_deref().unwrap_or(Path::new("-"));
        let main = Destination::new(output)?;
        ensure!(!main.is_file(input), "the output would overwrite the input, {}", input.display());
        let mut bindings = Vec::new();
        if options.format().is_some() && matches!(main, Destination::File(_)) {
            // Python would take `NAME.so` for an extension module and never look at a `NAME.py`.
            let stub = export::identifier(&output.file_stem().unwrap_or_default().to_string_lossy()) + "_ffi.py";
            for path in [output.with_extension("h"), output.with_file_name(stub)] {
                let (destination, name) = (Destination::new(&path)?, path.display());
                let is_ours = |text: Vec<u8>| {
                    export::may_replace(&String::from_utf8_lossy(&text), output.file_stem().unwrap_or_default())
                };
                let is_free = destination != main && (!path.is_file() || fs::read(&path).is_ok_and(is_ours));
                ensure!(
                    is_free,
                    "the library's header or stub would overwrite {name}; choose another name for the library"
                );
                bindings.push(destination);
            }
        }
        let remarks = options.remarks.file().map(|path| Destination::new(path)).transpose()?;
        let is_taken = |file: &Destination| {
            matches!(file, Destination::File(_)) && (file.is_file(input) || *file == main || bindings.contains(file))
        };
        ensure!(!remarks.as_ref().is_some_and(is_taken), "the remarks need a file of their own");
        Ok(Self { main, bindings, remarks })
    }
}
