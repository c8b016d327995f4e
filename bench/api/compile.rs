//! `time-compile FILE GPU COUNT` reads and compiles a file that many times, through the Rust API.

use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, gpu, count] = &env::args().collect::<Vec<_>>()[..] else { return Err("give FILE GPU COUNT".into()) };
    let (source, context) = (fs::read(file)?, tilec_api::context());
    let options = tilec_api::Options { target: gpu.parse()?, line_info: true, ..Default::default() };
    for _ in 0..count.parse()? {
        let module = tilec_api::read(&context, &source, file)?;
        tilec_api::compile(&context, tilec_api::root(&module), &options)?;
    }
    Ok(())
}
