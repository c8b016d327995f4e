//! Kernels as a library that takes DLPack tensors, from C and in TVM FFI's calling convention.

mod bindings;
mod checks;
mod dtype;
mod launch;
mod layout;
mod link;
mod mangled;
mod names;
mod signature;
mod source;
mod wrapper;

pub use bindings::{c_header, may_replace, python_stub};
pub use link::link_shared;
pub use names::identifier;
pub use signature::{Declaration, Signature};

use crate::{Error, Options, cpu, entry, ffi, host::Machine};
use inkwell::{
    context::Context as LlvmContext,
    memory_buffer::MemoryBuffer,
    module::{Linkage, Module as LlvmModule},
};
use melior::{Context, ir::Module};
use names::Names;
use source::Source;
use tilec_dialect::cuda_tile::ops;

#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    Cpu,
    Cuda,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Object,
    Shared,
}

/// One for each entry of `module`, which was read from `source` and is not yet lowered.
pub fn signatures(module: &Module, source: &[u8], declarations: &[Declaration]) -> Result<Vec<Signature>, Error> {
    let entries: Vec<_> = entry::members(module).into_iter().filter_map(ops::Entry::of).collect();
    let full_names: Vec<_> = entries.iter().map(|entry| entry.sym_name()).collect();
    if entries.is_empty() {
        return Err(Error::Export("the module has no entry to export".to_owned()));
    }
    if let Some(name) =
        full_names.iter().enumerate().find_map(|(index, name)| full_names[..index].contains(name).then_some(name))
    {
        return Err(Error::Export(format!("two entries are named '{name}'")));
    }
    // A name from cuTile Python loses its signature, unless only that tells it from another.
    let shorten = |name| mangled::split(name).map_or(name, |(function, _)| function);
    let is_unique = |short: &&str| full_names.iter().filter(|&&other| shorten(other) == *short).count() == 1;
    let short_names: Vec<_> =
        full_names.iter().map(|&name| Some(shorten(name)).filter(is_unique).unwrap_or(name)).collect();
    if let Some(unknown) =
        declarations.iter().find(|one| ![&full_names, &short_names].iter().any(|names| names.contains(&&*one.entry)))
    {
        let (name, known) = (&unknown.entry, short_names.join(", "));
        return Err(Error::Export(format!("--signature names '{name}', but the module's entries are {known}")));
    }
    let mut taken = Names(full_names.iter().chain(&short_names).map(|&name| name.to_owned()).collect());
    let text = tilec_dialect::as_module_text(source).unwrap_or_default();
    let signature = |((entry, full), short): ((ops::Entry, &str), &str)| {
        let name = if names::is_usable(short) { short.to_owned() } else { taken.claim(short) };
        if is_ffis_own(&name) {
            return Err(Error::Export(format!("cannot export '{full}': TVM FFI keeps that name for itself")));
        }
        let declared = declarations.iter().rfind(|declared| declared.entry == full || declared.entry == short);
        Signature::of(entry, name, declared, &text)
    };
    entries.into_iter().zip(full_names.clone()).zip(short_names).map(signature).collect()
}

/// The object that embeds the cubin of `module`, which is lowered for `options.target`.
pub fn gpu_object<'c>(
    context: &'c Context,
    module: &Module<'c>,
    signatures: &[Signature],
    options: &Options,
    host: &Machine,
) -> Result<Vec<u8>, Error> {
    let cubin = crate::assemble(&crate::emit_ptx(context, module, options)?, options)?;
    tilec_dialect::stage::enter("export");
    let (mut source, gpu) = (Source::default(), options.target.name);
    source.define_gpu_loader(&cubin, gpu, signatures);
    for signature in signatures {
        let block = entry::required_block(module, &signature.entry).expect("a lowered entry states its block size");
        define(&mut source, signature, Device::Cuda, |source| source.launch_on_gpu(signature, block, gpu));
    }
    let llvm_context = ffi::llvm_context();
    host.emit_object(&parse(source, include_str!("cuda.ll"), host, &llvm_context)?)
}

/// The object that holds the code of `module`, which is not yet lowered, for `host`.
pub fn cpu_object<'c>(
    context: &'c Context,
    module: &Module<'c>,
    signatures: &[Signature],
    line_info: bool,
    host: &Machine,
) -> Result<Vec<u8>, Error> {
    let llvm_context = ffi::llvm_context();
    let (code, kernels) = cpu::to_llvm(context, module, host, line_info, &llvm_context)?;
    tilec_dialect::stage::enter("export");
    // Only the wrappers' names are seen outside, so that any two libraries can be linked into one program.
    code.get_globals()
        .filter(|global| !global.is_declaration())
        .for_each(|global| global.set_linkage(Linkage::Private));
    let mut source = Source::default();
    for (signature, kernel) in signatures.iter().zip(&kernels) {
        let blocks = format!("tilec.blocks.{}", signature.name);
        let function = code.get_function(&kernel.function).filter(|_| kernel.name == signature.entry);
        function.expect("the kernels are the entries, in order").as_global_value().set_name(&blocks);
        define(&mut source, signature, Device::Cpu, |source| source.launch_on_cpu(&blocks, kernel));
    }
    ffi::link(&code, parse(source, include_str!("cpu.ll"), host, &llvm_context)?).map_err(Error::Llvm)?;
    for function in code.get_functions().filter(|function| !function.as_global_value().is_declaration()) {
        function.set_linkage(Linkage::Internal);
    }
    host.emit_object(&code)
}

fn define(source: &mut Source, signature: &Signature, device: Device, launch: impl FnOnce(&mut Source)) {
    let Signature { entry, name, .. } = signature;
    // Linkers read what follows an `@` as a version.
    let keeps_own_name = entry != name && !entry.contains('@') && !is_ffis_own(entry);
    let symbols: Vec<&str> = [name].into_iter().chain(keeps_own_name.then_some(entry)).map(String::as_str).collect();
    source.define_call(signature, device, launch);
    source.define_packed_call(signature, device, &symbols);
}

/// TVM FFI reads the symbols for these names as data about the library.
fn is_ffis_own(name: &str) -> bool {
    ["_library_", "_metadata_", "_doc_"].iter().any(|prefix| name.starts_with(prefix))
}

fn parse<'l>(
    mut source: Source,
    launcher: &str,
    host: &Machine,
    context: &'l LlvmContext,
) -> Result<LlvmModule<'l>, Error> {
    source.define_dtype_names();
    let layout = host.target_machine().get_target_data().get_data_layout();
    let layout = format!("target datalayout = \"{}\"\n", layout.as_str().to_string_lossy());
    let text = [&layout, include_str!("common.ll"), launcher, &source.finish()].concat();
    let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "exports");
    let module = context.create_module_from_ir(buffer).map_err(Error::llvm)?;
    module.verify().map_err(Error::llvm)?;
    host.adopt(&module);
    host.run_passes(&module, "globaldce,constmerge")?;
    Ok(module)
}
