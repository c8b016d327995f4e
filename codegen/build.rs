//! Builds the C++ glue.

use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=glue");
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = env::var("MLIR_SYS_220_PREFIX").map_err(|_| "set MLIR_SYS_220_PREFIX to the folder of LLVM 22")?;
    let mut glue = cc::Build::new();
    glue.cpp(true)
        .std("c++17")
        .define("NDEBUG", None)
        .flag("-fno-exceptions")
        .flag(format!("-isystem{prefix}/include"));
    Ok(glue
        .files(["glue/Convergence.cpp", "glue/Processors.cpp", "glue/Settings.cpp"])
        .try_compile("tilec-codegen-glue")?)
}
