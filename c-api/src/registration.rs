//! Registers the dialects and passes, for a program or for `mlir-opt`.

use mlir_sys::{MlirDialectHandle, MlirDialectRegistry, mlirDialectHandleInsertDialect};
use std::ffi::c_char;

// See `dialect/glue/Handles.cpp`.
unsafe extern "C" {
    safe fn mlirGetDialectHandle__tilec_cuda_tile__() -> MlirDialectHandle;
    safe fn mlirGetDialectHandle__tilec_tile_gpu__() -> MlirDialectHandle;
}

#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectHandle__cuda_tile__() -> MlirDialectHandle {
    mlirGetDialectHandle__tilec_cuda_tile__()
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetDialectHandle__tile_gpu__() -> MlirDialectHandle {
    mlirGetDialectHandle__tilec_tile_gpu__()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tilecRegisterDialects(registry: MlirDialectRegistry) {
    mlirDialectHandleInsertDialect(mlirGetDialectHandle__cuda_tile__(), registry);
    mlirDialectHandleInsertDialect(mlirGetDialectHandle__tile_gpu__(), registry);
}

#[unsafe(no_mangle)]
extern "C" fn tilecRegisterPasses() {
    tilec_api::register_passes();
}

/// MLIR's `DialectPluginLibraryInfo` and `PassPluginLibraryInfo`.
#[repr(C)]
struct Plugin<Callback> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Callback,
}

fn plugin<Callback>(register: Callback) -> Plugin<Callback> {
    let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
    Plugin { api_version: 1, name: c"tilec".as_ptr(), version, register }
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetDialectPluginInfo() -> Plugin<unsafe extern "C" fn(MlirDialectRegistry)> {
    unsafe extern "C" fn register(registry: MlirDialectRegistry) {
        tilecRegisterDialects(registry);
        tilecRegisterPasses();
    }
    plugin(register)
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetPassPluginInfo() -> Plugin<extern "C" fn()> {
    plugin(tilecRegisterPasses)
}
