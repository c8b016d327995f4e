//! Says, for each access and product, what was chosen, and why a faster way was missed.

use crate::{
    analysis::Patterns,
    hardware::{VECTOR_BYTES, mma::Product, target::Feature},
    kernel::{Block, Kernel},
    memory,
    pipeline::most_blocks,
    rewrite::loop_depth,
};
use itertools::{Itertools, chain};
use melior::ir::attribute::StringAttribute;
use tilec_dialect::{
    Error, Position,
    cuda_tile::ops::For,
    ir::prelude::*,
    tile_gpu::{Access, Op, Shaped, ops},
};

const NOTE: &str = "tile_gpu.missed";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remark {
    pub kernel: String,
    pub position: Option<Position>,
    /// What the remark is about: `Load`, `Store`, `Atomic`, `Matmul`, `Block` or `Hint`.
    pub subject: &'static str,
    pub chosen: String,
    /// Why a faster way was not taken.
    pub missed: Option<String>,
}

/// Records on a load why it is not copied ahead, or not by TMA.
pub fn note<'c>(context: &'c Context, op: OpRef<'c>, reason: &str) {
    op.set(NOTE, StringAttribute::new(context, reason).into());
}

pub fn noted(op: OpRef<'_>) -> Option<&str> {
    Some(StringAttribute::try_from(op.attribute(NOTE).ok()?).ok()?.value())
}

type Finding = (&'static str, String, Option<String>);

/// For a kernel that is ready to be emitted.
pub fn collect(kernel: Kernel) -> Result<Vec<Remark>, Error> {
    let (block, patterns) = (kernel.block()?, Patterns::of(kernel));
    let remark = |op: OpRef, (subject, chosen, missed): Finding| Remark {
        kernel: kernel.entry.sym_name().into(),
        position: Position::of(op.location()),
        subject,
        chosen,
        missed,
    };
    let of_entry = whole_block(kernel, block)?.into_iter().map(|finding| remark(kernel.entry.operation(), finding));
    let of_op =
        |op| Some(remark(op, access(block, &patterns, op).or_else(|| Some(product(kernel, ops::Mma::of(op)?)))?));
    Ok(chain(of_entry, kernel.ops().into_iter().filter_map(of_op)).unique().collect())
}

fn whole_block(kernel: Kernel, block: Block) -> Result<Vec<Finding>, Error> {
    let (warps, shared_bytes) = (block.threads() / 32, memory::total_bytes(kernel)?);
    let set_aside = |key: &str, is_met: &dyn Fn(u32) -> bool, reason: &str| {
        let value = kernel.hint(key).filter(|&value| !is_met(value))?;
        Some(("Hint", format!("{key} = {value} is set aside"), Some(reason.into())))
    };
    let hints = [
        set_aside("num_worker_warps_per_cta", &|wanted| wanted == warps, "the tiles do not suit that many warps"),
        set_aside(
            "occupancy",
            &|blocks| blocks <= most_blocks(kernel, block) && blocks * shared_bytes <= kernel.target.shared_bytes,
            "that many blocks do not fit in the registers or in shared memory",
        ),
        set_aside("num_cta_in_cga", &|blocks| blocks == 1, "a tile block is always one thread block"),
    ];
    let summary = ("Block", format!("{warps} warps and {shared_bytes} bytes of shared memory"), None);
    Ok(chain([summary], hints.into_iter().flatten()).collect())
}

fn access(block: Block, patterns: &Patterns, op: OpRef) -> Option<Finding> {
    let stages = |buffer| match memory::root(buffer).producer().and_then(ops::Alloc::of).map_or(1, |ring| ring.slots())
    {
        1 => "waited for before its first use".into(),
        slots => format!("in {slots} stages"),
    };
    if let Some(copy) = ops::TensorCopy::of(op) {
        return Some(("Load", format!("TMA, {}", stages(copy.buffer())), None));
    }
    let access = Access::of(op)?;
    let (tile, layout) = (Shaped::of(access.data), block.layout(access.pointer));
    let reach = patterns.reach(&access);
    let bytes = tile.element().bytes() << reach.vector(&layout).len();
    let is_narrow = bytes < VECTOR_BYTES && tile.bytes() >= VECTOR_BYTES * block.threads();
    let narrow = is_narrow.then(|| {
        if access.in_vectors { reach.limit(&layout) } else { "an ordered access moves one element at a time" }
    });
    let (subject, chosen, slow) = match Op::of(op)? {
        Op::AsyncCopy(copy) => {
            let bytes = tile.element().bytes() * copy.vector() as u32;
            ("Load", format!("cp.async of {bytes} bytes, {}", stages(copy.buffer())), noted(op).map(String::from))
        }
        Op::Load(_) => {
            let is_factor =
                access.data.uses().iter().any(|(user, _)| user.full_name() == ops::Write::NAME) && loop_depth(op) > 0;
            let in_counted_loop = op.ancestors().next().and_then(For::of).is_some();
            let reason =
                noted(op).or((is_factor && !in_counted_loop).then_some("it is not directly in the body of a `for`"));
            ("Load", format!("{bytes} bytes at a time"), reason.map(|reason| format!("not copied ahead: {reason}")))
        }
        Op::Store(_) => ("Store", format!("{bytes} bytes at a time"), None),
        _ => ("Atomic", format!("{bytes} bytes at a time"), None),
    };
    Some((subject, chosen, chain(narrow.map(String::from), slow).reduce(|first, second| format!("{first}; {second}"))))
}

fn product(kernel: Kernel, op: ops::Mma) -> Finding {
    let (shape, number) = (Product::of(op, kernel.target), Shaped::of(op.lhs()).element().number());
    let (chosen, missed) = match shape.instruction {
        None => (
            format!("{number} multiply-adds"),
            Some("this GPU's tensor cores do not take the type; tf32 is the nearest"),
        ),
        Some(_) if shape.suits_warpgroups() && kernel.level.uses_warpgroups() => {
            let lhs = if Shaped::of(op.lhs()).offsets().is_some() { "shared memory" } else { "registers" };
            let lasts = op
                .result()
                .uses()
                .iter()
                .filter_map(|&(user, _)| ops::MmaWait::of(user))
                .any(|wait| wait.pending() > 0);
            let calls = kernel.ops().into_iter().any(|op| matches!(Op::of(op), Some(Op::Assert(_) | Op::Print(_))));
            let chosen =
                format!("wgmma on {number}, lhs from {lhs}{}", if lasts { ", in flight across trips" } else { "" });
            (chosen, calls.then_some("ptxas runs one wgmma at a time in a kernel that asserts or prints"))
        }
        Some(instruction) => {
            let reason = match kernel.level.uses_warpgroups() {
                false => "-O0 does not use wgmma",
                true => {
                    "wgmma needs 64 by 8 results or more, 32 bytes along K, a right factor of at most 64 KiB, and no f64"
                }
            };
            let (m, k) = (1 << instruction.row_bits, 1 << instruction.depth_bits);
            (format!("mma.sync m{m}n8k{k} on {number}"), kernel.target.has(Feature::WarpgroupMma).then_some(reason))
        }
    };
    ("Matmul", chosen, missed.map(String::from))
}
