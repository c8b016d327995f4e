//! The threads that run a CPU's blocks.

use crate::Error;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::{
    env,
    num::NonZero,
    process,
    sync::{LazyLock, Mutex, OnceLock, PoisonError},
    thread,
};
use tilec_codegen::host::MAX_FRAME_BYTES;

/// As for an exported kernel, `OMP_NUM_THREADS` sets it.
pub fn count() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| {
        let given = env::var("OMP_NUM_THREADS").ok().and_then(|list| list.split(',').next()?.trim().parse().ok());
        given.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
    });
    *COUNT
}

/// A forked process has none of its parent's threads, so it starts a pool of its own.
fn pool() -> Result<&'static ThreadPool, Error> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.filter(|&(owner, _)| owner == process::id()) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(count() - 1).stack_size(2 * MAX_FRAME_BYTES).build()?;
    let pool = Box::leak(Box::new(pool));
    Ok(known.insert((process::id(), pool)).1)
}

/// Runs `work` on `workers` threads at once, of which this is one, and gives the first error.
pub fn run(workers: usize, work: impl Fn() -> Result<(), Error> + Sync) -> Result<(), Error> {
    if workers <= 1 {
        return work();
    }
    let failure = OnceLock::new();
    let attempt = || _ = work().map_err(|error| failure.set(error));
    pool()?.in_place_scope(|scope| {
        (1..workers).for_each(|_| scope.spawn(|_| attempt()));
        attempt();
    });
    failure.into_inner().map_or(Ok(()), Err)
}
