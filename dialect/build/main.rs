//! Builds the C++ glue, and generates the Rust side of both dialects from their TableGen records.

mod definitions;
mod enums;
mod fields;
mod ops;

use proc_macro2::{Ident, Span};
use quote::quote;
use std::{env, error::Error, fs, path::Path};
use tblgen::{TableGenParser, record::Record};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for input in ["CMakeLists.txt", "glue", "tablegen"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = env::var("MLIR_SYS_220_PREFIX").map_err(|_| "set MLIR_SYS_220_PREFIX to the folder of LLVM 22")?;

    generate("CudaTile", "cuda_tile", &prefix)?;
    generate("TileGpu", "tile_gpu", &prefix)?;

    let mut glue = cmake::Config::new(".");
    glue.generator("Ninja").profile("None").no_default_flags(true).define("CMAKE_INSTALL_LIBDIR", "lib");
    println!("cargo::rustc-link-search={}/lib", glue.define("MLIR_PREFIX", &prefix).build().display());
    println!("cargo::rustc-link-lib=static=tilec-glue");
    Ok(())
}

fn generate(file: &str, dialect: &str, prefix: &str) -> Result<()> {
    let records = TableGenParser::new()
        .add_include_directory(&format!("{prefix}/include"))
        .add_include_directory("tablegen")
        .add_source(&format!("include \"{file}.td\""))?
        .parse()?;
    let ours = |class| -> Vec<Record> {
        let is_ours = |record: &Record| record.name().is_ok_and(|name| name.starts_with(&format!("{file}_")));
        records.all_derived_definitions_if_defined(class).filter(is_ours).collect()
    };
    let enums = enums::generate(&records, dialect)?;
    let types = definitions::generate(&ours("TypeDef"), dialect, "Type")?;
    let attributes = definitions::generate(&ours("AttrDef"), dialect, "Attribute")?;
    let ops = ops::generate(&ours("Op"), dialect)?;
    let code = quote! {
        #enums
        pub mod types { use super::*; #types }
        pub mod attributes { use super::*; #attributes }
        #ops
    };
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(format!("{dialect}.rs")), code.to_string())?)
}

fn identifier(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// `X` for the record `Dialect_XSuffix`.
fn short_name(record: Record, suffix: &str) -> Result<Ident> {
    let name = record.name()?.split_once('_').map_or("", |(_, name)| name);
    Ok(identifier(name.strip_suffix(suffix).unwrap_or(name)))
}

/// The minor version of Tile IR 13 that brought what the record defines.
fn since(record: Record) -> u8 {
    record.int_value("since").map_or(1, |minor| minor as u8)
}
