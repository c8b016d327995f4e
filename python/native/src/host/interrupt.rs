//! Ctrl-C during a launch. Python's own handler only leaves a note, which is not read until the kernel has ended.

use libc::{SIGINT, c_int};
use std::{
    mem, ptr,
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::SeqCst},
};
use tilec_runtime::LaunchState;

const PATIENCE_SECONDS: libc::time_t = 3;
const LAST_WORDS: &str = "\nerror: interrupted in a block of a kernel, which can be stopped only with its process\n";

static STATE: LaunchState = LaunchState::new();
static THREAD: AtomicU64 = AtomicU64::new(0);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
static TIMER: AtomicPtr<libc::c_void> = AtomicPtr::new(ptr::null_mut());

/// Runs a launch that Ctrl-C stops, and then passes the signal on to Python. Only the main thread may call this.
pub fn interruptibly(launch: impl FnOnce(&LaunchState) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let _watch = Watch::start();
    launch(&STATE)?;
    anyhow::ensure!(!IS_INTERRUPTED.load(SeqCst), "the launch was interrupted");
    Ok(())
}

struct Watch(libc::sigaction);

impl Watch {
    fn start() -> Self {
        STATE.stop_word().store(0, SeqCst);
        // SAFETY: zeros are a valid `sigaction`, and `on_interrupt` has a handler's type.
        unsafe {
            THREAD.store(libc::pthread_self(), SeqCst);
            let [mut ours, mut previous]: [libc::sigaction; 2] = mem::zeroed();
            ours.sa_sigaction = on_interrupt as *const () as usize;
            libc::sigaction(SIGINT, &ours, &mut previous);
            Self(previous)
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // SAFETY: this puts back what was there, and the handler has made the timer.
        unsafe {
            libc::sigaction(SIGINT, &self.0, ptr::null_mut());
            if IS_INTERRUPTED.swap(false, SeqCst) {
                libc::timer_delete(TIMER.load(SeqCst));
                libc::raise(SIGINT);
            }
        }
    }
}

/// Asks the launch to stop. A timer repeats the signal, which then ends the process.
extern "C" fn on_interrupt(_: c_int) {
    // SAFETY: each of these is a plain system call.
    unsafe {
        if libc::pthread_self() != THREAD.load(SeqCst) {
            libc::pthread_kill(THREAD.load(SeqCst), SIGINT);
        } else if IS_INTERRUPTED.swap(true, SeqCst) {
            libc::write(libc::STDERR_FILENO, LAST_WORDS.as_ptr().cast(), LAST_WORDS.len());
            libc::signal(SIGINT, libc::SIG_DFL);
            libc::raise(SIGINT);
        } else {
            STATE.stop_word().store(1, SeqCst);
            let (mut event, mut delay): (libc::sigevent, libc::itimerspec) = mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, SIGINT);
            delay.it_value.tv_sec = PATIENCE_SECONDS;
            libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, TIMER.as_ptr());
            libc::timer_settime(TIMER.load(SeqCst), 0, &delay, ptr::null_mut());
        }
    }
}
