//! Any bytecode is either refused in one line, or gives a module that prints, is written and read again, and lowers
//! to valid IR or to an error.

#![no_main]

use libfuzzer_sys::Corpus;
use std::{
    ffi::{c_char, c_int},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};
use tilec_dialect::{
    Error, Printing,
    bytecode::{self, Version},
    context,
    cuda_tile::ops,
    ir::prelude::*,
    print, read, root, tile_context, verify,
};
use tilec_passes::{Options, TARGETS, lower_to_nvvm};

/// Lowering takes far longer than reading.
const LOWERED_ONE_IN: usize = 8;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> Corpus {
    if !bytecode::is_bytecode(bytes) {
        return Corpus::Reject;
    }
    _ = translate(bytes).and_then(|()| lower_some(bytes)).inspect_err(|error| {
        assert!(!error.message().is_empty() && !error.message().contains('\n'), "{error}");
    });
    Corpus::Keep
});

fn translate(bytes: &[u8]) -> Result<(), Error> {
    let context = tile_context();
    let input = read(&context, bytes, "input")?;
    let module = ops::Module::of(root(&input).bodies()[0].ops()[0]).expect("bytecode holds one module");
    print(module.operation(), Printing { locations: true, generic: false })?;
    read(&context, &bytecode::write(module, Version::NEWEST)?, "output").expect("what is written can be read");
    Ok(())
}

/// The bytes make each choice, so that a finding repeats.
fn lower_some(bytes: &[u8]) -> Result<(), Error> {
    let choice = BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes) as usize;
    if choice.is_multiple_of(LOWERED_ONE_IN) {
        let (context, target) = (context(), TARGETS[choice / LOWERED_ONE_IN % TARGETS.len()]);
        let module = read(&context, bytes, "input")?;
        lower_to_nvvm(&context, &module, &Options { target, remarks: true, ..Options::default() })?;
        verify(root(&module)).expect("lowering leaves valid IR");
    }
    Ok(())
}

/// Otherwise the linker would take the `main` of `mlir-opt`, which is in one of MLIR's libraries.
#[unsafe(no_mangle)]
extern "C" fn main(mut count: c_int, mut arguments: *mut *mut c_char) -> c_int {
    type Test = unsafe extern "C" fn(*const u8, usize) -> c_int;
    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(count: &mut c_int, arguments: &mut *mut *mut c_char, test: Test) -> c_int;
        fn LLVMFuzzerTestOneInput(bytes: *const u8, length: usize) -> c_int;
    }
    // SAFETY: libFuzzer's own `main` makes this call.
    unsafe { LLVMFuzzerRunDriver(&mut count, &mut arguments, LLVMFuzzerTestOneInput) }
}
