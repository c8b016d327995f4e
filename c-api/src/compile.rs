//! Reading, writing and compiling whole modules.

use crate::border::{bytes, nowhere, reported, string_ref, text};
use mlir_sys::*;
use std::{
    ffi::{c_int, c_void},
    mem::ManuallyDrop,
    ptr,
};
use tilec_api::{Compiled, Emit, Error, IrError, Options, bytecode, cuda_tile::ops, ir::prelude::*};

/// In the order of `TilecEmit`.
const EMITS: [Emit; 3] = [Emit::Cubin, Emit::Ptx, Emit::Llvm];

#[repr(C)]
struct TilecCompileOptions {
    gpu_name: MlirStringRef,
    emit: c_int,
    opt_level: u8,
    line_info: bool,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilecModuleRead(context: MlirContext, source: MlirStringRef, name: MlirStringRef) -> MlirModule {
    let read = reported(nowhere(context), |context| {
        tilec_api::load_dialects(context);
        Ok(ManuallyDrop::new(tilec_api::read(context, bytes(source), &text(name))?).to_raw())
    });
    read.unwrap_or(MlirModule { ptr: ptr::null() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilecWriteBytecode(
    module: MlirOperation,
    version: MlirStringRef,
    callback: unsafe extern "C" fn(MlirStringRef, *mut c_void),
    user_data: *mut c_void,
) -> MlirLogicalResult {
    let Some(location) = location(module) else { return MlirLogicalResult { value: 0 } };
    let written = reported(location, |_| {
        let version = if version.length == 0 { bytecode::Version::NEWEST } else { text(version).parse()? };
        let module = only_module(OpRef::from_raw(module))?;
        tilec_api::verify(module.operation())?;
        bytecode::write(module, version)
    });
    MlirLogicalResult { value: written.map(|bytes| callback(string_ref(&bytes), user_data)).is_some().into() }
}

/// A null op has no context to report in.
unsafe fn location(op: MlirOperation) -> Option<MlirLocation> {
    (!op.ptr.is_null()).then(|| mlirOperationGetLocation(op))
}

fn only_module(op: OpRef<'_>) -> Result<ops::Module<'_>, IrError> {
    let members = op.bodies().into_iter().flat_map(BlockExt::ops);
    match members.chain([op]).filter_map(ops::Module::of).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        ref all => Err(IrError::new(format!("bytecode holds one cuda_tile.module, not {}", all.len()))),
    }
}

#[unsafe(no_mangle)]
extern "C" fn tilecCompileOptionsGetDefault() -> TilecCompileOptions {
    let Options { target, emit, opt_level, line_info } = Options::default();
    let emit = EMITS.iter().position(|&known| known == emit).unwrap_or_default() as c_int;
    TilecCompileOptions { gpu_name: string_ref(target.name.as_bytes()), emit, opt_level, line_info }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilecCompile(
    module: MlirOperation,
    options: Option<&TilecCompileOptions>,
) -> Option<Box<Compiled>> {
    reported(location(module)?, |context| {
        let TilecCompileOptions { gpu_name, emit, opt_level, line_info } =
            *options.unwrap_or(&tilecCompileOptionsGetDefault());
        let emit = *EMITS.get(emit as usize).ok_or_else(|| format!("{emit} is not a TilecEmit"))?;
        let options = Options { target: text(gpu_name).parse()?, emit, opt_level, line_info };
        let mut compiled =
            tilec_api::compile(context, OpRef::from_raw(module), &options).map_err(|error| match error {
                Error::Ir(error) => error,
                other => IrError::new(other.to_string()),
            })?;
        // The driver takes PTX as a C string.
        compiled.bytes.push(0);
        Ok(Box::new(compiled))
    })
}

#[unsafe(no_mangle)]
extern "C" fn tilecCompiledGetBytes(compiled: &Compiled) -> MlirStringRef {
    string_ref(&compiled.bytes[..compiled.bytes.len() - 1])
}

#[unsafe(no_mangle)]
extern "C" fn tilecCompiledGetNumKernels(compiled: &Compiled) -> isize {
    compiled.kernels.len() as isize
}

#[unsafe(no_mangle)]
extern "C" fn tilecCompiledGetKernelName(compiled: &Compiled, position: isize) -> MlirStringRef {
    string_ref(compiled.kernels.get(position as usize).map_or("", |kernel| &kernel.name).as_bytes())
}

#[unsafe(no_mangle)]
extern "C" fn tilecCompiledGetBlockSize(compiled: &Compiled, position: isize) -> u32 {
    compiled.kernels.get(position as usize).map_or(0, |kernel| kernel.block_size)
}

#[unsafe(no_mangle)]
extern "C" fn tilecCompiledDestroy(_: Option<Box<Compiled>>) {}
