//! Launches on this machine's own cores.

use crate::{Entry, Error, kernel::choose_entry, threads};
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

type Blocks = unsafe extern "C" fn(*const u64, *const [AtomicU32; 4], u64, u64, *mut Line) -> i32;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

thread_local! {
    static SCRATCH: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) };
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
        assert_eq!(arguments.len(), self.entry.parameters.len());
        let count = grid.iter().fold(1, |count: u64, &extent| count.saturating_mul(extent.into()));
        let workers = count.min(threads::count() as u64);
        let (next, chunk) = (AtomicU64::new(0), (count / (workers * CHUNKS_PER_THREAD).max(1)).max(1));
        // A block that fails sets the last word, for those that wait for it.
        let shared = [grid[0], grid[1], grid[2], 0].map(AtomicU32::new);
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
                // SAFETY: the caller vouches for the arguments, and the kernel writes its scratch before it reads it.
                let status = unsafe { (self.blocks)(arguments.as_ptr(), &shared, first, end, scratch.as_mut_ptr()) };
                if status != 0 {
                    next.store(count, Relaxed);
                    return Err(Error::Assertion(self.failures[status as usize - 1].clone()));
                }
            }
        };
        threads::run(workers as usize, || SCRATCH.with_borrow_mut(work))
    }
}
