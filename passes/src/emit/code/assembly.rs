//! Inline PTX, for instructions that LLVM lacks or cannot predicate.

use super::{Code, Kind, Scalar, Unit};
use crate::emit::symbols::quoted;
use itertools::{Itertools, chain};
use std::cell::RefCell;
use tilec_dialect::cuda_tile::Signedness::Unsigned;

/// Collects the operands of a piece of PTX while its text is written.
pub struct Assembly<'a, 'c> {
    code: &'a Code<'a, 'c>,
    output: Kind,
    output_count: usize,
    inputs: RefCell<Vec<(Scalar<'c>, String)>>,
}

/// PTX has no registers of one byte.
fn register_kind(kind: Kind) -> Kind {
    if kind == Kind::I8 { Kind::I16 } else { kind }
}

/// The letter that asks for a register of this kind.
fn constraint(kind: Kind) -> &'static str {
    match (kind.unit, register_kind(kind).bits()) {
        (Unit::F32, _) => "f",
        (Unit::F64, _) => "d",
        (_, 1) => "b",
        (_, 16) => "h",
        (_, 32) => "r",
        _ => "l",
    }
}

fn braced(names: Vec<String>) -> String {
    if names.len() == 1 { names.concat() } else { format!("{{{}}}", names.join(", ")) }
}

impl<'c> Code<'_, 'c> {
    /// PTX with `count` results of one kind.
    pub fn assembly_for(&self, output: Kind, count: usize) -> Assembly<'_, 'c> {
        Assembly { code: self, output, output_count: count, inputs: Default::default() }
    }

    pub fn assembly(&self) -> Assembly<'_, 'c> {
        self.assembly_for(Kind::I32, 0)
    }

    /// One instruction that only computes.
    pub fn instruction(&self, opcode: &str, operands: &[Scalar<'c>], result: Kind) -> Scalar<'c> {
        let ptx = self.assembly_for(result, 1);
        let inputs = operands.iter().map(|&operand| ptx.input(operand)).join(", ");
        ptx.compute(&format!("{opcode} $0, {inputs};"))[0]
    }
}

impl<'c> Assembly<'_, 'c> {
    fn operand(&self, value: Scalar<'c>, constraint: &str) -> String {
        let mut inputs = self.inputs.borrow_mut();
        inputs.push((self.code.resize(value, register_kind(value.kind), Unsigned), constraint.into()));
        format!("${}", self.output_count + inputs.len() - 1)
    }

    pub fn input(&self, value: Scalar<'c>) -> String {
        self.operand(value, constraint(value.kind))
    }

    /// One operand, or several in braces.
    pub fn inputs(&self, values: &[Scalar<'c>]) -> String {
        braced(values.iter().map(|&value| self.input(value)).collect())
    }

    pub fn outputs(&self) -> String {
        braced((0..self.output_count).map(|index| format!("${index}")).collect())
    }

    /// A register and an immediate offset, in brackets.
    pub fn address(&self, pointer: Scalar<'c>) -> String {
        let address = if pointer.kind == Kind::SHARED { self.code.bits(pointer) } else { pointer };
        let (base, offset) = address.parts();
        let (base, offset) = i32::try_from(address.kind.signed(offset)).map_or((address, 0), |offset| (base, offset));
        format!("[{}+{}]", self.input(base), self.operand(Scalar::int(offset as u32), "n"))
    }

    /// What goes before an instruction that runs only if `condition` holds.
    pub fn guard(&self, condition: Scalar<'c>) -> String {
        if condition == Scalar::TRUE { String::new() } else { format!("@{} ", self.input(condition)) }
    }

    /// The outputs start as `values`.
    pub fn update(&self, values: &[Scalar<'c>]) {
        values.iter().enumerate().for_each(|(index, &value)| _ = self.operand(value, &index.to_string()));
    }

    /// Emits PTX that stays where it is put.
    pub fn run(&self, text: &str) -> Vec<Scalar<'c>> {
        let (attributes, operands) = self.finish(text, Some("~{memory}"));
        let results = (self.output_count > 0).then(|| self.results());
        let results = self.code.effect("llvm.inline_asm", &(attributes + ", has_side_effects"), &operands, results);
        results.map(|results| self.split(results)).unwrap_or_default()
    }

    /// Emits PTX whose outputs depend only on its inputs.
    pub fn compute(&self, text: &str) -> Vec<Scalar<'c>> {
        let (attributes, operands) = self.finish(text, None);
        self.split(self.code.pure("llvm.inline_asm", &attributes, &operands, self.results()))
    }

    fn finish(&self, text: &str, clobber: Option<&str>) -> (String, Vec<Scalar<'c>>) {
        let (operands, letters): (Vec<_>, Vec<_>) = self.inputs.take().into_iter().unzip();
        // Of several instructions, a later one may read an input after an earlier one has written an output.
        let early = if text.contains('\n') { "&" } else { "" };
        let outputs = vec![format!("={early}{}", constraint(self.output)); self.output_count];
        let constraints = chain!(outputs, letters, clobber.map(String::from)).join(",");
        (format!("asm_string = {}, constraints = \"{constraints}\"", quoted(text.as_bytes())), operands)
    }

    fn results(&self) -> Kind {
        register_kind(self.output).repeated(self.output_count)
    }

    fn split(&self, results: Scalar<'c>) -> Vec<Scalar<'c>> {
        let registers = self.code.members(results, register_kind(self.output), self.output_count);
        registers.into_iter().map(|register| self.code.resize(register, self.output, Unsigned)).collect()
    }
}
