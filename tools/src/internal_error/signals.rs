//! The signals that a crash raises. All of this crate's `unsafe` is here.

use libc::c_int;
use std::{mem, ptr};

const CRASHES: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "a segmentation fault or stack overflow"),
    (libc::SIGBUS, "a bus error"),
    (libc::SIGILL, "an illegal instruction"),
    (libc::SIGTRAP, "a trap"),
    (libc::SIGFPE, "an arithmetic fault"),
    (libc::SIGABRT, "an abort"),
];
const HANDLER_STACK_BYTES: usize = 1 << 16;

pub fn install() {
    extern "C" fn on_crash(signal: c_int) {
        super::crashed(CRASHES.iter().find(|crash| crash.0 == signal).map_or("a signal", |crash| crash.1))
    }
    // After an overflow the thread's own stack has no room for a handler.
    let room = Box::leak(Box::<[u8]>::new_uninit_slice(HANDLER_STACK_BYTES));
    let stack = libc::stack_t { ss_sp: room.as_mut_ptr().cast(), ss_flags: 0, ss_size: room.len() };
    // SAFETY: the memory is never freed.
    unsafe { libc::sigaltstack(&stack, ptr::null_mut()) };
    CRASHES.iter().for_each(|crash| handle(crash.0, on_crash));
    // A write past `ulimit -f` then fails as on a full disk.
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

pub fn exit_after_seconds(seconds: u32) {
    extern "C" fn on_alarm(_: c_int) {
        exit_at_once()
    }
    handle(libc::SIGALRM, on_alarm);
    // SAFETY: it takes no pointer.
    unsafe { libc::alarm(seconds) };
}

/// Runs no destructor, since other threads may still use what it would destroy.
pub fn exit_at_once() -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(1) }
}

fn handle(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: zeros are a valid `sigaction`, and no handler here returns.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_ONSTACK | libc::SA_NODEFER);
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}
