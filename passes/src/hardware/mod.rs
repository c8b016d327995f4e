//! Facts about GPUs and CPUs, and what it costs to move data on them. Nothing here changes IR.

pub mod banks;
pub mod cpu;
pub mod exchange;
pub mod float;
pub mod mma;
pub mod target;
pub mod tma;
pub mod wgmma;

/// The most that one thread moves with one load or store.
pub const VECTOR_BYTES: u32 = 16;
/// A register, and a bank of shared memory.
pub const WORD_BYTES: u32 = 4;
/// The registers of a multiprocessor.
pub const REGISTER_FILE: u64 = 1 << 16;

/// How many index bits select an element of `element_bytes` within `bytes`.
pub fn bits_within(bytes: u32, element_bytes: u32) -> usize {
    (bytes / element_bytes).max(1).ilog2() as usize
}
