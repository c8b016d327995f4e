//! The `llvm` and `nvvm` dialects to LLVM IR.

use crate::{Error, ffi, ptx_syntax::check_kernel_names};
use inkwell::{context::Context as LlvmContext, module::Module as LlvmModule};
use melior::{ir::Module, pass::PassManager, utility::parse_pass_pipeline};
use std::collections::HashSet;
use tilec_dialect::{Error as IrError, capture, ir::prelude::*, root, stage, upstream};

/// Joins every `gpu.module` in `module` into one LLVM module.
pub fn to_llvm<'l>(
    context: &Context,
    module: &Module,
    line_info: bool,
    llvm: &'l LlvmContext,
) -> Result<LlvmModule<'l>, Error> {
    // The translation alone would silently drop the predicates of some `nvvm` ops.
    upstream::convert_nvvm_to_llvm(context, root(module)).map_err(Error::llvm)?;
    if line_info {
        // Any richer kind would mark the PTX as `debug`, which ptxas refuses to optimize.
        add_debug_scopes(context, root(module), "DebugDirectivesOnly")?;
    }
    let members = root(module).bodies().into_iter().flat_map(BlockExt::ops);
    let modules: Vec<_> = members.filter(|op| op.full_name() == "gpu.module").collect();
    modules.iter().try_for_each(|&gpu_module| check_kernel_names(gpu_module))?;
    joined(context, modules, llvm)
}

pub fn joined<'l>(context: &Context, modules: Vec<OpRef>, llvm: &'l LlvmContext) -> Result<LlvmModule<'l>, Error> {
    stage::enter("translate-to-llvm");
    let mut names = HashSet::new();
    let members = modules.iter().flat_map(|module| module.bodies()).flat_map(BlockExt::ops);
    for function in members.filter(|member| member.full_name() == "llvm.func" && is_public_definition(*member)) {
        if let Some(name) =
            function.attribute("sym_name").ok().map(|name| name.to_string()).and_then(|name| names.replace(name))
        {
            return Err(IrError::at(
                function.location(),
                format!("another module already defines {name}; rename one entry"),
            )
            .into());
        }
    }
    let mut translated =
        modules.into_iter().map(|module| capture(context, || ffi::translate(module, llvm)).map_err(Error::llvm));
    let joined = translated.next().ok_or(Error::NoModule)??;
    for next in translated {
        ffi::link(&joined, next?).map_err(Error::Llvm)?;
    }
    Ok(joined)
}

fn is_public_definition(function: OpRef) -> bool {
    !function.bodies().is_empty()
        && !function.attribute("linkage").is_ok_and(|linkage| linkage.to_string().contains("internal"))
}

/// LLVM keeps a location only within a scope. `kind` says how much it is to write of them.
pub fn add_debug_scopes(context: &Context, module: OpRef, kind: &str) -> Result<(), Error> {
    let pipeline = format!("builtin.module(ensure-debug-info-scope-on-llvm-func{{emission-kind={kind}}})");
    ffi::register_debug_scope_pass();
    let passes = PassManager::new(context);
    passes.enable_verifier(false);
    parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline)
        .map_err(|error| Error::Llvm(error.to_string()))?;
    Ok(capture(context, || ffi::run_passes(&passes, module).then_some(()))?)
}
