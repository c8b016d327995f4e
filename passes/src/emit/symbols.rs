//! The members of the `gpu.module` that is being built.

use super::code::{Kind, parse_attributes};
use crate::hardware::wgmma::PANEL_ALIGNMENT;
use itertools::Itertools;
use melior::ir::{Region, attribute::StringAttribute, operation::OperationBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use tilec_dialect::{Error, ir::prelude::*};

/// A string attribute's text.
pub fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// A kernel or a global keeps its name in PTX, so it cannot have one that the compiler needs.
pub fn check_names(members: &[OpRef]) -> Result<(), Error> {
    let name = |member: &OpRef| Some(StringAttribute::try_from(member.attribute("sym_name").ok()?).ok()?.to_string());
    for (member, quoted) in members.iter().filter_map(|member| Some((member, name(member)?))) {
        let name = quoted.trim_matches('"');
        let is_parameter = name.rsplit_once("_param_").is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        if is_parameter
            || name.starts_with("__tilec_")
            || name.starts_with("__nv_")
            || matches!(name, "vprintf" | "__assertfail")
        {
            return Err(Error::at(member.location(), format!("the name {quoted} is taken in PTX; choose another")));
        }
    }
    Ok(())
}

pub enum Contents<'a> {
    Zeros(usize),
    Bytes(&'a [u8]),
}

pub struct Symbols<'c> {
    pub context: &'c Context,
    body: BlockRef<'c>,
    declared: RefCell<FxHashSet<String>>,
    constants: RefCell<FxHashMap<Vec<u8>, String>>,
}

impl<'c> Symbols<'c> {
    pub fn new(context: &'c Context, body: BlockRef<'c>) -> Self {
        Self { context, body, declared: Default::default(), constants: Default::default() }
    }

    fn add(&self, op: &str, name: &str, attributes: &str, location: Location<'c>) -> OpRef<'c> {
        let attributes =
            parse_attributes(self.context, &format!("sym_name = {}, {attributes}", quoted(name.as_bytes())));
        let member = OperationBuilder::new(op, location).add_attributes(&attributes).add_regions([Region::new()]);
        self.body.append_operation(member.build().expect("a symbol has no results"))
    }

    /// A function without a body so far. `more` is empty, or further attributes after a comma.
    pub fn function(
        &self,
        name: &str,
        mut parameters: impl Iterator<Item = Kind>,
        result: Option<Kind>,
        more: &str,
        location: Location<'c>,
    ) -> OpRef<'c> {
        let result = result.map_or("void".into(), |kind| kind.to_string());
        self.add(
            "llvm.func",
            name,
            &format!("function_type = !llvm.func<{result} ({})>{more}", parameters.join(", ")),
            location,
        )
    }

    pub fn declare(&self, name: &str, parameters: impl Iterator<Item = Kind>, result: Option<Kind>) {
        if self.declared.borrow_mut().insert(name.into()) {
            self.function(name, parameters, result, "", Location::unknown(self.context));
        }
    }

    fn variable(&self, name: &str, bytes: usize, space: u32, alignment: u64, linkage: &str, more: &str) {
        let place = format!("addr_space = {space} : i32, alignment = {alignment}, linkage = #llvm.linkage<{linkage}>");
        let attributes = format!("global_type = !llvm.array<{bytes} x i8>, {place}{more}");
        self.add("llvm.mlir.global", name, &attributes, Location::unknown(self.context));
    }

    pub fn global(&self, name: &str, contents: Contents, alignment: u64, is_public: bool) {
        let (bytes, value) = match contents {
            Contents::Zeros(bytes) => (bytes, "#llvm.zero".into()),
            Contents::Bytes(contents) => (contents.len(), quoted(contents)),
        };
        self.variable(
            name,
            bytes,
            1,
            alignment,
            if is_public { "external" } else { "internal" },
            &format!(", value = {value}"),
        );
    }

    /// The name of a global that holds `contents`.
    pub fn constant(&self, contents: &[u8]) -> String {
        let mut constants = self.constants.borrow_mut();
        let name = format!("__tilec_constant_{}", constants.len());
        let define = || {
            self.variable(
                &name,
                contents.len(),
                1,
                8,
                "internal",
                &format!(", constant, value = {}", quoted(contents)),
            );
            name
        };
        constants.entry(contents.into()).or_insert_with(define).clone()
    }

    /// The name of a global that starts as zeros.
    pub fn zeroed(&self, role: &str, bytes: u64, alignment: u64) -> String {
        let name = format!("__tilec_{role}");
        self.global(&name, Contents::Zeros(bytes as usize), alignment, false);
        name
    }

    /// The name of a kernel's shared memory.
    pub fn shared(&self, kernel: &str, bytes: u32) -> String {
        let name = format!("__tilec_shared_{kernel}");
        self.variable(&name, bytes as usize, 3, PANEL_ALIGNMENT.into(), "internal", "");
        name
    }
}
