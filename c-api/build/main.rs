//! Generates the C functions of each type and attribute from TableGen, and links the library with the shared MLIR.

mod functions;
mod parameter;

use functions::Functions;
use std::{env, error::Error, fs, path::Path};
use tblgen::{TableGenParser, record::Record};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=../dialect/tablegen");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = env::var("MLIR_SYS_220_PREFIX")?;
    generate(&prefix)?;

    // rustc names a crate's own libraries before those of its dependencies. So these two define all that they can, and
    // the static archives of mlir-sys supply only MLIR's C API, which has no state. The tools' objects serve unchanged.
    println!("cargo::rustc-link-search={prefix}/lib");
    println!("cargo::rustc-link-lib=dylib=MLIR");
    println!("cargo::rustc-link-lib=dylib=LLVM");
    // MLIR's registry of passes points into the library, so it is never unloaded.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtilec_c.so,-rpath,{prefix}/lib,-z,defs,-z,nodelete");

    // See `src/trait_names.rs`.
    println!("cargo::rustc-check-cfg=cfg(mlir_from_clang)");
    if String::from_utf8_lossy(&fs::read(format!("{prefix}/lib/libMLIRCAPIIR.a"))?).contains("[DesiredTypeName") {
        let function = "_ZN4mlir6detail22FallbackTypeIDResolver22registerImplicitTypeIDEN4llvm9StringRefE";
        println!("cargo::rustc-cfg=mlir_from_clang");
        println!("cargo::rustc-env=REGISTER_TYPE_ID={function}");
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap={function}");
    }
    Ok(())
}

fn generate(prefix: &str) -> Result<()> {
    let records = TableGenParser::new()
        .add_include_directory(&format!("{prefix}/include"))
        .add_include_directory("../dialect/tablegen")
        .add_source("include \"CudaTile.td\"")?
        .parse()?;
    let all = |class| records.all_derived_definitions_if_defined(class);
    let is_ours = |record: &Record| record.name().is_ok_and(|name| name.starts_with("CudaTile_"));

    let mut functions = Functions::default();
    for record in all("IntegerEnum") {
        let is_held = all("TileEnumAttr").any(|holder| holder.def_value("enum").is_ok_and(|held| held == record));
        functions.add_enum(record, is_held || !record.subclass_of("TileEnum"))?;
    }
    all("TypeDef").filter(is_ours).try_for_each(|record| functions.add_definition(record, "Type"))?;
    all("AttrDef").filter(is_ours).try_for_each(|record| functions.add_definition(record, "Attribute"))?;

    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("cuda_tile.rs"), functions.rust)?;
    // Beside the library, which is three folders up.
    let include = Path::new(&out).join("../../../include/tilec-c");
    fs::create_dir_all(&include)?;
    Ok(fs::write(include.join("CudaTile.h"), include_str!("CudaTile.h.in").replace("@DECLARATIONS@\n", &functions.c))?)
}
