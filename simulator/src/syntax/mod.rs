//! Reads a module's declarations. A function's body is read only when a launch needs it.

mod body;
mod literal;
mod tokens;
mod variable;

pub use body::{Instruction, Operand, Origin, Statement, Statements};
pub use literal::Literal;
pub use variable::{Initial, Storage, Variable};

use crate::Report;
use rustc_hash::FxHashMap;
use tokens::Tokens;
use variable::Qualifiers;

/// A PTX file.
#[derive(Default)]
pub struct Module {
    text: String,
    pub(crate) target: String,
    pub(crate) variables: Vec<Variable>,
    /// Those with a body.
    pub(crate) functions: Vec<Function>,
    pub(crate) files: FxHashMap<u32, String>,
}

/// A kernel.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    /// In bytes.
    pub parameter_sizes: Vec<usize>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
}

pub struct Function {
    pub name: String,
    pub entry: Option<Entry>,
    /// From `.maxntid`.
    pub largest_block: Option<[u32; 3]>,
    pub parameters: Vec<Variable>,
    pub results: Vec<Variable>,
    /// The offset and line of the opening brace.
    body: (usize, u32),
}

impl Module {
    pub fn parse(ptx: &str) -> Result<Self, Report> {
        let text = ptx.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let mut module = Self { text: text.to_owned(), ..Self::default() };
        let tokens = &mut Tokens::new(text, 0, 1);
        if text.contains('\0') {
            return Err(Report("this is not PTX in ASCII or UTF-8: it has zero bytes, as UTF-16 does".to_owned()));
        }
        tokens.expect(".version")?;
        tokens.advance();
        while !tokens.token.is_empty() {
            module.parse_directive(tokens)?;
        }
        Ok(module)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.functions.iter().filter_map(|function| function.entry.as_ref())
    }

    pub(crate) fn statements(&self, function: &Function) -> Statements<'_> {
        Statements::new(Tokens::new(&self.text, function.body.0, function.body.1))
    }

    fn parse_directive(&mut self, tokens: &mut Tokens) -> Result<(), Report> {
        if Storage::starting(tokens.token).is_some() {
            self.variables.extend(Variable::parse_all(tokens)?);
            return Ok(());
        }
        let (line, unknown) = (tokens.line, tokens.expected("a directive"));
        match tokens.advance() {
            ".visible" | ".extern" | ".weak" | ".common" | ";" => {}
            ".target" => {
                self.target = tokens.name()?.to_owned();
                while tokens.eat(",") {
                    tokens.name()?;
                }
            }
            ".address_size" => tokens.expect("64")?,
            ".file" => {
                let (number, mut path) = (tokens.small_integer()?, tokens.string()?);
                if tokens.token.starts_with('"') {
                    path = format!("{path}/{}", tokens.string()?);
                }
                self.files.insert(number, path);
                if tokens.token == "," {
                    tokens.skip_rest_of_line(line);
                }
            }
            ".section" => {
                tokens.advance();
                tokens.skip_braces()?;
            }
            ".pragma" => drop(tokens.list(";", Tokens::string)?),
            kind @ (".entry" | ".func") => self.functions.extend(Function::parse(tokens, kind == ".entry")?),
            _ => return Err(unknown),
        }
        Ok(())
    }
}

impl Function {
    /// `None` for one that is only declared.
    fn parse(tokens: &mut Tokens, is_entry: bool) -> Result<Option<Self>, Report> {
        let results = parse_parameters(tokens)?;
        let name = tokens.name()?.to_owned();
        let parameters = parse_parameters(tokens)?;
        let (mut required_block, mut largest_block) = (None, None);
        while tokens.token.starts_with('.') {
            match tokens.advance() {
                ".reqntid" => required_block = Some(parse_extents(tokens)?),
                ".maxntid" => largest_block = Some(parse_extents(tokens)?),
                ".minnctapersm" | ".maxnreg" | ".maxclusterrank" | ".reqnctapercluster" => _ = parse_extents(tokens)?,
                ".noreturn" | ".explicitcluster" | ".blocksareclusters" => {}
                ".pragma" => drop(tokens.list(";", Tokens::string)?),
                other => return Err(tokens.error(format!("unknown directive '{other}'"))),
            }
        }
        if tokens.eat(";") {
            return Ok(None);
        }
        let body = (tokens.offset, tokens.line);
        tokens.skip_braces()?;
        let parameter_sizes = parameters.iter().map(|parameter| parameter.bytes as usize).collect();
        let entry = is_entry.then(|| Entry { name: name.clone(), parameter_sizes, required_block });
        Ok(Some(Self { name, entry, largest_block, parameters, results, body }))
    }
}

fn parse_parameters(tokens: &mut Tokens) -> Result<Vec<Variable>, Report> {
    if !tokens.eat("(") {
        return Ok(Vec::new());
    }
    tokens.list(")", |tokens| match Storage::starting(tokens.token) {
        Some(Storage::Parameter) => Qualifiers::parse(tokens)?.variable(tokens),
        _ => Err(tokens.expected("'.param'")),
    })
}

fn parse_extents(tokens: &mut Tokens) -> Result<[u32; 3], Report> {
    let mut extents = [tokens.small_integer()?, 1, 1];
    for extent in &mut extents[1..] {
        if tokens.eat(",") {
            *extent = tokens.small_integer()?;
        }
    }
    Ok(extents)
}
