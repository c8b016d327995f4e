//! Any text is either refused, or decoded for the simulator.

#![no_main]

use tilec_simulator::Module;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Module::parse(&String::from_utf8_lossy(bytes)).and_then(|module| module.check());
});
