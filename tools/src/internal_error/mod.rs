//! A failure that is not the user's doing names its stage, saves a reproducer and ends the process with status 1.

mod reproducer;
mod signals;

use std::{
    fmt::Display,
    io::{self, Write},
    panic,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};
use tilec_dialect::stage;

/// Takes over panics, LLVM's fatal errors, and crashes in C++.
pub fn install() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|location| format!(", at {location}")).unwrap_or_default();
        report(&format_args!("{}{place}", panic.payload_as_str().unwrap_or("a panic")))
    }));
    tilec_codegen::on_llvm_failure(llvm_failed);
    signals::install();
}

/// Whether a later stage refused what an earlier one made.
pub fn is_internal(error: &anyhow::Error) -> bool {
    let codegen = match error.downcast_ref() {
        Some(tilec_runtime::Error::Codegen(inner)) => Some(inner),
        _ => error.downcast_ref(),
    };
    matches!(codegen, Some(tilec_codegen::Error::Llvm(_) | tilec_codegen::Error::Ptxas { .. }))
}

/// The heap may be damaged and the stack small, so the first line needs neither, and a new thread does the rest.
pub fn report(cause: &dyn Display) -> ! {
    claim_the_exit();
    _ = writeln!(io::stderr(), "error: internal error in stage '{}': {cause}", stage::current());
    let note = || match reproducer::save() {
        Ok(script) => writeln!(io::stderr(), "note: to repeat it for a bug report, run: sh {}", script.display()),
        Err(error) => writeln!(io::stderr(), "note: cannot save a reproducer: {error}"),
    };
    _ = thread::Builder::new().spawn(note).map(thread::JoinHandle::join);
    signals::exit_at_once()
}

/// To LLVM a closed pipe or a full disk is fatal too.
fn llvm_failed(reason: &str) -> ! {
    let Some(cause) = reason.strip_prefix("IO failure on output stream: ") else {
        report(&format_args!("LLVM failed: {reason}"))
    };
    _ = writeln!(io::stderr(), "error: cannot write the output: {cause}");
    signals::exit_at_once()
}

fn crashed(cause: &str) -> ! {
    if stage::current() != stage::KERNEL {
        report(&cause);
    }
    claim_the_exit();
    _ = writeln!(io::stderr(), "error: the kernel crashed with {cause}; --device=sim names an access out of bounds");
    signals::exit_at_once()
}

/// Of several threads that fail, the first reports. If it fails again or hangs, the process still ends.
fn claim_the_exit() {
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    while IS_CLAIMED.swap(true, Ordering::Relaxed) {
        thread::sleep(std::time::Duration::MAX);
    }
    signals::exit_after_seconds(10);
}
