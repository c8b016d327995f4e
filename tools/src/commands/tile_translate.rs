use crate::{Destination, read_input, run_main};
use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Parser};
use std::{
    env,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
    process::ExitCode,
};
use tilec_dialect::{
    Printing,
    bytecode::{self, Version},
    cuda_tile::ops,
    ir::prelude::*,
};

/// Translates between Tile IR's text and its bytecode.
#[derive(Parser)]
#[command(name = "tile-translate", version, args_override_self = true, group(ArgGroup::new("job").required(!is_disassembler())))]
struct Options {
    /// Tile IR, as text or bytecode; `-` is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output_file: PathBuf,
    /// Write bytecode
    #[arg(long, group = "job")]
    mlir_to_cudatilebc: bool,
    /// Write text
    #[arg(long, group = "job")]
    cudatilebc_to_mlir: bool,
    /// Print the versions of bytecode that can be read and written
    #[arg(long, group = "job")]
    list_versions: bool,
    /// The version of the bytecode that is written
    #[arg(long, value_name = "13.x", default_value_t = Version::NEWEST)]
    bytecode_version: Version,
    /// Changes nothing: a cuda_tile.module is read with or without a module around it
    #[arg(long)]
    no_implicit_module: bool,
    /// Keep source locations in the text
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Write the text in MLIR's generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
}

/// cuTile Python's IR dump runs a `tileirdisasm FILE` that it expects beside the compiler.
fn is_disassembler() -> bool {
    env::args_os().next().is_some_and(|program| Path::new(&program).ends_with("tileirdisasm"))
}

pub fn main() -> ExitCode {
    run_main(translate)
}

fn translate(options: Options) -> Result<()> {
    let destination = Destination::new(&options.output_file)?;
    if options.list_versions {
        let lines = Version::all().flat_map(|version| format!("{version}\n").into_bytes());
        return Destination::write_all([(destination, lines.collect::<Vec<_>>())]);
    }
    let (source, name) = (read_input(&options.file)?, options.file.to_string_lossy());
    ensure!(!destination.is_file(&options.file), "the output would overwrite the input, {name}");

    // Freeing the IR would only delay the exit.
    let context = ManuallyDrop::new(tilec_dialect::tile_context());
    let input = ManuallyDrop::new(tilec_dialect::read(&context, &source, &name)?);
    let module = only_module(tilec_dialect::root(&input), &name)?;
    let bytes = if options.mlir_to_cudatilebc {
        bytecode::write(module, options.bytecode_version)?
    } else {
        let printing = Printing { locations: options.mlir_print_debuginfo, generic: options.mlir_print_op_generic };
        tilec_dialect::print(module.operation(), printing)?.into_bytes()
    };
    Destination::write_all([(destination, bytes)])
}

fn only_module<'c>(root: OpRef<'c>, name: &str) -> Result<ops::Module<'c>> {
    match root.bodies()[0].ops()[..] {
        [only] if let Some(module) = ops::Module::of(only) => Ok(module),
        _ => bail!("{name} must hold one cuda_tile.module and nothing else"),
    }
}
