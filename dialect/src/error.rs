use crate::{Position, ffi, ir::prelude::*};
use melior::diagnostic::{Diagnostic, DiagnosticSeverity};
use std::{cell::RefCell, fmt, rc::Rc};

/// What is wrong with some IR, and where in its source.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    position: Option<Position>,
    message: String,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { position: None, message: message.into() }
    }

    pub fn at(location: Location, message: impl Into<String>) -> Self {
        Self { position: Position::of(location), message: message.into() }
    }

    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    /// Reports it as a diagnostic: at `fallback`, if it has no position.
    pub fn emit(&self, fallback: Location) {
        ffi::with_context(fallback.context(), |context| {
            ffi::emit_error(self.position().map_or(fallback, |position| position.to_location(context)), &self.message)
        })
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = &self.position {
            write!(formatter, "{position}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

/// Runs `work`, which gives `None` if it fails. The first error that MLIR reported then says why.
pub fn capture<T>(context: &Context, work: impl FnOnce() -> Option<T>) -> Result<T, Error> {
    let first = Rc::new(RefCell::new(None));
    let (slot, owner) = (Rc::clone(&first), this_thread());
    let handler = context.attach_diagnostic_handler(move |diagnostic: Diagnostic| {
        // A pass manager may run other work in this context meanwhile.
        let is_error = this_thread() == owner && matches!(diagnostic.severity(), DiagnosticSeverity::Error);
        if is_error {
            slot.borrow_mut().get_or_insert_with(|| Error::at(diagnostic.location(), message_of(&diagnostic)));
        }
        is_error
    });
    let result = work();
    context.detach_diagnostic_handler(handler);
    result.ok_or_else(|| first.take().unwrap_or_else(|| Error::new("MLIR failed without saying why")))
}

/// `thread::current` would leave an allocation behind in a C program's main thread.
fn this_thread() -> *const u8 {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(std::ptr::from_ref)
}

/// Formatting stops early at bytes that are not UTF-8, where `to_string` would panic.
fn message_of(diagnostic: &Diagnostic) -> String {
    let mut message = String::new();
    if fmt::write(&mut message, format_args!("{diagnostic}")).is_err() {
        message.push_str("(text that is not UTF-8)");
    }
    message
}
