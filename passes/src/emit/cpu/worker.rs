//! The walk over a kernel.

use super::{
    CpuKernel,
    buffers::Buffers,
    costs::Costs,
    edges::final_stores,
    evaluate::Memo,
    grid::{self, BlockParameters},
    plan::{is_pointwise, is_tile, kept_tiles},
    prefetch::Prefetches,
    symbol,
};
use crate::{
    Vectors,
    analysis::{Patterns, Timeline},
    emit::{
        allocated,
        code::{Code, Kind, Label, Scalar},
        control::{self, Exits, Walk},
        symbols::Symbols,
    },
};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use tilec_dialect::{
    Error, Position,
    cuda_tile::{self, ops::Entry},
    ir::prelude::*,
    tile_gpu::{Op, Shaped, ops},
};

const ARGUMENT_BYTES: u64 = 8;
/// The most that one thread is given.
const MAX_SCRATCH_BYTES: u64 = 2 << 30;

pub struct Worker<'a, 'c> {
    pub code: Code<'a, 'c>,
    pub vectors: Vectors,
    pub patterns: Patterns,
    pub costs: Costs,
    pub buffers: Buffers<'c>,
    pub scratch: Scalar<'c>,
    pub stop: Scalar<'c>,
    pub grid: [Scalar<'c>; 3],
    /// The block's place in the grid.
    pub block: [Scalar<'c>; 3],
    pub evaluated: Memo<'c>,
    pub prefetches: Prefetches<'c>,
    pub final_stores: FxHashMap<Id, Vec<ops::Store<'c>>>,
    pub failures: RefCell<Vec<String>>,
    exits: Exits<'c>,
    elements: RefCell<FxHashMap<Id, Scalar<'c>>>,
}

pub fn emit<'c>(entry: Entry<'c>, vectors: Vectors, symbols: &Symbols<'c>) -> Result<CpuKernel, Error> {
    let final_stores = final_stores(entry.operation());
    let (ops, location) = (entry.operation().descendants(), some_location(symbols.context, entry.location()));
    let (name, one_block) = (symbol("blocks", entry.sym_name()), symbol("block", entry.sym_name()));
    let (code, BlockParameters { arguments, scratch, stop, grid, block }) =
        grid::functions(symbols, [&name, &one_block], &ops, location);
    let body = entry.operation().bodies()[0];
    let argument = |(parameter, slot): (Value, u64)| {
        let kind = code.kind(Shaped::of(parameter).element());
        (parameter.id(), code.load(arguments.plus(slot * ARGUMENT_BYTES), kind, 1, ""))
    };
    let elements = RefCell::new(body.parameters().into_iter().zip(0..).map(argument).collect());
    let (timeline, patterns) = (Timeline::within(entry.operation()), Patterns::within(entry.operation()));
    let costs = Costs::of(&ops);
    let buffers = Buffers::new(&kept_tiles(&ops, &timeline, &patterns, &costs), &timeline, vectors);
    let worker = Worker {
        prefetches: Prefetches::new(&ops, &patterns, &costs, &buffers),
        block,
        code,
        vectors,
        patterns,
        costs,
        buffers,
        scratch,
        stop,
        grid,
        evaluated: Default::default(),
        final_stores,
        failures: Default::default(),
        exits: Default::default(),
        elements,
    };
    worker.emit_block(body)?;
    worker.code.finish();
    let scratch_bytes = worker.buffers.bytes.get();
    if scratch_bytes > MAX_SCRATCH_BYTES {
        let limit = MAX_SCRATCH_BYTES >> 30;
        return Err(Error::at(
            entry.location(),
            format!("a block's tiles and allocas need more than the limit of {limit} GiB"),
        ));
    }
    symbols.export(&symbol("scratch_bytes", entry.sym_name()), scratch_bytes);
    Ok(CpuKernel { name: entry.sym_name().into(), function: name, scratch_bytes, failures: worker.failures.take() })
}

impl<'c> Walk<'c> for Worker<'_, 'c> {
    const HOISTS: bool = false;

    fn code(&self) -> &Code<'_, 'c> {
        &self.code
    }

    fn exits(&self) -> &Exits<'c> {
        &self.exits
    }

    fn element(&self, value: Value<'c>) -> Scalar<'c> {
        self.elements.borrow()[&value.id()]
    }

    fn set_element(&self, value: Value<'c>, element: Scalar<'c>) {
        self.elements.borrow_mut().insert(value.id(), element);
    }

    fn label_for(&self, values: &[Value<'c>]) -> Label<'c> {
        let label = self.code.label(single_elements(values).map(|value| self.kind(value)));
        single_elements(values).zip(&label.parameters).for_each(|(value, &element)| self.set_element(value, element));
        label
    }

    fn hand_over(&self, sources: &[Value<'c>], targets: &[Value<'c>]) -> Vec<Scalar<'c>> {
        self.copy_tiles(sources, targets);
        single_elements(sources).map(|value| self.element(value)).collect()
    }

    fn emit_block(&self, block: BlockRef<'c>) -> Result<(), Error> {
        self.give_up_if_stopped(block);
        for op in block.ops() {
            self.locate(op);
            self.track(op);
            match (Op::of(op), cuda_tile::Op::of(op)) {
                _ if is_pointwise(op) => self.fill(op),
                (Some(op), _) => self.emit_tile_gpu(op)?,
                (_, Some(op)) => self.emit_cuda_tile(op)?,
                _ => return Err(unsupported(op)),
            }
        }
        Ok(())
    }
}

/// With line information, LLVM wants a place for each call, even if it is line 0.
fn some_location<'c>(context: &'c Context, location: Location<'c>) -> Location<'c> {
    Position::of(location)
        .map_or_else(|| Location::new(context, "<unknown>", 0, 0), |position| position.to_location(context))
}

fn single_elements<'c>(values: &[Value<'c>]) -> impl Iterator<Item = Value<'c>> {
    values.iter().copied().filter(|&value| Shaped::of_type(value.r#type()).is_some() && !is_tile(value))
}

fn unsupported(op: OpRef) -> Error {
    Error::at(op.location(), format!("tilec cannot compile this '{}' for a CPU", op.full_name()))
}

impl<'c> Worker<'_, 'c> {
    pub fn kind(&self, tile: Value) -> Kind {
        self.code.kind(Shaped::of(tile).element())
    }

    /// Gives `op`'s place in the source to what is built next.
    pub fn locate(&self, op: OpRef<'c>) -> Location<'c> {
        self.code.location.replace(some_location(self.code.context, op.location()))
    }

    fn emit_tile_gpu(&self, op: Op<'c>) -> Result<(), Error> {
        match op {
            Op::Mma(op) => self.mma(op),
            Op::Reduce(op) => self.reduce(op)?,
            Op::Scan(op) => self.scan(op)?,
            Op::Load(op) => self.ordered_load(op),
            Op::Store(op) if op.semantics().is_some() => self.ordered_store(op),
            Op::Store(op) => self.store(op),
            Op::Atomic(op) => self.atomic(op),
            Op::Assert(op) => self.assert(op),
            Op::Print(op) => self.print(op)?,
            Op::Yield(_) | Op::Barrier(_) => {}
            _ => return Err(unsupported(op.operation())),
        }
        Ok(())
    }

    fn emit_cuda_tile(&self, op: cuda_tile::Op<'c>) -> Result<(), Error> {
        use cuda_tile::Op::*;
        let code = &self.code;
        let give = |elements: &[Scalar<'c>]| {
            op.operation().outputs().into_iter().zip(elements).for_each(|(result, &at)| self.set_element(result, at))
        };
        match op {
            Constant(op) => {
                let bits = op.value().splat().ok_or_else(|| unsupported(op.operation()))?;
                give(&[Scalar::constant(self.kind(op.result()), bits)]);
            }
            GetTileBlockId(_) => give(&self.block),
            GetNumTileBlocks(_) => give(&self.grid),
            GetGlobal(op) => give(&[code.address_of(&symbol("global", op.name()), Kind::GENERIC)]),
            Alloca(op) => {
                let (bytes, alignment) = allocated(op);
                let (bytes, slack) = (bytes.min(MAX_SCRATCH_BYTES + 1), alignment.min(2 * MAX_SCRATCH_BYTES) - 1);
                let start = self.scratch.plus(self.buffers.reserve(bytes + slack));
                let padding = code.masked(code.subtract(code.bits(start).like(0), code.bits(start)), slack);
                give(&[code.add(start, padding)]);
            }
            // One thread runs a block in program order, and one grid ends before the next starts.
            MakeToken(_) | JoinTokens(_) | MemoryFenceAliasTko(_) | GdcWaitTko(_) | GdcLaunchDependentsTko(_) => {}
            For(op) => control::counted_loop(self, op)?,
            Loop(op) => control::open_loop(self, op)?,
            If(op) => control::branch(self, op)?,
            Yield(_) | Continue(_) | Break(_) => control::leave(self, op),
            Return(_) => _ = code.effect("llvm.return", "", &[Scalar::int(0)], None),
            _ => return Err(unsupported(op.operation())),
        }
        Ok(())
    }
}
