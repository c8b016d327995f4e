use crate::{Destination, RemarkOptions, is_ptx, ptx_text, read_input, run_main};
use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use std::{mem::ManuallyDrop, path::PathBuf, process::ExitCode};
use tilec_codegen::{assemble, emit_llvm, emit_ptx, lower};
use tilec_passes::Target;

/// Compiles CUDA Tile IR for an NVIDIA GPU.
#[derive(Parser)]
#[command(name = "tilec", version, args_override_self = true)]
struct Options {
    /// Tile IR, as bytecode or text, or a .ptx file to assemble; `-` is standard input
    file: PathBuf,
    /// Where to write; PTX and LLVM IR go to standard output without it
    #[arg(short, long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// The GPU to compile for
    #[arg(long, alias = "arch", value_name = "GPU", default_value_t)]
    gpu_name: Target,
    /// How hard ptxas optimizes
    #[arg(short = 'O', long, value_name = "0-3", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=3))]
    opt_level: u8,
    /// Record the source line of each instruction, for profilers and sanitizers
    #[arg(long)]
    lineinfo: bool,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Cubin)]
    emit: Emit,
    #[command(flatten)]
    remarks: RemarkOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Emit {
    Cubin,
    Ptx,
    Llvm,
}

pub fn main() -> ExitCode {
    run_main(compile)
}

fn compile(options: Options) -> Result<()> {
    let source = read_input(&options.file)?;
    ensure!(
        options.output_file.is_some() || options.emit != Emit::Cubin,
        "name the cubin with -o FILE, or print PTX with --emit=ptx"
    );
    let destination = options.output_file.as_deref().map_or(Ok(Destination::Stdout), Destination::new)?;
    ensure!(!destination.is_file(&options.file), "the output would overwrite the input, {}", options.file.display());

    let names_ptx = options.output_file.as_deref().is_some_and(is_ptx);
    ensure!(!names_ptx || options.emit == Emit::Ptx, "add --emit=ptx to write a .ptx file");

    let codegen =
        tilec_codegen::Options { target: options.gpu_name, line_info: options.lineinfo, opt_level: options.opt_level };
    if is_ptx(&options.file) {
        ensure!(options.emit == Emit::Cubin, "{} is PTX, from which only a cubin can be made", options.file.display());
        return Destination::write_all([(destination, assemble(&ptx_text(&source), &codegen)?)]);
    }
    // Freeing the IR would only delay the exit.
    let context = ManuallyDrop::new(tilec_dialect::context());
    let module = ManuallyDrop::new(tilec_dialect::read(&context, &source, &options.file.to_string_lossy())?);
    let remarks_file = options.remarks.file().map(|path| Destination::new(path)).transpose()?;
    let is_taken = |file: &Destination| {
        file.is_file(&options.file) || options.output_file.as_deref().is_some_and(|output| file.is_file(output))
    };
    ensure!(!remarks_file.as_ref().is_some_and(is_taken), "the remarks need a file of their own");
    let remarks = options.remarks.render(&lower(&context, &module, options.gpu_name, options.remarks.are_wanted())?);
    let bytes = match options.emit {
        Emit::Llvm => emit_llvm(&context, &module, &codegen)?.into_bytes(),
        Emit::Ptx => emit_ptx(&context, &module, &codegen)?.into_bytes(),
        Emit::Cubin => assemble(&emit_ptx(&context, &module, &codegen)?, &codegen)?,
    };
    match remarks_file {
        Some(file) => Destination::write_all([(destination, bytes), (file, remarks.into_bytes())]),
        None => {
            eprint!("{remarks}");
            Destination::write_all([(destination, bytes)])
        }
    }
}
