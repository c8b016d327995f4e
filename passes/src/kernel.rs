//! What every stage works on: one entry, for one GPU.

use crate::{OptLevel, Options, Target};
use melior::ir::attribute::IntegerAttribute;
use tilec_dialect::{
    Error,
    cuda_tile::{self, ops::Entry},
    ir::prelude::*,
    layout::{LANE_BITS, Layout},
    tile_gpu::Shaped,
};

const WARPS: &str = "tile_gpu.warps";

#[derive(Clone, Copy)]
pub struct Kernel<'c> {
    pub context: &'c Context,
    pub entry: Entry<'c>,
    pub target: Target,
    pub level: OptLevel,
}

/// The `cuda_tile` modules at or below `root`.
pub fn modules(root: OpRef) -> Vec<OpRef> {
    match root.full_name() {
        cuda_tile::ops::Module::NAME => vec![root],
        "builtin.module" => root.bodies().into_iter().flat_map(BlockExt::ops).flat_map(modules).collect(),
        _ => Vec::new(),
    }
}

/// The op in which a lowered module takes `module`'s place.
pub fn container(module: cuda_tile::ops::Module) -> Result<OpRef, Error> {
    let missing = || Error::at(module.location(), "put this cuda_tile.module inside a builtin module");
    module.operation().ancestors().next().ok_or_else(missing)
}

pub fn entries(root: OpRef) -> Vec<Entry> {
    modules(root).into_iter().flat_map(|module| module.bodies()).flat_map(BlockExt::ops).filter_map(Entry::of).collect()
}

impl<'c> Kernel<'c> {
    pub fn new(context: &'c Context, entry: Entry<'c>, target: Target) -> Self {
        Self { context, entry, target, level: OptLevel::default() }
    }

    pub fn at_level(context: &'c Context, root: OpRef<'c>, options: &Options) -> Vec<Self> {
        Self::all(context, root, options.target)
            .into_iter()
            .map(|kernel| Self { level: options.level, ..kernel })
            .collect()
    }

    pub fn all(context: &'c Context, root: OpRef<'c>, target: Target) -> Vec<Self> {
        entries(root).into_iter().map(|entry| Self::new(context, entry, target)).collect()
    }

    pub fn body(self) -> BlockRef<'c> {
        self.entry.operation().bodies()[0]
    }

    /// Every op inside, in program order.
    pub fn ops(self) -> Vec<OpRef<'c>> {
        self.entry.operation().descendants()
    }

    pub fn before(self, op: OpRef<'c>) -> Cursor<'c> {
        Cursor::before(self.context, op)
    }

    /// A positive hint for this GPU, or else for every GPU.
    pub fn hint(self, key: &str) -> Option<u32> {
        let hints = self.entry.optimization_hints()?;
        let hint = hints.get(self.target.name, key)?;
        u32::try_from(IntegerAttribute::try_from(hint).ok()?.value()).ok().filter(|&value| value > 0)
    }

    pub fn set_warps(self, warps: u32) {
        self.entry.operation().set(WARPS, cuda_tile::scalar(self.context, cuda_tile::Number::I64, warps.into()));
    }

    pub fn has_layouts(self) -> bool {
        self.entry.operation().has_attribute(WARPS)
    }

    pub fn block(self) -> Result<Block, Error> {
        let warps = self.entry.operation().attribute(WARPS).and_then(IntegerAttribute::try_from);
        match warps.map(|warps| warps.value()) {
            Ok(warps @ (1 | 2 | 4 | 8 | 16 | 32)) => Ok(Block { thread_bits: LANE_BITS + warps.ilog2() as usize }),
            _ => Err(Error::at(self.entry.location(), "this kernel has no layouts yet; run --assign-layouts first")),
        }
    }
}

/// The threads that run one tile block.
#[derive(Clone, Copy)]
pub struct Block {
    pub thread_bits: usize,
}

impl Block {
    pub fn threads(self) -> u32 {
        1 << self.thread_bits
    }

    pub fn layout(self, tile: Value) -> Layout {
        Shaped::of(tile).layout(self.thread_bits)
    }
}
