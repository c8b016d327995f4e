//! The mains that `launcher.c` calls.

use std::{
    ffi::c_int,
    io::{self, Write},
    process::ExitCode,
};
use tilec_tools::commands;

macro_rules! export {
    ($($symbol:ident => $command:ident),*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol() -> c_int {
            let status = commands::$command::main();
            (io::stdout().flush().is_err() || status != ExitCode::SUCCESS).into()
        }
    )*};
}

export!(tilec_main => tilec, tile_opt_main => tile_opt, tile_run_main => tile_run, tile_translate_main => tile_translate);
