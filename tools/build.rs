//! Gives `tilec --version` a digest of the compiler's source. cuTile Python's cache of cubins is keyed by that text,
//! so two compilers must never print the same.

use std::{
    error::Error,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
};

fn main() -> Result<(), Box<dyn Error>> {
    let mut digest = DefaultHasher::new();
    for folder in ["../codegen", "../dialect", "../passes"] {
        println!("cargo::rerun-if-changed={folder}");
        for file in glob::glob(&format!("{folder}/**/*.*"))?.flatten().filter(|path| path.is_file()) {
            fs::read(file)?.hash(&mut digest);
        }
    }
    println!("cargo::rustc-env=SOURCE_DIGEST={:016x}", digest.finish());
    // A start then touches fewer pages: LLVM's tables need no relocating, and its constructors lie together.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    println!("cargo::rustc-link-arg-bins=-Wl,-z,keep-text-section-prefix");
    Ok(())
}
