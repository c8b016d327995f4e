//! A CPU launch on arrays from files. Each lies between unmapped gaps, so that a stray access stops the kernel.

use crate::{Arguments, CpuKernel, Error, printed};
use region::{Allocation, Protection};
use std::slice;
use tilec_dialect::stage;
use tilec_simulator::Argument;

/// As a GPU's allocations are.
const ALIGNMENT: usize = 256;
/// Address space, not memory.
const GAP_BYTES: usize = 1 << 30;

struct Guarded {
    mapping: Allocation,
    start: usize,
    length: usize,
}

impl Guarded {
    /// The array ends as near to the gap as its alignment allows.
    fn new(contents: &[u8]) -> Result<Self, region::Error> {
        let pages = contents.len().max(1).next_multiple_of(region::page::size());
        let mapping = region::alloc(pages + 2 * GAP_BYTES, Protection::NONE)?;
        // SAFETY: the range is inside the mapping, which nothing uses yet.
        unsafe { region::protect(mapping.as_ptr::<u8>().add(GAP_BYTES), pages, Protection::READ_WRITE)? };
        let start = GAP_BYTES + pages - contents.len().next_multiple_of(ALIGNMENT);
        let mut guarded = Self { mapping, start, length: contents.len() };
        guarded.bytes().copy_from_slice(contents);
        Ok(guarded)
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `new` made this range of the mapping writable.
        unsafe { slice::from_raw_parts_mut(self.mapping.as_mut_ptr::<u8>().add(self.start), self.length) }
    }
}

pub fn run_on_cpu(kernel: &CpuKernel, grid: [u32; 3], arguments: &mut Arguments) -> Result<(), Error> {
    let copy = |bytes: &[u8]| Guarded::new(bytes).map_err(|_| Error::NoMemory { bytes: bytes.len() });
    let mut copies =
        arguments.buffers.iter_mut().map(|buffer| copy(buffer.array.data())).collect::<Result<Vec<_>, _>>()?;
    let slot = |value: &Argument| match value {
        Argument::Scalar(bytes) => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        &Argument::Buffer(index) => copies[index].bytes().as_mut_ptr() as u64,
    };
    let slots: Vec<_> = arguments.values.iter().map(slot).collect();
    stage::enter(stage::KERNEL);
    // SAFETY: `Arguments` checked the scalars. What else the kernel does is what the user asked to run.
    unsafe { kernel.launch(grid, &slots)? };
    stage::enter("save");
    for (buffer, mut copy) in arguments.buffers.iter_mut().zip(copies) {
        buffer.array.data().copy_from_slice(copy.bytes());
    }
    printed::check_written()
}
