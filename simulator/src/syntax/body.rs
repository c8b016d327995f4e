//! The statements of a function.

use super::{
    literal::{Literal, parse_offset},
    tokens::Tokens,
    variable::{Storage, Variable},
};
use crate::Report;

pub enum Statement<'m> {
    Open,
    Close,
    Declaration(Vec<Variable>),
    Label(&'m str),
    BranchTable(&'m str, Vec<&'m str>),
    Instruction(Instruction<'m>),
}

pub struct Instruction<'m> {
    pub origin: Origin<'m>,
    pub guard: Option<Operand<'m>>,
    pub operands: Vec<Operand<'m>>,
    /// From `.pragma "used_bytes_mask"`, else all ones.
    pub used_bytes: u32,
}

#[derive(Clone, Copy)]
pub struct Origin<'m> {
    pub line: u32,
    pub text: &'m str,
    /// With its modifiers.
    pub opcode: &'m str,
    /// File, line and column, from `.loc`.
    pub source: Option<[u32; 3]>,
}

pub enum Operand<'m> {
    /// With an offset.
    Name(&'m str, u64),
    Negated(&'m str),
    Literal(Literal),
    /// `a|b`
    Pair(&'m str, &'m str),
    /// In braces or, in a call, parentheses.
    List(Vec<Operand<'m>>),
    /// In brackets. TMA's have several parts.
    Address(Vec<Operand<'m>>),
}

/// Reads from an opening brace to the one that closes it.
pub struct Statements<'m> {
    tokens: Tokens<'m>,
    source: Option<[u32; 3]>,
    depth: usize,
}

impl<'m> Statements<'m> {
    pub(super) fn new(tokens: Tokens<'m>) -> Self {
        Self { tokens, source: None, depth: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.depth == 0
    }

    /// Where the next statement would be, for the return that the end of a function implies.
    pub fn implied_return(&self) -> Instruction<'m> {
        let origin = Origin { line: self.tokens.line, text: "ret", opcode: "ret", source: self.source };
        Instruction { origin, guard: None, operands: Vec::new(), used_bytes: u32::MAX }
    }

    pub fn read(&mut self) -> Result<Statement<'m>, Report> {
        let (tokens, mut used_bytes) = (&mut self.tokens, u32::MAX);
        loop {
            let line = tokens.line;
            if tokens.eat(".loc") {
                let source = [tokens.small_integer()?, tokens.small_integer()?, tokens.small_integer()?];
                self.source = Some(source).filter(|&[_, line, _]| line != 0);
                if tokens.token == "," {
                    tokens.skip_rest_of_line(line);
                }
            } else if tokens.eat(".pragma") {
                for pragma in tokens.list(";", Tokens::string)? {
                    if let Some(mask) = pragma.strip_prefix("used_bytes_mask") {
                        used_bytes = Tokens::new(mask, 0, line).small_integer()?;
                    }
                }
            } else if !tokens.eat(";") {
                break;
            }
        }
        if tokens.eat("{") {
            self.depth += 1;
            Ok(Statement::Open)
        } else if tokens.eat("}") {
            self.depth -= 1;
            Ok(Statement::Close)
        } else if Storage::starting(tokens.token).is_some() {
            Variable::parse_all(tokens).map(Statement::Declaration)
        } else {
            self.label_or_instruction(used_bytes)
        }
    }

    fn label_or_instruction(&mut self, used_bytes: u32) -> Result<Statement<'m>, Report> {
        let tokens = &mut self.tokens;
        let (line, start) = (tokens.line, tokens.offset);
        let guard = match tokens.eat("@") {
            true if tokens.eat("!") => Some(Operand::Negated(tokens.name()?)),
            true => Some(Operand::Name(tokens.name()?, 0)),
            false => None,
        };
        let word = tokens.name().map_err(|_| tokens.expected("an instruction"))?;
        if guard.is_none() && tokens.eat(":") {
            let directive = tokens.token;
            return match directive {
                ".callprototype" | ".calltargets" => Err(tokens.error("indirect calls are not simulated".to_owned())),
                _ if tokens.eat(".branchtargets") => Ok(Statement::BranchTable(word, tokens.list(";", Tokens::name)?)),
                _ => Ok(Statement::Label(word)),
            };
        }
        let operands = tokens.list(";", |tokens| parse_operand(tokens, 0))?;
        let text = tokens.text_since(start).split(';').next().unwrap_or_default();
        let origin = Origin { line, text, opcode: word, source: self.source };
        Ok(Statement::Instruction(Instruction { origin, guard, operands, used_bytes }))
    }
}

fn parse_operand<'m>(tokens: &mut Tokens<'m>, depth: u32) -> Result<Operand<'m>, Report> {
    let inner = |tokens: &mut Tokens<'m>| parse_operand(tokens, depth + 1);
    let first = tokens.token;
    Ok(match first {
        "{" if depth < 2 && tokens.eat("{") => Operand::List(tokens.list("}", inner)?),
        "(" if depth == 0 && tokens.eat("(") => Operand::List(tokens.list(")", inner)?),
        "[" if depth == 0 && tokens.eat("[") => Operand::Address(tokens.list("]", inner)?),
        _ if tokens.eat("!") => Operand::Negated(tokens.name()?),
        _ if tokens.at_name() => match tokens.advance() {
            first if tokens.eat("|") => Operand::Pair(first, tokens.name()?),
            name => Operand::Name(name, parse_offset(tokens)?),
        },
        _ => Operand::Literal(match Literal::parse(tokens)? {
            Literal::Integer(value) => Literal::Integer(value.wrapping_add(parse_offset(tokens)?)),
            float => float,
        }),
    })
}
