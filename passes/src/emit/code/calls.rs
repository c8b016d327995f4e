//! Calls, and the addresses of symbols.

use super::{Code, Kind, Scalar};
use crate::emit::symbols::{little_endian, quoted};
use itertools::Itertools;
use melior::ir::Block;
use tilec_dialect::{cuda_tile::Signedness::Unsigned, ir::prelude::*};

fn segments(arguments: &[Scalar]) -> String {
    format!("op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: {}, 0>", arguments.len())
}

impl<'c> Code<'_, 'c> {
    /// The attributes of a call, after declaring its function.
    pub fn callee(&self, function: &str, arguments: &[Scalar<'c>], result: Option<Kind>) -> String {
        self.symbols.declare(function, &arguments.iter().map(|argument| argument.kind).join(", "), result);
        format!("callee = @{function}, {}", segments(arguments))
    }

    pub fn call(&self, function: &str, arguments: &[Scalar<'c>], result: Option<Kind>) {
        self.effect("llvm.call", &self.callee(function, arguments, result), arguments, result);
    }

    pub fn call_defined(&self, function: &str, arguments: &[Scalar<'c>], result: Kind) -> Scalar<'c> {
        let attributes = format!("callee = @{}, {}", quoted(function.as_bytes()), segments(arguments));
        self.effect("llvm.call", &attributes, arguments, Some(result)).expect("the call has a result")
    }

    /// Calls a function like `printf`, whose parameters end after the `fixed` ones.
    pub fn call_variadic(&self, function: &str, fixed: &[Scalar<'c>], more: &[Scalar<'c>]) {
        let parameters = format!("{}, ...", fixed.iter().map(|argument| argument.kind).join(", "));
        self.symbols.declare(function, &parameters, Some(Kind::I32));
        let arguments = [fixed, more].concat();
        let signature = format!("var_callee_type = !llvm.func<i32 ({parameters})>");
        let attributes = format!("callee = @{function}, {signature}, {}", segments(&arguments));
        self.effect("llvm.call", &attributes, &arguments, Some(Kind::I32));
    }

    pub fn intrinsic(&self, name: &str, arguments: &[Scalar<'c>], result: Kind) -> Scalar<'c> {
        self.pure("llvm.call_intrinsic", &format!("intrin = \"{name}\", {}", segments(arguments)), arguments, result)
    }

    pub fn run_intrinsic(&self, name: &str, arguments: &[Scalar<'c>]) {
        self.effect("llvm.call_intrinsic", &format!("intrin = \"{name}\", {}", segments(arguments)), arguments, None);
    }

    /// Computes `build` in a function of its own, which all uses with the same `role` and types share.
    pub fn outlined(
        &self,
        role: &str,
        arguments: &[Scalar<'c>],
        result: Kind,
        build: impl FnOnce(&Code<'_, 'c>, &[Scalar<'c>]) -> Scalar<'c>,
    ) -> Scalar<'c> {
        let width = arguments.iter().map(|argument| argument.width()).max().unwrap_or(1);
        let kinds = arguments.iter().map(|argument| argument.kind.vector(width)).collect_vec();
        let name = format!("__tilec_{role}_{width}x{}_{result}", arguments[0].kind);
        if self.symbols.is_new(&name) {
            let (location, more) = (Location::unknown(self.context), ", no_inline, linkage = #llvm.linkage<internal>");
            let function =
                self.symbols.function(&name, &kinds.iter().join(", "), Some(result.vector(width)), more, location);
            let inner = Code::in_function(self.symbols, function);
            let parameters = kinds.into_iter().map(|kind| inner.parameter(kind).varying()).collect_vec();
            inner.effect("llvm.return", "", &[build(&inner, &parameters)], None);
            inner.finish();
        }
        self.pure("llvm.call", &format!("callee = @{name}, {}", segments(arguments)), arguments, result)
    }

    pub fn address_of(&self, symbol: &str, kind: Kind) -> Scalar<'c> {
        self.pure("llvm.mlir.addressof", &format!("global_name = @{}", quoted(symbol.as_bytes())), &[], kind)
    }

    pub fn generic(&self, pointer: Scalar<'c>) -> Scalar<'c> {
        if pointer.kind == Kind::GENERIC {
            pointer
        } else {
            self.pure("llvm.addrspacecast", "", &[pointer], Kind::GENERIC)
        }
    }

    /// The address of `text` as a C string.
    pub fn string(&self, text: &str) -> Scalar<'c> {
        self.address_of(&self.symbols.constant(&[text.as_bytes(), &[0]].concat()), self.symbols.pointer)
    }

    /// The address of element `index` of a constant array of `kind`.
    pub fn table_element(&self, values: &[i64], kind: Kind, index: Scalar<'c>) -> Scalar<'c> {
        let contents = little_endian(values.iter().map(|&bits| bits as u64), kind.bytes());
        let table = self.address_of(&self.symbols.constant(&contents), self.symbols.pointer);
        self.element(table, kind, self.resize(index, Kind::I64, Unsigned))
    }
}

/// The entry block of a function that has no body so far.
pub(super) fn entry_block(function: OpRef) -> BlockRef {
    function.region(0).expect("a function has a region").append_block(Block::new(&[]))
}
