//! The walk over a kernel.

use super::pool::{Shares, Slot};
use crate::emit::code::{Code, Kind, Label, Scalar};
use crate::emit::{
    control::{self, Exits, Walk},
    plain_location, scalar,
    symbols::Symbols,
};
use crate::{
    analysis::Patterns,
    hardware::{WORD_BYTES, target::Feature},
    kernel::{Block, Kernel},
    memory::{shared_range, total_bytes},
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};
use tilec_dialect::{
    Error,
    cuda_tile::{self, Signedness::Unsigned},
    ir::prelude::*,
    layout::{LANE_BITS, Layout},
    tile_gpu::{Op, Shaped, ops},
};

/// ptxas takes minutes on a program of this length, and more than its share for each further op.
const MAX_PROGRAM_LENGTH: usize = 1 << 17;
/// From PTX 8.1 on.
const MAX_PARAMETER_BYTES: u32 = 32_764;

/// What one thread has of a value: a tile's elements by register, a buffer's address, or nothing for a token.
pub type Registers<'c> = Rc<[Scalar<'c>]>;

pub struct Thread<'a, 'c> {
    pub code: Code<'a, 'c>,
    pub kernel: Kernel<'c>,
    pub block: Block,
    pub patterns: Patterns,
    /// This thread's number in the block.
    pub number: Scalar<'c>,
    pub shared_memory: Scalar<'c>,
    pub slot: OnceCell<Slot<'c>>,
    exits: Exits<'c>,
    values: RefCell<FxHashMap<Id, Registers<'c>>>,
}

pub fn kind_of(tile: Value) -> Kind {
    Kind::of(Shaped::of(tile).element())
}

pub fn emit<'c>(kernel: Kernel<'c>, symbols: &Symbols<'c>) -> Result<(), Error> {
    let (block, name) = (kernel.block()?, kernel.entry.sym_name());
    let location = plain_location(kernel.context, kernel.entry.location());
    let parameters = kernel.body().parameters();
    let passed = parameters.iter().map(|&parameter| kind_of(parameter));
    let passed = passed.map(|kind| if kind == Kind::I1 { Kind::I8 } else { kind }).collect_vec();
    let bytes = passed.iter().fold(0, |end: u32, kind| end.next_multiple_of(kind.bytes()) + kind.bytes());
    if bytes > MAX_PARAMETER_BYTES {
        let message = format!("this entry's parameters take {bytes} bytes, and a GPU's limit is {MAX_PARAMETER_BYTES}");
        return Err(Error::at(kernel.entry.location(), message));
    }
    let attributes = format!(", gpu.kernel, nvvm.kernel, nvvm.reqntid = array<i32: {}, 1, 1>", block.threads());
    let code =
        Code::in_function(symbols, symbols.function(name, &passed.iter().join(", "), None, &attributes, location));

    let shares = Shares::of(kernel)?;
    let shared_bytes = total_bytes(kernel)?.max(if shares.is_empty() { 0 } else { WORD_BYTES });
    let shared_memory = match shared_bytes {
        0 => Scalar::constant(Kind::SHARED, 0),
        _ => code.address_of(&symbols.shared(name, shared_bytes), Kind::SHARED),
    };
    let range = format!("range = #llvm.constant_range<i32, 0, {}>", block.threads());
    let number = code.at_entry("nvvm.read.ptx.sreg.tid.x", &range, &[], Kind::I32).within((block.threads() - 1).into());
    let patterns = Patterns::of(kernel);
    let thread = Thread {
        code,
        kernel,
        block,
        patterns,
        number,
        shared_memory,
        slot: Default::default(),
        exits: Default::default(),
        values: Default::default(),
    };
    for (parameter, kind) in parameters.into_iter().zip(passed) {
        let argument = thread.code.parameter(kind);
        thread.set(
            parameter,
            if kind == kind_of(parameter) { vec![argument] } else { thread.code.unpack(&[argument], Kind::I1) },
        );
    }
    if !shares.is_empty() {
        thread.slot.get_or_init(|| thread.claim_slot(shares));
    }
    thread.emit_block(kernel.body())?;
    thread.code.finish();
    Ok(())
}

impl<'c> Walk<'c> for Thread<'_, 'c> {
    const HOISTS: bool = true;

    fn code(&self) -> &Code<'_, 'c> {
        &self.code
    }

    fn exits(&self) -> &Exits<'c> {
        &self.exits
    }

    fn element(&self, value: Value<'c>) -> Scalar<'c> {
        self.scalar(value)
    }

    fn set_element(&self, value: Value<'c>, element: Scalar<'c>) {
        self.set(value, [element]);
    }

    fn label_for(&self, values: &[Value<'c>]) -> Label<'c> {
        let count = |&value: &Value<'c>| {
            Shaped::of_type(value.r#type()).map_or(0, |_| self.block.layout(value).register_count())
        };
        let label = self.code.label(values.iter().flat_map(|value| (0..count(value)).map(|_| kind_of(*value))));
        let mut parameters = label.parameters.iter().copied();
        values.iter().for_each(|value| self.set(*value, parameters.by_ref().take(count(value))));
        label
    }

    fn hand_over(&self, sources: &[Value<'c>], _: &[Value<'c>]) -> Vec<Scalar<'c>> {
        sources.iter().flat_map(|&value| self.get(value).to_vec()).collect()
    }

    fn emit_block(&self, block: BlockRef<'c>) -> Result<(), Error> {
        let condition = |op: &OpRef<'c>| Some(ops::TensorCopy::of(*op)?.active());
        for run in block.ops().chunk_by(|a, b| condition(a).is_some() && condition(a) == condition(b)) {
            let op = run[0];
            self.code.location.set(plain_location(self.kernel.context, op.location()));
            match (Op::of(op), cuda_tile::Op::of(op)) {
                _ if run.len() > 1 => {
                    self.tensor_copies(&run.iter().copied().filter_map(ops::TensorCopy::of).collect_vec())
                }
                (Some(op), _) => self.emit_tile_gpu(op)?,
                (_, Some(op)) => self.emit_cuda_tile(op)?,
                _ => return Err(not_lowered(op)),
            }
            if self.code.length.get() > MAX_PROGRAM_LENGTH {
                let limit =
                    format!("one thread's program grows past the limit of {MAX_PROGRAM_LENGTH} operations here");
                return Err(Error::at(op.location(), format!("{limit}; use smaller tiles, or a loop")));
            }
        }
        Ok(())
    }
}

impl<'c> Thread<'_, 'c> {
    pub fn get(&self, value: Value<'c>) -> Registers<'c> {
        self.values.borrow().get(&value.id()).cloned().unwrap_or_default()
    }

    pub fn scalar(&self, value: Value<'c>) -> Scalar<'c> {
        self.get(value)[0]
    }

    pub fn set(&self, value: Value<'c>, registers: impl IntoIterator<Item = Scalar<'c>>) {
        let registers = registers.into_iter().collect();
        self.values.borrow_mut().insert(value.id(), registers);
    }

    /// Whether this is the first of the threads that hold the same elements in `layout`.
    pub fn is_owner(&self, layout: &Layout) -> Scalar<'c> {
        self.code.equals(self.code.masked(self.number, layout.threads.ignored().into()), 0)
    }

    pub fn is_first(&self) -> Scalar<'c> {
        self.code.equals(self.number, 0)
    }

    /// Through a shuffle, ptxas sees that the whole warp has one value, and can keep it in a uniform register.
    pub fn warp_number(&self) -> Scalar<'c> {
        let number = self.code.shift_down(self.number, LANE_BITS as u32);
        self.code.shuffle("idx", number, Scalar::int(0)).within(number.possible_bits())
    }

    pub fn special_register(&self, name: &str) -> Scalar<'c> {
        self.code.at_entry(&format!("nvvm.read.ptx.sreg.{name}"), "", &[], Kind::I32).within(i32::MAX as u64)
    }

    pub fn barrier(&self) {
        self.code.effect("nvvm.barrier0", "", &[], None);
    }

    /// The index of the element in each register.
    pub fn indices(&self, layout: &Layout) -> Vec<Scalar<'c>> {
        let first = self.code.linear(self.number, &layout.threads);
        layout.register_indices().into_iter().map(|index| first.plus(index.into())).collect()
    }

    fn emit_tile_gpu(&self, op: Op<'c>) -> Result<(), Error> {
        let code = &self.code;
        match op {
            Op::Map(op) => self.map(op)?,
            Op::Iota(op) => {
                let indices = self.indices(&self.block.layout(op.result()));
                self.set(
                    op.result(),
                    indices.into_iter().map(|index| code.resize(index, kind_of(op.result()), Unsigned)),
                );
            }
            Op::Table(op) => self.table(op),
            Op::Rearrange(op) => self.rearrange(op)?,
            Op::Mma(op) if Shaped::of(op.rhs()).offsets().is_some() => self.warpgroup_mma(op),
            Op::Mma(op) => self.mma(op),
            Op::MmaWait(op) => self.mma_wait(op),
            Op::Reduce(op) => self.reduce(op)?,
            Op::Scan(op) => self.scan(op)?,
            Op::Yield(_) => {}
            Op::Load(op) => self.load(op),
            Op::Store(op) => self.store(op),
            Op::Atomic(op) => self.atomic(op),
            Op::Alloc(op) => self.set(op.result(), [self.shared_memory.plus(shared_range(op.result())?.start.into())]),
            Op::Slot(op) => {
                let bytes = code.times(self.scalar(op.index()), Shaped::of(op.result()).bytes().into());
                self.set(op.result(), [code.add(self.scalar(op.buffer()), bytes)]);
            }
            Op::Read(op) => self.read(op),
            Op::Write(op) => self.write(op),
            Op::AsyncCopy(op) => self.async_copy(op),
            Op::Commit(_) => _ = code.effect("nvvm.cp.async.commit.group", "", &[], None),
            Op::Wait(op) => {
                code.effect("nvvm.cp.async.wait.group", &format!("n = {} : i32", op.pending()), &[], None);
                self.publish(&op.buffers());
            }
            Op::Barrier(_) => self.barrier(),
            Op::Multimem(op) => self.multimem(op),
            Op::Window(op) => self.set(op.result(), self.get(op.pointer()).iter().copied()),
            Op::View(op) => self.set(op.result(), [self.scalar(op.buffer())]),
            Op::TensorMap(op) => self.tensor_map(op),
            Op::TensorCopy(op) => self.tensor_copies(&[op]),
            Op::OpenSignals(op) => self.open_signals(op),
            Op::Await(op) => self.await_signal(op),
            Op::CloseSignals(op) => self.close_signals(op),
            Op::Assert(op) => self.assert(op),
            Op::Print(op) => self.print(op)?,
            Op::Launch(op) => return Err(Error::at(op.location(), "only host code can launch a kernel")),
        }
        Ok(())
    }

    fn emit_cuda_tile(&self, op: cuda_tile::Op<'c>) -> Result<(), Error> {
        use cuda_tile::Op::*;
        let grid = |names: [&str; 3]| {
            for (result, name) in op.operation().outputs().into_iter().zip(names) {
                self.set(result, [self.special_register(name)]);
            }
        };
        match op {
            Constant(op) => {
                let bits = op.value().splat().ok_or_else(|| not_lowered(op.operation()))?;
                self.set(op.result(), [Scalar::constant(kind_of(op.result()), bits)]);
            }
            GetTileBlockId(_) => grid(["ctaid.x", "ctaid.y", "ctaid.z"]),
            GetNumTileBlocks(_) => grid(["nctaid.x", "nctaid.y", "nctaid.z"]),
            GetGlobal(op) => self.set(op.result(), [self.code.address_of(op.name(), Kind::GLOBAL)]),
            Alloca(op) => self.set(op.result(), [self.pooled(op.operation())]),
            MemoryFenceAliasTko(_) => _ = self.code.assembly().run("fence.proxy.alias;"),
            MakeToken(_) | JoinTokens(_) => {}
            GdcWaitTko(_) => self.grid_dependency("wait"),
            GdcLaunchDependentsTko(_) => self.grid_dependency("launch_dependents"),
            For(op) => control::counted_loop(self, op)?,
            Loop(op) => control::open_loop(self, op)?,
            If(op) => control::branch(self, op)?,
            Yield(_) | Continue(_) | Break(_) => control::leave(self, op),
            Return(_) => {
                self.release_slot();
                self.code.effect("llvm.return", "", &[], None);
            }
            _ => return Err(not_lowered(op.operation())),
        }
        Ok(())
    }

    /// Where grids cannot overlap, there is nothing to wait for or to allow.
    fn grid_dependency(&self, action: &str) {
        if self.kernel.target.has(Feature::HopperBasics) {
            self.code.assembly().run(&format!("griddepcontrol.{action};"));
        }
    }

    fn map(&self, op: ops::Map<'c>) -> Result<(), Error> {
        let function = scalar::Function::of(&self.code, op).ok_or_else(|| not_lowered(op.operation()))?;
        let inputs = op.inputs().into_iter().map(|input| self.get(input)).collect_vec();
        let mut known = FxHashMap::default();
        let apply = |register: usize| {
            let arguments: SmallVec<[_; 3]> = inputs.iter().map(|input| input[register]).collect();
            *known.entry(arguments).or_insert_with_key(|arguments| function.apply(arguments))
        };
        let results: Option<Vec<_>> = (0..inputs[0].len()).map(apply).collect();
        self.set(op.result(), results.ok_or_else(|| not_lowered(op.operation()))?);
        Ok(())
    }

    fn table(&self, op: ops::Table<'c>) {
        let (code, kind) = (&self.code, kind_of(op.result()));
        let element = |index: Scalar<'c>| match index.known() {
            Some(index) => Scalar::constant(kind, op.values()[index as usize] as u64),
            None => {
                let address = code.table_element(op.values(), kind, index);
                code.unpack(&[code.pure("llvm.load", "", &[address], Kind::int(8 * kind.bytes()))], kind)[0]
            }
        };
        self.set(op.result(), self.indices(&self.block.layout(op.result())).into_iter().map(element));
    }
}

pub fn not_lowered(op: OpRef) -> Error {
    Error::at(
        op.location(),
        format!("this '{}' is not ready for --emit-nvvm; run the stages before it first", op.full_name()),
    )
}
