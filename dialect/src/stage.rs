//! What the compiler is doing, so that the report of an internal error can say.

use std::sync::Mutex;

/// While a kernel runs as machine code, a crash comes from the kernel's own accesses.
pub const KERNEL: &str = "kernel";

/// One for the process, since the thread that fails may be a helper of the one that entered the stage.
static CURRENT: Mutex<&str> = Mutex::new("start");

/// A stage that is a pass has the pass's name.
pub fn enter(name: &'static str) {
    if let Ok(mut current) = CURRENT.lock() {
        *current = name;
    }
}

/// Never waits, so a signal handler may call it.
pub fn current() -> &'static str {
    CURRENT.try_lock().map_or("unknown", |current| *current)
}
