//! The members of the module that is being built.

use super::code::{Kind, parse_attributes};
use crate::hardware::{cpu::Processor, wgmma::PANEL_ALIGNMENT};
use melior::ir::{Region, operation::OperationBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use tilec_dialect::{
    cuda_tile::{Number, ops::Global},
    ir::prelude::*,
    tile_gpu::Shaped,
};

/// A string attribute's text.
pub fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

pub fn little_endian(elements: impl Iterator<Item = u64>, element_bytes: u32) -> Vec<u8> {
    elements.flat_map(|bits| bits.to_le_bytes().into_iter().take(element_bytes as usize)).collect()
}

enum Contents<'a> {
    Zeros(usize),
    Bytes(&'a [u8]),
}

pub struct Symbols<'c> {
    pub context: &'c Context,
    pub processor: Processor,
    /// To a global, or to what a kernel is given.
    pub pointer: Kind,
    body: BlockRef<'c>,
    declared: RefCell<FxHashSet<String>>,
    constants: RefCell<FxHashMap<Vec<u8>, String>>,
}

impl<'c> Symbols<'c> {
    pub fn new(context: &'c Context, processor: Processor, body: BlockRef<'c>) -> Self {
        let pointer = processor.gpu().map_or(Kind::GENERIC, |_| Kind::GLOBAL);
        Self { context, processor, pointer, body, declared: Default::default(), constants: Default::default() }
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
        parameters: &str,
        result: Option<Kind>,
        more: &str,
        location: Location<'c>,
    ) -> OpRef<'c> {
        let result = result.map_or("void".into(), |kind| kind.to_string());
        self.add("llvm.func", name, &format!("function_type = !llvm.func<{result} ({parameters})>{more}"), location)
    }

    /// True the first time that it is asked about `name`.
    pub fn is_new(&self, name: &str) -> bool {
        self.declared.borrow_mut().insert(name.into())
    }

    pub fn declare(&self, name: &str, parameters: &str, result: Option<Kind>) {
        if self.is_new(name) {
            self.function(name, parameters, result, "", Location::unknown(self.context));
        }
    }

    fn variable(&self, name: &str, bytes: usize, space: u32, alignment: u64, linkage: &str, more: &str) {
        let place = format!("addr_space = {space} : i32, alignment = {alignment}, linkage = #llvm.linkage<{linkage}>");
        let attributes = format!("global_type = !llvm.array<{bytes} x i8>, {place}{more}");
        self.add("llvm.mlir.global", name, &attributes, Location::unknown(self.context));
    }

    /// A pointer that the C library defines.
    pub fn import(&self, name: &str) {
        if self.is_new(name) {
            self.variable(name, 8, 0, 8, "external", "");
        }
    }

    pub fn define(&self, name: &str, global: Global, is_public: bool) {
        let bytes = Shaped::of_type(global.value().tile().into()).map_or(1, |tile| tile.element().bytes());
        let alignment = (global.alignment() as u64).max(bytes.into());
        if global.value().splat() == Some(0) {
            let count = global.value().tile().shape().iter().product::<i64>() as usize;
            return self.global(name, Contents::Zeros(count * bytes as usize), alignment, is_public);
        }
        let elements = global.value().elements();
        let contents = match Number::of(global.value().tile().element()).map(Number::bits) {
            Some(4) => {
                elements.chunks(2).map(|pair| pair.iter().rev().fold(0, |byte, &half| byte << 4 | half as u8)).collect()
            }
            _ => little_endian(elements.into_iter(), bytes),
        };
        self.global(name, Contents::Bytes(&contents), alignment, is_public);
    }

    /// An `i64` that other modules can read.
    pub fn export(&self, name: &str, number: u64) {
        self.global(name, Contents::Bytes(&number.to_le_bytes()), 8, true);
    }

    fn space(&self) -> u32 {
        self.processor.gpu().is_some().into()
    }

    fn global(&self, name: &str, contents: Contents, alignment: u64, is_public: bool) {
        let (bytes, value) = match contents {
            Contents::Zeros(bytes) => (bytes, "#llvm.zero".into()),
            Contents::Bytes(contents) => (contents.len(), quoted(contents)),
        };
        self.variable(
            name,
            bytes,
            self.space(),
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
                self.space(),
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
