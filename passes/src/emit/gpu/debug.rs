//! `assert` and `print`, through the functions that the driver provides.

use super::thread::Thread;
use crate::emit::{
    code::{Kind, Scalar},
    format::{self, Field},
};
use itertools::chain;
use tilec_dialect::{
    Error, Position,
    cuda_tile::Signedness::Unsigned,
    tile_gpu::{Shaped, ops},
};

/// `vprintf` takes no more.
const MAX_ARGUMENTS: usize = 32;

/// Part of a format, and the argument of its conversion if it has one.
type Piece<'c> = (String, Option<Scalar<'c>>);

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
        let (code, (fields, end)) = (&self.code, format::fields(op)?);
        let print_as_first = |pieces: Vec<Piece<'c>>| code.when(self.is_first(), || self.print_pieces(pieces));
        code.in_place(|| {
            let mut pending = Vec::new();
            for field in &fields {
                let (tile, layout) = (Shaped::of(field.tile), self.block.layout(field.tile));
                pending.push((field.before.to_owned() + &"[".repeat(tile.shape.len()), None));
                if layout.threads.support() == 0 {
                    pending.extend(self.own_run(field));
                } else {
                    print_as_first(std::mem::take(&mut pending));
                    code.for_each(1 << layout.threads.rank(), |turn| {
                        let turn = code.resize(turn, Kind::I32, Unsigned);
                        code.when(code.equals(code.xor(self.number, turn), 0), || {
                            let separator = format::varying_separator(code, tile, code.linear(turn, &layout.threads));
                            self.print_pieces(chain([("%s".into(), Some(separator))], self.own_run(field)).collect());
                        });
                        self.barrier();
                    });
                }
                pending.push(("]".repeat(tile.shape.len()), None));
            }
            pending.push((end.into(), None));
            print_as_first(pending);
        });
        Ok(())
    }

    /// This thread's elements of a printed tile, which are consecutive.
    fn own_run(&self, field: &Field<'c>) -> Vec<Piece<'c>> {
        let tile = Shaped::of(field.tile);
        let piece = |(index, &element)| {
            let (conversion, argument) = field.argument(&self.code, element, tile.element());
            (format::separator(tile, index) + &conversion, Some(argument))
        };
        self.get(field.tile).iter().enumerate().map(piece).collect()
    }

    /// In as few calls as it can, since other blocks' text may come between them.
    fn print_pieces(&self, pieces: Vec<Piece<'c>>) {
        let (mut format, mut arguments) = (String::new(), Vec::new());
        for (text, argument) in pieces {
            if argument.is_some() && arguments.len() == MAX_ARGUMENTS {
                self.vprintf(&std::mem::take(&mut format), &std::mem::take(&mut arguments));
            }
            format += &text;
            arguments.extend(argument);
        }
        self.vprintf(&format, &arguments);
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
