//! Writes the program of one thread in `llvm` and `nvvm` ops, in one walk that maps each tile to the
//! scalars in that thread's registers.

mod collective;
mod debug;
mod global;
mod mma;
mod multimem;
mod pool;
mod shared;
mod thread;
mod tma;
mod warp;
mod wgmma;

use super::{
    code::parse_attributes,
    plain_location,
    symbols::{Symbols, quoted},
};
use crate::{Options, hardware::cpu::Processor, kernel};
use itertools::Itertools;
use melior::ir::{Block, Region, attribute::StringAttribute, operation::OperationBuilder};
use tilec_dialect::{
    Error,
    cuda_tile::{SymbolVisibility, ops},
    ir::prelude::*,
    tile_gpu::Shaped,
};

pub fn to_nvvm<'c>(context: &'c Context, root: OpRef<'c>, options: &Options) -> Result<(), Error> {
    for module in kernel::modules(root).into_iter().filter_map(ops::Module::of) {
        let container = kernel::container(module)?;
        let region = Region::new();
        let symbols = Symbols::new(context, Processor::Gpu(options.target), region.append_block(Block::new(&[])));
        let attributes =
            format!("sym_name = {}, targets = [{}]", quoted(module.sym_name().as_bytes()), target(options));
        let lowered = OperationBuilder::new("gpu.module", plain_location(context, module.location()))
            .add_attributes(&parse_attributes(context, &attributes))
            .add_regions([region]);
        let lowered = lowered.build().expect("a module has no results");

        let members = module.operation().bodies()[0].ops();
        check_names(&members)?;
        for global in members.into_iter().filter_map(ops::Global::of) {
            check_size(global)?;
            symbols.define(global.sym_name(), global, global.symbol_visibility() == SymbolVisibility::Public);
        }
        for kernel in kernel::Kernel::all(context, module.operation(), options.target) {
            thread::emit(kernel, &symbols)?;
        }
        Cursor::before(context, module.operation()).insert(lowered);
        container.set("gpu.container_module", Attribute::unit(context));
        module.operation().erase();
    }
    Ok(())
}

/// PTX spells out each byte, unless all are zero.
fn check_size(global: ops::Global) -> Result<(), Error> {
    const MAX_BYTES: u64 = 16 << 20;
    let tile = Shaped::of_type(global.value().tile().into());
    let bytes = tile.map_or(0, |tile| tile.shape.iter().product::<i64>() as u64 * u64::from(tile.element().bytes()));
    match global.value().splat() == Some(0) || bytes <= MAX_BYTES {
        true => Ok(()),
        false => {
            Err(Error::at(global.location(), format!("a global of over {} MiB must start as zeros", MAX_BYTES >> 20)))
        }
    }
}

fn target(Options { target, libdevice, .. }: &Options) -> String {
    let mut fields = format!("O = 3, chip = \"{}\", features = \"+ptx{}\"", target.chip, target.ptx_version);
    if !target.ptxas_flags().is_empty() {
        let flags = target.ptxas_flags().iter().map(|flag| quoted(flag.as_bytes())).join(", ");
        fields += &format!(", flags = {{\"ptxas-cmd-options\" = [{flags}]}}");
    }
    if let Some(path) = libdevice {
        fields += &format!(", link = [{}]", quoted(path.as_bytes()));
    }
    format!("#nvvm.target<{fields}>")
}

/// A kernel or a global keeps its name in PTX, so it cannot have one that the compiler needs.
fn check_names(members: &[OpRef]) -> Result<(), Error> {
    let name = |member: &OpRef| Some(StringAttribute::try_from(member.attribute("sym_name").ok()?).ok()?.to_string());
    for (member, quoted) in members.iter().filter_map(|member| Some((member, name(member)?))) {
        let name = quoted.trim_matches('"');
        let is_parameter = name.rsplit_once("_param_").is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        if is_parameter
            || name.starts_with("__tilec_")
            || name.starts_with("__nv_")
            || matches!(name, "vprintf" | "__assertfail")
        {
            return Err(Error::at(member.location(), format!("the name {quoted} is taken in PTX; choose another")));
        }
    }
    Ok(())
}
