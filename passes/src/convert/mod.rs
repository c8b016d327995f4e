//! Rewrites Tile IR as the few ops of `tile_gpu`. Control flow, tokens and scalar constants stay.

mod collective;
mod dots;
mod matmul;
mod memory;
mod multimem;
mod nibbles;
mod promised;
mod reuse;
mod shape;
mod view;

use crate::{
    hardware::cpu::Processor,
    kernel::Kernel,
    rewrite::{Build, erase_dead_ops, loop_depth},
};
use tilec_dialect::{
    Error,
    cuda_tile::{self, Op, ops::Entry},
    ir::prelude::*,
    tile_gpu::{self, Shaped},
    upstream,
};

pub fn to_tile_gpu(kernel: Kernel) -> Result<(), Error> {
    convert(kernel.context, kernel.entry, Processor::Gpu(kernel.target))
}

pub fn convert<'c>(context: &'c Context, entry: Entry<'c>, processor: Processor) -> Result<(), Error> {
    let body = entry.operation().bodies()[0];
    let mut parameters = body.parameters().into_iter().map(|parameter| parameter.r#type());
    if let Some(other) = parameters.find(|&parameter| cuda_tile::types::Tile::of(parameter).is_none()) {
        return Err(Error::at(entry.location(), format!("a launch passes numbers and pointers, not {other}")));
    }
    let start = Cursor::before(context, body.ops()[0]);
    let token = cuda_tile::types::Token::new(context).into();
    let no_order = start.value(cuda_tile::ops::MakeToken::build(start.location, token));
    Converter { context, processor, no_order, nibbles: Default::default() }.convert_block(body)?;
    match processor {
        Processor::Gpu(_) => reuse::unroll_passes(context, entry.operation()),
        Processor::Cpu(_) => reuse::unroll_taps(context, entry.operation()),
    }
    erase_dead_ops(entry.operation());
    upstream::cse(context, entry.operation())?;
    reuse::merge_loads(body);
    Ok(())
}

struct Converter<'c> {
    context: &'c Context,
    processor: Processor,
    /// The token of an op that was given none.
    no_order: Value<'c>,
    nibbles: nibbles::Nibbles<'c>,
}

impl<'c> Converter<'c> {
    fn convert_block(&self, block: BlockRef<'c>) -> Result<(), Error> {
        for op in block.ops() {
            op.bodies().into_iter().try_for_each(|body| self.convert_block(body))?;
            if let Some(results) = self.convert(op)? {
                op.replace_with(&results);
            }
        }
        Ok(())
    }

    /// The values that replace `op`'s results, or `None` if it stays.
    fn convert(&self, op: OpRef<'c>) -> Result<Option<Vec<Value<'c>>>, Error> {
        let at = &Cursor::before(self.context, op);
        let Some(known) = Op::of(op) else { return Ok(None) };
        Ok(Some(match known {
            Op::For(_) | Op::Loop(_) | Op::If(_) | Op::Yield(_) | Op::Continue(_) | Op::Break(_) | Op::Return(_) => {
                return Ok(None);
            }
            Op::MakeToken(_) | Op::JoinTokens(_) | Op::GdcWaitTko(_) | Op::GdcLaunchDependentsTko(_) => {
                return Ok(None);
            }
            Op::GetTileBlockId(_) | Op::GetNumTileBlocks(_) | Op::GetGlobal(_) => return Ok(None),
            // The accesses look through these, which then die.
            Op::MakeTensorView(_)
            | Op::MakePartitionView(_)
            | Op::MakeStridedView(_)
            | Op::MakeGatherScatterView(_) => {
                return Ok(None);
            }
            Op::Constant(constant) if Shaped::of(constant.result()).shape.is_empty() => return Ok(None),
            Op::Assume(assume) if Shaped::of_type(assume.value().r#type()).is_none() => vec![assume.value()],

            Op::Constant(op) => vec![shape::constant(at, op)],
            Op::Iota(op) => vec![at.value(tile_gpu::ops::Iota::build(at.location, op.result().r#type()))],
            Op::Reshape(op) => vec![shape::reshape(at, op.source(), Shaped::of(op.result()).shape)],
            Op::Broadcast(op) => vec![shape::broadcast(at, op.source(), Shaped::of(op.result()).shape)],
            Op::Permute(op) => vec![shape::permute(at, op.source(), op.permutation())],
            Op::Extract(op) => vec![shape::extract(at, op)],
            Op::Insert(op) => vec![shape::insert(at, op)],
            Op::Cat(op) => vec![shape::cat(at, op)],
            Op::Pack(op) if Shaped::of(op.source()).element().bits() == 4 => {
                vec![self.nibbles.join(at, op.source(), 0)]
            }
            Op::Unpack(op) if Shaped::of(op.result()).element().bits() == 4 => {
                vec![self.nibbles.split(at, op.source(), 0, Shaped::of(op.result()).element().number())]
            }
            Op::Offset(op) if Shaped::of(op.ptr()).element().number().bits() == 4 => vec![nibbles::offset(at, op)],
            Op::Pack(op) if Shaped::of(op.source()).element().bits() == 1 => vec![shape::pack_bits(at, op)],
            Op::Unpack(op) if Shaped::of(op.result()).element().bits() == 1 => vec![shape::unpack_bits(at, op)],
            Op::Pack(op) => vec![shape::pack(at, op)],
            Op::Unpack(op) => vec![shape::unpack(at, op)],

            Op::Reduce(op) => collective::reduce(at, op)?,
            Op::Scan(op) => collective::scan(at, op)?,
            Op::MmaF(op) => vec![self.float_mma(at, op)],
            Op::MmaI(op) => vec![self.integer_mma(at, op)],
            Op::MmaFScaled(op) => vec![self.scaled_mma(at, op)],

            Op::GetTensorShape(query) => view::tensor_shape(at, query)?,
            Op::GetIndexSpaceShape(query) => view::index_space(at, query)?,
            Op::LoadPtrTko(op) => self.load_pointers(at, op)?,
            Op::StorePtrTko(op) => self.store_pointers(at, op)?,
            Op::AtomicRMWTko(op) => self.update_pointers(at, op),
            Op::AtomicCASTko(op) => self.swap_pointers(at, op),
            Op::LoadViewTko(op) => self.load_view(at, op)?,
            Op::StoreViewTko(op) => self.store_view(at, op)?,
            Op::AtomicRedViewTko(op) => self.update_view(at, op)?,

            Op::Assert(op) => at
                .insert(tile_gpu::ops::Assert::build(at.location, op.condition(), printable(at, op.message())?))
                .outputs(),
            Op::PrintTko(op) => {
                let token = op.token().unwrap_or(self.no_order);
                vec![at.value(tile_gpu::ops::Print::build(
                    at.location,
                    token.r#type(),
                    token,
                    &op.args(),
                    printable(at, op.str())?,
                ))]
            }

            Op::MultimemLoadReduceViewTko(op) => self.load_multimem(at, op)?,
            Op::MultimemReduceViewTko(op) => self.update_multimem(at, op)?,
            Op::MultimemStoreViewTko(op) => self.store_multimem(at, op)?,
            Op::MemoryFenceAliasTko(_) => return Ok(None),
            Op::Alloca(_) => {
                // Each trip gets the same memory, and no token orders its accesses after the last trip's.
                if loop_depth(op) > 0 {
                    at.insert(tile_gpu::ops::Barrier::build(at.location));
                }
                return Ok(None);
            }
            _ => vec![at.map(&op)],
        }))
    }
}

/// C's `printf` would stop at a zero byte.
fn printable<'t>(at: &Cursor, text: &'t str) -> Result<&'t str, Error> {
    match text.contains('\0') {
        true => Err(Error::at(at.location, "this text holds a zero byte, which a kernel cannot print")),
        false => Ok(text),
    }
}
