//! Splits PTX into words, strings and punctuation.

use crate::Report;

/// A cursor with one token in view. At the end of the text that token is empty.
pub struct Tokens<'m> {
    text: &'m str,
    pub token: &'m str,
    /// Where `token` starts.
    pub offset: usize,
    pub line: u32,
}

impl<'m> Tokens<'m> {
    pub fn new(text: &'m str, offset: usize, line: u32) -> Self {
        let mut tokens = Self { text, token: "", offset, line };
        tokens.advance();
        tokens
    }

    /// Moves on, and returns the token that was in view.
    pub fn advance(&mut self) -> &'m str {
        let previous = self.token;
        self.offset += previous.len();
        self.skip_blanks();
        let rest = &self.text[self.offset..];
        self.token = &rest[..token_length(rest)];
        previous
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = &self.text[self.offset..];
            let length = match rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n' | b'\x0c', ..] => 1,
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                _ => return,
            };
            self.line += rest.as_bytes()[..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
            self.offset += length;
        }
    }

    pub fn text_since(&self, offset: usize) -> &'m str {
        &self.text[offset..self.offset]
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.token == token;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Report> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    pub fn expected(&self, what: &str) -> Report {
        let found: String = self.token.chars().take(60).collect();
        match found.as_str() {
            "" => self.error(format!("expected {what}, but the text ends")),
            _ => self.error(format!("expected {what}, not '{}'", found.escape_debug())),
        }
    }

    pub fn error(&self, message: String) -> Report {
        Report::at_line(self.line, message)
    }

    pub fn at_name(&self) -> bool {
        self.token.starts_with(|first: char| first.is_ascii_alphabetic() || "_$%".contains(first))
    }

    pub fn name(&mut self) -> Result<&'m str, Report> {
        if self.at_name() { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    pub fn integer(&mut self) -> Result<u64, Report> {
        let digits = self.token.trim_end_matches('U');
        let value = match digits.as_bytes() {
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
            [b'0', b'b' | b'B', ..] => u64::from_str_radix(&digits[2..], 2),
            [b'0', ..] => u64::from_str_radix(digits, 8),
            _ => digits.parse(),
        };
        let value = value.map_err(|_| self.expected("an integer"))?;
        self.advance();
        Ok(value)
    }

    pub fn small_integer(&mut self) -> Result<u32, Report> {
        let value = self.integer()?;
        value.try_into().map_err(|_| self.error(format!("{value} is too large")))
    }

    pub fn string(&mut self) -> Result<String, Report> {
        let inner = self.token.strip_prefix('"').and_then(|token| token.strip_suffix('"'));
        let text = unescape(inner.ok_or_else(|| self.expected("a string"))?);
        self.advance();
        Ok(text)
    }

    /// Items between commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Report>,
    ) -> Result<Vec<T>, Report> {
        let mut items = Vec::new();
        while self.token != close {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("',' or '{close}'")));
            }
            items.push(item(self)?);
        }
        self.advance();
        Ok(items)
    }

    /// Some directives end with their line instead of a semicolon.
    pub fn skip_rest_of_line(&mut self, line: u32) {
        while self.line == line && !self.token.is_empty() {
            self.advance();
        }
    }

    pub fn skip_braces(&mut self) -> Result<(), Report> {
        self.expect("{")?;
        let mut depth = 1;
        while depth > 0 {
            match self.advance() {
                "" => return Err(self.expected("'}'")),
                "{" => depth += 1,
                "}" => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }
}

/// An opcode with all its modifiers is one word.
fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut length = 0;
    if text.starts_with('"') {
        loop {
            length += 1;
            match bytes[length..] {
                [] | [b'\n', ..] => return length,
                [b'"', ..] => return length + 1,
                [b'\\', b'"' | b'\\', ..] => length += 1,
                _ => {}
            }
        }
    }
    let is_decimal =
        || bytes.iter().find(|byte| !matches!(byte, b'0'..=b'9' | b'.')).is_some_and(|b| b"eE".contains(b));
    loop {
        match bytes[length..] {
            [b'e' | b'E', b'+' | b'-', ..] if bytes[0].is_ascii_digit() && is_decimal() => length += 2,
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'.', ..] => length += 1,
            [b'%', ..] if length == 0 => length += 1,
            [b':', b':', ..] => length += 2,
            _ if length > 0 => return length,
            _ => return text.chars().next().map_or(0, char::len_utf8),
        }
    }
}

/// LLVM writes the bytes of a file name that are not ASCII in octal.
fn unescape(text: &str) -> String {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', byte @ (b'"' | b'\\'), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
