//! One entry and its callees, decoded into a single list of instructions over a single register file.
//!
//! There is no recursion, so each function's registers and local variables have one fixed place.

use crate::{Module, address::Space, lanes::Lanes, lanes::Mask, number::Type, product::Product, syntax::Origin};
use smallvec::SmallVec;
use std::ops::Range;

pub type Register = u32;

/// Few, so that blocks often share one.
pub const MULTIPROCESSORS: u64 = 4;

pub struct Program<'m> {
    pub module: &'m Module,
    /// The entry starts at 0.
    pub code: Vec<Instruction>,
    pub origins: Vec<Origin<'m>>,
    pub register_count: usize,
    /// Immediates and special registers live in registers that nothing writes.
    pub presets: Vec<(Register, Preset)>,
    pub globals: Vec<Global>,
    pub constants: Vec<u8>,
    /// Places in `constants`.
    pub parameters: Vec<Range<usize>>,
    /// For each byte of a thread's local memory, whether it belongs to a variable.
    pub local_bytes: Vec<bool>,
    /// Where the static variables end.
    pub static_shared_end: u64,
}

pub struct Global {
    pub name: String,
    pub bytes: usize,
    /// Its first contents. Zeros follow.
    pub start: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Preset {
    Constant(u64),
    /// The start of dynamic shared memory, plus this.
    DynamicShared(u64),
    Special(Special),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Special {
    Thread(usize),
    BlockExtent(usize),
    Block(usize),
    GridExtent(usize),
    Lane,
    Warp,
    Multiprocessor,
    /// Lanes that are below, equal to and above this one.
    LaneMask([bool; 3]),
    DynamicSharedBytes,
}

pub struct Instruction {
    /// A predicate, and whether it is negated.
    pub guard: Option<(Register, bool)>,
    pub results: SmallVec<[Register; 4]>,
    pub operands: SmallVec<[Register; 4]>,
    pub members: Members,
    pub action: Action,
    /// Of a warp's diverged lanes, those at the highest rank run first.
    pub rank: u64,
}

/// The lanes that must reach an instruction before it runs. Those that have exited are excused.
#[derive(Clone, Copy, PartialEq)]
pub enum Members {
    Any,
    Warp,
    /// All 32, with none excused.
    WholeWarp,
    /// Those that the last operand names.
    Named,
}

pub type Compute = Box<dyn Fn(&[Lanes], &[Register], &mut Lanes)>;
pub type Combine = Box<dyn Fn(&[&Lanes], Mask, &mut [Lanes])>;
/// From the value in memory and two operands, the new value.
pub type Update = Box<dyn Fn(Space, u64, [u64; 2]) -> u64>;

pub enum Action {
    Nothing,
    /// From one register to another.
    Move,
    /// One result, from the register file and the operands' places in it.
    Compute(Compute),
    /// Up to four results, which start as zeros, from the operands of all active lanes.
    Combine(Combine),
    /// In this and the next five, the first operand is the address.
    Load(Access),
    Store(Access),
    Atomic(Access, Update),
    LoadMatrices {
        address: Address,
        transpose: bool,
    },
    StoreMatrices {
        address: Address,
        transpose: bool,
    },
    /// Further operands: the source, then how many bytes to read, or a predicate that says to read none.
    CopyAsync {
        to: Address,
        from: Address,
        bytes: usize,
        ignore_if: Option<bool>,
    },
    CommitCopies,
    WaitForCopies {
        commit: bool,
        pending_groups: u64,
    },
    Warpgroup(Warpgroup),
    Bulk(Bulk),
    /// The first operand is the address.
    Mbarrier(Address, Mbarrier),
    Fence,
    ProxyFence(&'static [Proxy]),
    Sleep,
    WarpBarrier,
    Barrier(Barrier),
    Branch(usize),
    BranchTable(Vec<usize>),
    /// The result receives the place to return to.
    Call(Box<Call>),
    /// To just after the call that the operand names.
    Return,
    /// These two hold the local addresses of their arguments.
    Print {
        arguments: Vec<Range<usize>>,
        result: Option<Range<usize>>,
    },
    FailAssertion {
        arguments: Vec<Range<usize>>,
    },
    Exit,
    Trap,
}

/// What to do to a register's value to get an address.
#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub offset: u64,
    /// Ones for the register's width.
    pub mask: u64,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub address: Address,
    pub element: Type,
    pub count: usize,
    pub ordering: Ordering,
    /// `ld.global.nc`, which may not see the kernel's own stores.
    pub non_coherent: bool,
    /// A bit for each byte of a load that is there only because the compiler widened it. Those go unchecked.
    pub unused_bytes: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ordering {
    Weak,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

/// A way to memory. What went the generic way needs a proxy fence before another way sees it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Proxy {
    #[default]
    Generic,
    AsyncShared,
    AsyncGlobal,
    TensorMap,
}

pub enum Warpgroup {
    Multiply(Box<WideProduct>),
    Fence,
    Commit,
    Wait { pending_groups: u64 },
}

/// The results are the accumulators. Operands: A's descriptor or registers, B's descriptor, and whether to add.
pub struct WideProduct {
    pub product: Product,
    pub columns: usize,
    /// `None` for registers.
    pub a: Option<Major>,
    pub b: Major,
    pub negate: bool,
}

/// The axis along which an operand's elements are neighbours in shared memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Major {
    K,
    Mn,
}

pub enum Bulk {
    Copy(Box<BulkCopy>),
    Commit,
    Wait { pending_groups: u64, reads_only: bool },
    ReplaceInMap { address: Address, field: Range<usize> },
    PublishMap { to: Address, from: Address },
    AcquireMap(Address),
}

/// Operands: the shared address, the tensor map and the coordinates or else the global address and the size, and the
/// mbarrier.
pub struct BulkCopy {
    pub shared: Address,
    pub global: Address,
    /// `None` for a copy with no tensor map.
    pub rank: Option<usize>,
    /// `None` for a store.
    pub mbarrier: Option<Address>,
}

/// The second operand is a count of arrivals or bytes, or the phase to test.
#[derive(Clone, Copy, PartialEq)]
pub enum Mbarrier {
    Initialize,
    Invalidate,
    Expect,
    Arrive {
        expects: bool,
        ordering: Ordering,
    },
    /// `is_counted` if the mbarrier's count allows for this arrival.
    ArriveAfterCopies {
        is_counted: bool,
    },
    Test {
        by_parity: bool,
        ordering: Ordering,
    },
}

/// Operands: the barrier's number, its thread count (0 for the whole block), and a reduction's predicate.
#[derive(Clone, Copy, PartialEq)]
pub struct Barrier {
    pub waits: bool,
    pub aligned: bool,
    /// With whether its predicate is negated.
    pub reduction: Option<(Reduction, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    Count,
    All,
    Any,
}

pub struct Call {
    pub target: usize,
    /// Bytes of local memory to copy, and where to.
    pub arguments: Vec<(Range<usize>, usize)>,
    pub results: Vec<(Range<usize>, usize)>,
}

impl Global {
    /// The zeros cost the host no memory until they are touched.
    pub fn allocate(&self) -> Vec<u8> {
        let mut memory = vec![0; self.bytes];
        memory[..self.start.len()].copy_from_slice(&self.start);
        memory
    }
}

impl Address {
    pub fn resolve(self, register: u64) -> (Space, u64) {
        self.space.resolve(register.wrapping_add(self.offset) & self.mask)
    }
}

impl Action {
    /// Where this may jump within its function.
    pub fn targets(&self) -> &[usize] {
        match self {
            Self::Branch(target) => std::slice::from_ref(target),
            Self::BranchTable(targets) => targets,
            _ => &[],
        }
    }
}

impl Program<'_> {
    pub fn dynamic_shared_start(&self) -> u64 {
        let dynamic = self.module.variables.iter().filter(|variable| variable.is_dynamic_shared());
        self.static_shared_end.next_multiple_of(dynamic.map(|variable| variable.alignment).max().unwrap_or(1))
    }

    pub fn source_of(&self, pc: usize) -> Option<String> {
        let [file, line, column] = self.origins[pc].source?;
        Some(format!("{}:{line}:{column}", self.module.files.get(&file)?))
    }

    pub fn text_of(&self, pc: usize) -> String {
        self.origins[pc].text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn place_of(&self, pc: usize) -> String {
        let source = self.source_of(pc).map(|source| format!(" ({source})")).unwrap_or_default();
        format!("PTX line {}{source}", self.origins[pc].line)
    }
}
