//! `assert` and `print`, through the functions that the driver provides.

use super::thread::Thread;
use crate::emit::{
    code::{Kind, Scalar},
    format,
};
use itertools::Itertools;
use tilec_dialect::{
    Error, Position,
    tile_gpu::{Shaped, ops},
};

/// `vprintf` takes no more.
const MAX_ARGUMENTS: usize = 32;

impl<'c> Thread<'_, 'c> {
    fn string(&self, text: &str) -> Scalar<'c> {
        self.code.generic(self.code.string(text))
    }

    pub fn assert(&self, op: ops::Assert<'c>) {
        let code = &self.code;
        let holds = code.all(self.get(op.condition()).iter().copied());
        let fails = code.and(self.is_owner(&self.block.layout(op.condition())), code.not(holds));
        let (file, line) =
            Position::of(op.location()).map_or((String::new(), 0), |position| (position.file, position.line));
        code.in_place(|| {
            code.when(fails, || {
                // Each thread reports the first of its elements that is false.
                let elements =
                    self.indices(&self.block.layout(op.condition())).into_iter().zip(self.get(op.condition()).to_vec());
                let index =
                    elements.rev().fold(Scalar::int(0), |later, (index, holds)| code.select(holds, later, index));
                let block = ["ctaid.x", "ctaid.y", "ctaid.z"].map(|name| self.special_register(name));
                let (text, arguments) = format::failure(code, op, block, index);
                self.vprintf(&text, &arguments);
                let (message, kernel) = (self.string(op.message()), self.string(self.kernel.entry.sym_name()));
                let character_bytes = Scalar::constant(Kind::I64, 1);
                self.code.call(
                    "__assertfail",
                    &[message, self.string(&file), Scalar::int(line as u32), kernel, character_bytes],
                    None,
                );
            })
        });
    }

    pub fn print(&self, op: ops::Print<'c>) -> Result<(), Error> {
        let (operands, end) = format::fields(op)?;
        self.code.in_place(|| {
            self.code.when(self.is_first(), || {
                let mut fields = Vec::new();
                let mut text = String::new();
                for operand in &operands {
                    let shaped = Shaped::of(operand.tile);
                    text += operand.before;
                    text += &"[".repeat(shaped.shape.len());
                    for (index, &element) in self.get(operand.tile).iter().enumerate() {
                        let closed = (0..shaped.shape.len())
                            .filter(|&axis| index % shaped.shape[axis..].iter().product::<i64>() as usize == 0)
                            .count();
                        if index > 0 {
                            text += &format!("{}, {}", "]".repeat(closed), "[".repeat(closed));
                        }
                        let (conversion, argument) = operand.argument(&self.code, element, shaped.element());
                        fields.push((std::mem::take(&mut text) + &conversion, Some(argument)));
                    }
                    text += &"]".repeat(shaped.shape.len());
                }
                fields.push((text + end, None));
                for fields in fields.chunks(MAX_ARGUMENTS) {
                    let arguments = fields.iter().filter_map(|&(_, argument)| argument).collect_vec();
                    self.vprintf(&fields.iter().map(|(text, _)| text).join(""), &arguments);
                }
            })
        });
        Ok(())
    }

    /// Each argument has eight bytes.
    fn vprintf(&self, format: &str, arguments: &[Scalar<'c>]) {
        let count = Scalar::int(arguments.len().max(1) as u32);
        let buffer = self.code.at_entry("llvm.alloca", "elem_type = i64", &[count], Kind::GENERIC);
        for (&argument, offset) in arguments.iter().zip((0..).step_by(8)) {
            self.code.effect("llvm.store", "", &[argument, buffer.plus(offset)], None);
        }
        self.code.call("vprintf", &[self.string(format), buffer], Some(Kind::I32));
    }
}
