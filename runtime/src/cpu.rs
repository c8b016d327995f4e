//! Launches on this machine's own cores.

use crate::{
    Entry, Error,
    kernel::{choose_entry, erase_other_entries},
    threads,
};
use std::{
    cell::RefCell,
    mem,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed},
};
use tilec_codegen::{
    cpu,
    host::{Machine, Request},
    jit::Loaded,
};

/// With several chunks for each thread, one that is held up delays the launch by little.
const CHUNKS_PER_THREAD: u64 = 16;
/// How many blocks a thread runs before it looks whether the launch has been stopped.
const BLOCKS_BETWEEN_LOOKS: u64 = 64;

type Blocks = unsafe extern "C" fn(*const u64, *const [AtomicU32; 4], u64, u64, *mut Line) -> i32;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

thread_local! {
    static SCRATCH: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
}

/// What a launch's threads share: the grid, then a word that stops them. A block that fails sets it.
#[derive(Default)]
pub struct LaunchState([AtomicU32; 4]);

impl LaunchState {
    pub const fn new() -> Self {
        Self([const { AtomicU32::new(0) }; 4])
    }

    pub fn stop_word(&self) -> &AtomicU32 {
        &self.0[3]
    }
}

/// One entry of a module, as machine code in this process.
pub struct CpuKernel {
    pub entry: Entry,
    blocks: Blocks,
    scratch_lines: usize,
    failures: Vec<String>,
    _code: Loaded,
}

impl CpuKernel {
    /// `entry` may be left out if the module has only one.
    pub fn compile(source: &[u8], file_name: &str, entry: Option<&str>) -> Result<Self, Error> {
        Self::compile_for(&Request::default(), source, file_name, entry)
    }

    /// `request` may ask for less than this machine can do.
    pub fn compile_for(request: &Request, source: &[u8], file_name: &str, entry: Option<&str>) -> Result<Self, Error> {
        let machine = Machine::new(request)?;
        machine.check_runs_here()?;
        let (context, llvm_context) = (tilec_dialect::context(), tilec_codegen::llvm_context());
        let module = tilec_dialect::read(&context, source, file_name)?;
        let entry = choose_entry(&module, entry)?;
        erase_other_entries(&module, &entry.name);
        let (llvm, kernels) = cpu::to_llvm(&context, &module, &machine, false, &llvm_context)?;
        let kernel = kernels.into_iter().find(|kernel| kernel.name == entry.name).ok_or(Error::NoEntry)?;
        let code = Loaded::new(&machine.emit_object(&llvm)?)?;
        // SAFETY: that is the type of each kernel's function.
        let blocks = unsafe { mem::transmute::<usize, Blocks>(code.address(&kernel.function)?) };
        Ok(Self {
            entry,
            blocks,
            scratch_lines: (kernel.scratch_bytes as usize).div_ceil(size_of::<Line>()),
            failures: kernel.failures,
            _code: code,
        })
    }

    /// Runs all blocks of `grid`. Threads take them in order, so a block may wait for an earlier one.
    ///
    /// # Safety
    /// `arguments` has a number or an address for each parameter, that meets what the kernel assumes, and the kernel
    /// accesses only memory that is the caller's to lend.
    pub unsafe fn launch(&self, grid: [u32; 3], arguments: &[u64]) -> Result<(), Error> {
        // SAFETY: the caller's promises.
        unsafe { self.launch_with(grid, arguments, &LaunchState::new()) }
    }

    /// Like `launch`, but returns early, with blocks left undone, if the caller sets the stop word of `state`.
    ///
    /// # Safety
    /// As for `launch`. No other launch is using `state`.
    pub unsafe fn launch_with(&self, grid: [u32; 3], arguments: &[u64], state: &LaunchState) -> Result<(), Error> {
        assert_eq!(arguments.len(), self.entry.parameters.len());
        let count = grid.iter().fold(1, |count: u64, &extent| count.saturating_mul(extent.into()));
        let workers = count.min(threads::count() as u64);
        let (next, chunk) = (AtomicU64::new(0), (count / (workers * CHUNKS_PER_THREAD).max(1)).max(1));
        state.0.iter().zip(grid).for_each(|(word, extent)| word.store(extent, Relaxed));
        let work = |scratch: &mut Vec<Line>| {
            if scratch.capacity() < self.scratch_lines {
                *scratch = Vec::new();
                let bytes = self.scratch_lines * size_of::<Line>();
                scratch.try_reserve_exact(self.scratch_lines).map_err(|_| Error::NoMemory { bytes })?;
            }
            loop {
                let first = next.fetch_add(chunk, Relaxed);
                if first >= count {
                    return Ok(());
                }
                let end = count.min(first + chunk);
                for first in (first..end).step_by(BLOCKS_BETWEEN_LOOKS as usize) {
                    if state.stop_word().load(Relaxed) != 0 {
                        return Ok(());
                    }
                    let end = end.min(first + BLOCKS_BETWEEN_LOOKS);
                    // SAFETY: the caller vouches for the arguments, and the kernel writes its scratch before it reads it.
                    let status =
                        unsafe { (self.blocks)(arguments.as_ptr(), &state.0, first, end, scratch.as_mut_ptr()) };
                    if status != 0 {
                        state.stop_word().store(1, Relaxed);
                        return Err(Error::Assertion(self.failures[status as usize - 1].clone()));
                    }
                }
            }
        };
        threads::run(workers as usize, || SCRATCH.with_borrow_mut(work))
    }
}
