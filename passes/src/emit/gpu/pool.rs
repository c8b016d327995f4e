//! Global memory of a block's own, for `alloca` and tensor maps. A kernel has no hidden parameters, so the
//! memory is a slot of a global pool, which the block locks at its start and frees when it returns.

use super::thread::Thread;
use crate::emit::{
    allocated,
    code::{Kind, Scalar},
};
use crate::{hardware::tma::TENSOR_MAP_BYTES, kernel::Kernel};
use rustc_hash::FxHashMap;
use tilec_dialect::{
    Error,
    cuda_tile::{Signedness::Unsigned, ops::Alloca},
    ir::prelude::*,
    tile_gpu::ops::TensorMap,
};

/// More than the blocks that any GPU runs at once. With fewer slots, a block may wait for one.
const MAX_SLOTS: u64 = 8192;
const POOL_BYTES: u64 = 32 << 20;
const MAX_SLOT_BYTES: u64 = 256 << 20;
/// Slots do not share a line of the cache.
const MIN_ALIGNMENT: u64 = 128;

/// What each op takes of a slot.
#[derive(Default)]
pub struct Shares {
    offsets: FxHashMap<Id, u64>,
    bytes: u64,
    alignment: u64,
}

impl Shares {
    pub fn of(kernel: Kernel) -> Result<Self, Error> {
        let mut shares = Self { alignment: MIN_ALIGNMENT, ..Self::default() };
        for op in kernel.ops() {
            let (bytes, alignment) = match Alloca::of(op) {
                Some(op) => allocated(op),
                None if op.full_name() == TensorMap::NAME => (TENSOR_MAP_BYTES.into(), TENSOR_MAP_BYTES.into()),
                None => continue,
            };
            let offset = shares.bytes.next_multiple_of(alignment);
            shares.bytes = offset.saturating_add(bytes.max(1));
            if shares.bytes.max(alignment) > MAX_SLOT_BYTES {
                return Err(Error::at(op.location(), format!("a block can allocate at most {MAX_SLOT_BYTES} bytes")));
            }
            shares.offsets.insert(op.id(), offset);
            shares.alignment = shares.alignment.max(alignment);
        }
        Ok(shares)
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }
}

pub struct Slot<'c> {
    shares: Shares,
    start: Scalar<'c>,
    lock: Scalar<'c>,
}

impl<'c> Thread<'_, 'c> {
    /// The share of `op` in the block's slot.
    pub fn pooled(&self, op: OpRef) -> Scalar<'c> {
        let slot = self.slot.get().expect("a kernel with shares claims a slot");
        slot.start.plus(slot.shares.offsets[&op.id()])
    }

    /// Uses the first word of shared memory, which nothing else has yet.
    pub fn claim_slot(&self, shares: Shares) -> Slot<'c> {
        let (code, name) = (&self.code, self.kernel.entry.sym_name());
        let slot_bytes = shares.bytes.next_multiple_of(shares.alignment);
        let slots = 1 << (POOL_BYTES / slot_bytes).clamp(1, MAX_SLOTS).ilog2();
        let zeroed = |role: &str, bytes, alignment| {
            code.address_of(&code.symbols.zeroed(&format!("{role}_{name}"), bytes, alignment), Kind::GLOBAL)
        };
        let (pool, locks) = (zeroed("pool", slots * slot_bytes, shares.alignment), zeroed("locks", slots * 4, 4));
        let nth = |first, slot, bytes| code.add(first, code.times(code.resize(slot, Kind::I64, Unsigned), bytes));

        code.when(self.is_first(), || {
            let [x, y, z] = ["ctaid.x", "ctaid.y", "ctaid.z"].map(|name| self.special_register(name));
            let [width, height] = ["nctaid.x", "nctaid.y"].map(|name| self.special_register(name));
            let block = code.add(x, code.multiply(width, code.add(y, code.multiply(height, z))));
            let (top, found) = (code.label([Kind::I32]), code.label([Kind::I32]));
            code.looping(&top, &[block], false, || {
                let (slot, ptx) = (code.masked(top.parameters[0], slots - 1), code.assembly_for(Kind::I32, 1));
                let lock = ptx.address(nth(locks, slot, 4));
                let old = ptx.run(&format!("atom.acquire.gpu.global.cas.b32 $0, {lock}, 0, 1;"))[0];
                code.fork(code.equals(old, 0), (&found, &[slot]), (&top, &[slot.plus(1)]));
            });
            code.enter(&found);
            code.effect("llvm.store", "", &[found.parameters[0], self.shared_memory], None);
        });
        self.barrier();
        let slot = code.effect("llvm.load", "", &[self.shared_memory], Some(Kind::I32)).expect("a load has a result");
        self.barrier();
        Slot { start: nth(pool, slot, slot_bytes), lock: nth(locks, slot, 4), shares }
    }

    pub fn release_slot(&self) {
        if let Some(slot) = self.slot.get() {
            self.barrier();
            let ptx = self.code.assembly();
            let guard = ptx.guard(self.is_first());
            ptx.run(&format!("{guard}st.release.gpu.global.b32 {}, 0;", ptx.address(slot.lock)));
        }
    }
}
