//! Safe forms of the functions in `glue/Upstream.cpp`, `glue/RustPass.cpp` and `glue/Opt.cpp`.

use super::attributes::bytes;
use crate::{
    ir::prelude::*,
    opt::WriteFile,
    pass::{PassDefinition, PassOption},
};
use melior::{
    ContextRef,
    ir::{AttributeLike, Module},
};
use mlir_sys::*;
use std::{
    ffi::{CString, OsStr, c_char, c_int},
    os::unix::ffi::OsStrExt,
};

#[repr(C)]
struct OptionInfo([MlirStringRef; 3]);

unsafe extern "C" {
    fn tilec_load_dialects(context: MlirContext);
    fn tilec_load_tile_dialect(context: MlirContext);
    fn tilec_keep_ops_out_of_errors(context: MlirContext);
    fn tilec_find_symbol(from: MlirOperation, name: MlirAttribute) -> MlirOperation;
    fn tilec_parse(context: MlirContext, text: MlirStringRef, name: MlirStringRef) -> MlirModule;
    fn tilec_canonicalize(op: MlirOperation) -> bool;
    fn tilec_convert_nvvm_to_llvm(op: MlirOperation) -> bool;
    fn tilec_cse(op: MlirOperation);
    fn tilec_hoist_loop_invariants(op: MlirOperation);
    fn tilec_is_memory_effect_free(op: MlirOperation) -> bool;
    fn tilec_is_trivially_dead(op: MlirOperation) -> bool;
    fn tilec_register_pass(
        definition: *const (),
        name: MlirStringRef,
        description: MlirStringRef,
        options: *const OptionInfo,
        count: usize,
    );
    fn tilec_opt_main(
        count: c_int,
        arguments: *const *const c_char,
        write_file: extern "C" fn(MlirStringRef, MlirStringRef) -> bool,
    ) -> bool;
}

pub(super) fn raw(text: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    MlirStringRef { data: text.as_ref().as_ptr().cast(), length: text.as_ref().len() }
}

/// A single-threaded context with every dialect that the compiler reads or makes.
pub fn context() -> Context {
    let context = empty_context();
    load_dialects(&context);
    context
}

/// Gives a context every dialect that the compiler reads or makes.
pub fn load_dialects(context: &Context) {
    unsafe { tilec_load_dialects(context.to_raw()) }
}

fn empty_context() -> Context {
    let context = Context::new_with_threading(false);
    unsafe { tilec_keep_ops_out_of_errors(context.to_raw()) };
    context
}

/// A single-threaded context with `cuda_tile` alone, which is quicker to make.
pub fn tile_context() -> Context {
    let context = empty_context();
    unsafe { tilec_load_tile_dialect(context.to_raw()) };
    context
}

/// The module's own op. Like every handle, it must not be used after the module is dropped.
pub fn root<'c>(module: &Module<'c>) -> OpRef<'c> {
    unsafe { OpRef::from_raw(mlirModuleGetOperation(module.to_raw())) }
}

/// Lends a handle's context. `work` may keep what it makes with it, but not the reference itself.
pub fn with_context<'c, T>(context: ContextRef<'c>, work: impl FnOnce(&'c Context) -> T) -> T {
    work(unsafe { context.to_ref() })
}

/// Parses and verifies text or MLIR's own bytecode.
pub fn parse<'c>(context: &'c Context, text: &[u8], name: &str) -> Option<Module<'c>> {
    unsafe { Module::from_option_raw(tilec_parse(context.to_raw(), raw(text), raw(name))) }
}

/// The op that a symbol reference names, seen from `from`.
pub fn find_symbol<'c>(from: OpRef<'c>, name: Attribute<'c>) -> Option<OpRef<'c>> {
    unsafe { OpRef::from_option_raw(tilec_find_symbol(from.to_raw(), name.to_raw())) }
}

macro_rules! on_ops {
    ($($name:ident = $function:ident $(-> $result:ty)?;)*) => {$(
        pub fn $name(op: OpRef) $(-> $result)? {
            unsafe { $function(op.to_raw()) }
        }
    )*};
}

on_ops! {
    canonicalize = tilec_canonicalize -> bool;
    convert_nvvm_to_llvm = tilec_convert_nvvm_to_llvm -> bool;
    cse = tilec_cse;
    hoist_loop_invariants = tilec_hoist_loop_invariants;
    is_memory_effect_free = tilec_is_memory_effect_free -> bool;
    is_trivially_dead = tilec_is_trivially_dead -> bool;
}

/// `default_of` gives an option's default by its name and declared default.
pub fn register_pass(pass: &'static PassDefinition, default_of: impl Fn(&str, &'static str) -> &'static str) {
    let describe = |option: &PassOption| {
        OptionInfo([option.name, option.description, default_of(option.name, option.default)].map(raw))
    };
    let options: Vec<OptionInfo> = pass.options.iter().map(describe).collect();
    let definition = std::ptr::from_ref(pass).cast();
    unsafe { tilec_register_pass(definition, raw(pass.name), raw(pass.description), options.as_ptr(), options.len()) };
}

/// Runs `mlir-opt`'s main.
pub fn opt_main<W: WriteFile>(arguments: &[CString]) -> bool {
    extern "C" fn write_file<W: WriteFile>(path: MlirStringRef, contents: MlirStringRef) -> bool {
        unsafe { W::write(OsStr::from_bytes(bytes(path)).as_ref(), bytes(contents)) }
    }
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).chain([std::ptr::null()]).collect();
    unsafe { tilec_opt_main(arguments.len() as c_int, pointers.as_ptr(), write_file::<W>) }
}

pub fn emit_error(location: Location, message: &str) {
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    unsafe { mlirEmitError(location.to_raw(), message.as_ptr()) }
}
