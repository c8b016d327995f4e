//! Links NVIDIA's math library into kernels that call it.

use crate::{Error, ffi, nvptx::Machine, toolkit};
use inkwell::{
    attributes::{Attribute, AttributeLoc},
    context::Context,
    memory_buffer::MemoryBuffer,
    module::{Linkage, Module},
    values::{AnyValueEnum, BasicValue, BasicValueEnum, FunctionValue},
};
use std::{collections::HashMap, fs, iter};

/// For all copies of one function in a kernel. Past this, inlining would cost ptxas far more than the calls cost the GPU.
const MAX_INLINED_INSTRUCTIONS: usize = 1 << 15;
/// A call to a function of this length would be about as long.
const SHORT_FUNCTION: usize = 48;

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
    module.get_functions().filter(is_libdevice).for_each(|function| keep_calls_if_many(function, context));
    match first_undefined(module) {
        Some(function) => Err(unusable(format!("it lacks {}", function.get_name().to_string_lossy()))),
        None => Ok(()),
    }
}

fn keep_calls_if_many(function: FunctionValue, context: &Context) {
    let first_call = function.as_global_value().as_pointer_value().get_first_use();
    let calls = iter::successors(first_call, |call| call.get_next_use());
    let length: usize = function.get_basic_block_iter().map(|block| block.get_instructions().count()).sum();
    let mut counts = HashMap::new();
    calls.filter_map(|call| caller(call.get_user())).for_each(|kernel| *counts.entry(kernel).or_insert(0) += length);
    if length > SHORT_FUNCTION && counts.into_values().any(|total| total > MAX_INLINED_INSTRUCTIONS) {
        let kind = Attribute::get_named_enum_kind_id;
        function.remove_enum_attribute(AttributeLoc::Function, kind("alwaysinline"));
        function.add_attribute(AttributeLoc::Function, context.create_enum_attribute(kind("noinline"), 0));
        function.set_linkage(Linkage::Internal);
    }
}

fn caller(call: AnyValueEnum) -> Option<FunctionValue> {
    BasicValueEnum::try_from(call).ok()?.as_instruction_value()?.get_parent()?.get_parent()
}

fn first_undefined<'l>(module: &Module<'l>) -> Option<FunctionValue<'l>> {
    module.get_functions().filter(is_libdevice).find(|function| function.as_global_value().is_declaration())
}

fn is_libdevice(function: &FunctionValue) -> bool {
    function.get_name().to_bytes().starts_with(b"__nv_")
}
