//! Links NVIDIA's math library into kernels that call it.

use crate::{Error, ffi, nvptx::Machine, toolkit};
use inkwell::{
    context::Context,
    memory_buffer::MemoryBuffer,
    module::{Linkage, Module},
    values::FunctionValue,
};
use std::fs;

pub fn link_used_functions<'l>(module: &Module<'l>, context: &'l Context, machine: &Machine) -> Result<(), Error> {
    if first_undefined(module).is_none() {
        return Ok(());
    }
    let path = toolkit::find_libdevice()?;
    let unusable = |reason| Error::BadLibdevice { path: path.clone(), reason };
    let bitcode = fs::read(&path).map_err(|error| unusable(error.to_string()))?;
    let bitcode = MemoryBuffer::create_from_memory_range_copy(&bitcode, "libdevice");
    let library = ffi::load_lazily(bitcode, context).map_err(unusable)?;
    machine.adopt(&library);
    // The linker reads such a function only if it is called, and it is dropped once it has been inlined.
    for function in library.get_functions().filter(is_libdevice) {
        function.set_linkage(Linkage::LinkOnceODR);
    }
    ffi::link(module, library).map_err(unusable)?;
    // Unless told, libdevice takes approximate square roots. It keeps subnormals by default.
    ffi::affirm_reflection(module, c"__CUDA_PREC_SQRT");
    match first_undefined(module) {
        Some(function) => Err(unusable(format!("it lacks {}", function.get_name().to_string_lossy()))),
        None => Ok(()),
    }
}

fn first_undefined<'l>(module: &Module<'l>) -> Option<FunctionValue<'l>> {
    module.get_functions().filter(is_libdevice).find(|function| function.as_global_value().is_declaration())
}

fn is_libdevice(function: &FunctionValue) -> bool {
    function.get_name().to_bytes().starts_with(b"__nv_")
}
