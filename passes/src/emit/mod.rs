//! Writes the program of one thread in `llvm` and `nvvm` ops, in one walk that maps each tile to the
//! scalars in that thread's registers.

mod code;
mod collective;
mod control;
mod debug;
mod global;
mod mma;
mod multimem;
mod pool;
mod scalar;
mod shared;
mod symbols;
mod thread;
mod tma;
mod warp;
mod wgmma;

use crate::{Options, kernel};
use code::parse_attributes;
use itertools::Itertools;
use melior::ir::{Block, Region, operation::OperationBuilder};
use symbols::{Contents, Symbols, quoted};
use tilec_dialect::{
    Error, Position,
    cuda_tile::{Number, SymbolVisibility, ops},
    ir::prelude::*,
    tile_gpu::Shaped,
};

pub fn to_nvvm<'c>(context: &'c Context, root: OpRef<'c>, options: &Options) -> Result<(), Error> {
    for module in kernel::modules(root).into_iter().filter_map(ops::Module::of) {
        let Some(container) = module.operation().ancestors().next() else {
            return Err(Error::at(module.location(), "put this cuda_tile.module inside a builtin module"));
        };
        let region = Region::new();
        let symbols = Symbols::new(context, region.append_block(Block::new(&[])));
        let attributes =
            format!("sym_name = {}, targets = [{}]", quoted(module.sym_name().as_bytes()), target(options));
        let lowered = OperationBuilder::new("gpu.module", plain_location(context, module.location()))
            .add_attributes(&parse_attributes(context, &attributes))
            .add_regions([region]);
        let lowered = lowered.build().expect("a module has no results");

        let members = module.operation().bodies()[0].ops();
        symbols::check_names(&members)?;
        members.into_iter().filter_map(ops::Global::of).for_each(|global| define(&symbols, global));
        for kernel in kernel::Kernel::all(context, module.operation(), options.target) {
            thread::emit(kernel, &symbols)?;
        }
        Cursor::before(context, module.operation()).insert(lowered);
        container.set("gpu.container_module", Attribute::unit(context));
        module.operation().erase();
    }
    Ok(())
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

/// Upstream tools do not know Tile IR's locations.
fn plain_location<'c>(context: &'c Context, location: Location<'c>) -> Location<'c> {
    Position::of(location).map_or(Location::unknown(context), |position| position.to_location(context))
}

fn little_endian(elements: impl Iterator<Item = u64>, element_bytes: u32) -> Vec<u8> {
    elements.flat_map(|bits| bits.to_le_bytes().into_iter().take(element_bytes as usize)).collect()
}

fn define(symbols: &Symbols, global: ops::Global) {
    let bytes = Shaped::of_type(global.value().tile().into()).map_or(1, |tile| tile.element().bytes());
    let alignment = (global.alignment() as u64).max(bytes.into());
    let is_public = global.symbol_visibility() == SymbolVisibility::Public;
    if global.value().splat() == Some(0) {
        let count = global.value().tile().shape().iter().product::<i64>() as usize;
        return symbols.global(global.sym_name(), Contents::Zeros(count * bytes as usize), alignment, is_public);
    }
    let elements = global.value().elements();
    let contents = match Number::of(global.value().tile().element()).map(Number::bits) {
        Some(4) => {
            elements.chunks(2).map(|pair| pair.iter().rev().fold(0, |byte, &half| byte << 4 | half as u8)).collect()
        }
        _ => little_endian(elements.into_iter(), bytes),
    };
    symbols.global(global.sym_name(), Contents::Bytes(&contents), alignment, is_public);
}
