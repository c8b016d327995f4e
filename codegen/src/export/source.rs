//! Writes LLVM IR as text, for functions that check one thing after another.

use std::fmt::{Display, Write};

/// The size of the buffer that receives a message.
pub const ERROR_BYTES: usize = 512;

/// What a function returns on failure. `common.ll` names the exception for each.
#[derive(Clone, Copy)]
pub enum Failure {
    Type = 1,
    Value = 2,
    Runtime = 3,
}

#[derive(Default)]
pub struct Source {
    globals: String,
    functions: String,
    names: usize,
    /// What each message starts with.
    pub subject: String,
}

impl Source {
    pub fn global(&mut self, definition: impl Display) {
        _ = writeln!(self.globals, "{definition}");
    }

    pub fn line(&mut self, line: impl Display) {
        _ = writeln!(self.functions, "{line}");
    }

    /// Adds an instruction, and gives the name of its result.
    pub fn value(&mut self, instruction: impl Display) -> String {
        let name = self.fresh("%v");
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    pub fn load(&mut self, kind: &str, pointer: &str, offset: usize) -> String {
        let address = self.offset(pointer, offset);
        self.value(format_args!("load {kind}, ptr {address}"))
    }

    pub fn offset(&mut self, pointer: &str, bytes: usize) -> String {
        self.value(format_args!("getelementptr i8, ptr {pointer}, i64 {bytes}"))
    }

    /// Whether the `i32` is one of `choices`.
    pub fn is_among(&mut self, value: &str, choices: impl IntoIterator<Item = u32>) -> String {
        choices.into_iter().fold("false".to_owned(), |found, choice| {
            let is_equal = self.value(format_args!("icmp eq i32 {value}, {choice}"));
            self.value(format_args!("or i1 {found}, {is_equal}"))
        })
    }

    /// A constant that holds `bytes` and then a zero.
    pub fn constant(&mut self, bytes: impl AsRef<[u8]>, alignment: usize) -> String {
        let (name, bytes) = (self.fresh("@tilec.constant"), bytes.as_ref());
        let (length, text) = (bytes.len() + 1, escape(bytes));
        self.global(format_args!("{name} = private constant [{length} x i8] c\"{text}\\00\", align {alignment}"));
        name
    }

    /// Starts a function that returns 0 or a `Failure`, and takes `parameters` and then the buffer for a message.
    pub fn begin(&mut self, name: &str, parameters: &[String]) {
        let parameters = [parameters, &["ptr %error".to_owned()]].concat().join(", ");
        self.line(format_args!("define internal i32 {name}({parameters}) nounwind {{"));
        self.line("%has_buffer = icmp ne ptr %error, null");
        self.line(format_args!("%room = select i1 %has_buffer, i64 {ERROR_BYTES}, i64 0"));
    }

    pub fn end(&mut self, status: &str) {
        self.line(format_args!("ret i32 {status}\n}}"));
    }

    /// Returns `failure` unless `condition` holds. `message` is a format for `printf`, and `values` have their types.
    pub fn require(&mut self, condition: &str, failure: Failure, message: &str, values: &[String]) {
        let (passed, failed) = (self.fresh("passed"), self.fresh("failed"));
        let format = self.constant(format!("{}{message}", self.subject), 1);
        let values: String = values.iter().map(|value| format!(", {value}")).collect();
        self.line(format_args!("br i1 {condition}, label %{passed}, label %{failed}\n{failed}:"));
        self.value(format_args!(
            "call i32 (ptr, i64, ptr, ...) @snprintf(ptr %error, i64 %room, ptr {format}{values}) cold"
        ));
        self.line(format_args!("ret i32 {}\n{passed}:", failure as i32));
    }

    pub fn finish(self) -> String {
        self.globals + &self.functions
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}.{}", self.names)
    }
}

/// For use between quotes.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => text.push(byte.into()),
            _ => _ = write!(text, "\\{byte:02X}"),
        }
    }
    text
}
