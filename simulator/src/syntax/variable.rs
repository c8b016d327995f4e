//! Declarations of registers, parameters and variables.

use super::{
    literal::{Literal, parse_offset},
    tokens::Tokens,
};
use crate::{Report, number::Type};

const LARGEST_VARIABLE: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Register,
    Parameter,
    Local,
    Shared,
    Global,
    Constant,
}

pub struct Variable {
    pub name: String,
    pub line: u32,
    pub storage: Storage,
    pub element: Type,
    pub alignment: u64,
    /// 0 for an array of unstated length.
    pub bytes: u64,
    /// `%r<8>` declares `%r0` to `%r7`.
    pub numbered: Option<u32>,
    pub initializer: Vec<Initial>,
}

/// One element of an initializer.
pub enum Initial {
    Literal(Literal),
    /// A variable's address, shifted right.
    Address {
        name: String,
        generic: bool,
        offset: u64,
        shift: u32,
    },
}

/// What comes before the names in a declaration.
pub(super) struct Qualifiers {
    storage: Storage,
    element: Type,
    vector: u64,
    alignment: Option<u64>,
}

impl Storage {
    pub(super) fn starting(word: &str) -> Option<Self> {
        Some(match word.strip_prefix('.')?.split('.').next()? {
            "reg" => Self::Register,
            "param" => Self::Parameter,
            "local" => Self::Local,
            "shared" => Self::Shared,
            "global" => Self::Global,
            "const" => Self::Constant,
            _ => return None,
        })
    }
}

impl Qualifiers {
    pub(super) fn parse(tokens: &mut Tokens) -> Result<Self, Report> {
        let storage = Storage::starting(tokens.token).ok_or_else(|| tokens.expected("a declaration"))?;
        let (mut element, mut vector, mut alignment, mut is_pointer) = (None, 1, None, false);
        while tokens.token.starts_with('.') {
            for word in tokens.advance().split('.').skip(1) {
                match word {
                    "reg" | "param" | "local" | "shared" | "global" | "const" => {}
                    "ptr" => is_pointer = true,
                    "v2" if storage != Storage::Register => vector = 2,
                    "v4" if storage != Storage::Register => vector = 4,
                    // After `.ptr` it speaks of what the parameter points to.
                    "align" => alignment = Some(tokens.small_integer()?.into()).filter(|_| !is_pointer).or(alignment),
                    _ => {
                        let unknown = || tokens.error(format!("unknown '.{word}' in a declaration"));
                        element = Some(Type::named(word).ok_or_else(unknown)?);
                    }
                }
            }
        }
        if alignment.is_some_and(|alignment: u64| !alignment.is_power_of_two()) {
            return Err(tokens.error("an alignment must be a power of two".to_owned()));
        }
        Ok(Self { storage, element: element.ok_or_else(|| tokens.expected("a type"))?, vector, alignment })
    }

    pub(super) fn variable(&self, tokens: &mut Tokens) -> Result<Variable, Report> {
        let (line, name) = (tokens.line, tokens.name()?.to_owned());
        let mut numbered = None;
        if tokens.eat("<") {
            numbered = Some(tokens.small_integer()?);
            tokens.expect(">")?;
        }
        let element_bytes = self.element.bytes() as u64;
        let mut bytes = element_bytes * self.vector;
        let alignment = self.alignment.unwrap_or(bytes);
        while tokens.eat("[") {
            bytes = bytes.saturating_mul(if tokens.token == "]" { 0 } else { tokens.integer()? });
            tokens.expect("]")?;
        }
        let initializer = if tokens.eat("=") { parse_initializer(tokens)? } else { Vec::new() };
        let initialized_bytes = initializer.len() as u64 * element_bytes;
        if bytes == 0 {
            bytes = initialized_bytes;
        }
        if bytes > LARGEST_VARIABLE {
            return Err(Report::at_line(line, format!("'{name}' is larger than the simulator's limit of 1 GiB")));
        }
        if initialized_bytes > bytes {
            return Err(Report::at_line(line, format!("'{name}' has more initial values than elements")));
        }
        let Self { storage, element, .. } = *self;
        Ok(Variable { name, line, storage, element, alignment, bytes, numbered, initializer })
    }
}

impl Variable {
    pub fn is_dynamic_shared(&self) -> bool {
        self.storage == Storage::Shared && self.bytes == 0
    }

    /// A whole declaration, with its semicolon.
    pub(super) fn parse_all(tokens: &mut Tokens) -> Result<Vec<Self>, Report> {
        let qualifiers = Qualifiers::parse(tokens)?;
        tokens.list(";", |tokens| qualifiers.variable(tokens))
    }
}

fn parse_initializer(tokens: &mut Tokens) -> Result<Vec<Initial>, Report> {
    if tokens.eat("{") { tokens.list("}", parse_initial) } else { Ok(vec![parse_initial(tokens)?]) }
}

fn parse_initial(tokens: &mut Tokens) -> Result<Initial, Report> {
    if tokens.at_name() {
        return parse_address(tokens, 0);
    }
    match Literal::parse(tokens)? {
        // `0xFF00(name)` is the second byte of an address.
        Literal::Integer(mask @ 1..) if tokens.eat("(") => {
            let byte = parse_address(tokens, mask.trailing_zeros())?;
            tokens.expect(")").map(|()| byte)
        }
        literal => Ok(Initial::Literal(literal)),
    }
}

fn parse_address(tokens: &mut Tokens, shift: u32) -> Result<Initial, Report> {
    let mut name = tokens.name()?;
    let generic = name == "generic" && tokens.eat("(");
    if generic {
        name = tokens.name()?;
        tokens.expect(")")?;
    }
    Ok(Initial::Address { name: name.to_owned(), generic, offset: parse_offset(tokens)?, shift })
}
