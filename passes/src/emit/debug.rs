//! `assert` and `print`, through the functions that the driver provides.

use super::{
    code::{Kind, Scalar},
    scalar,
    thread::{Thread, address_of},
};
use itertools::Itertools;
use tilec_dialect::{
    Error, Position,
    cuda_tile::Signedness::{Signed, Unsigned},
    tile_gpu::{Element, Shaped, ops},
};

/// `vprintf` takes no more.
const MAX_ARGUMENTS: usize = 32;

/// A conversion of a `printf` format.
struct Conversion<'a> {
    /// Flags, width and precision.
    options: &'a str,
    letter: char,
}

/// The text before each conversion, the conversion, and the text after the last. `%%` stays in the text.
fn parse(format: &str) -> Option<(Vec<(&str, Conversion<'_>)>, &str)> {
    let (mut pieces, mut start, mut from) = (Vec::new(), 0, 0);
    while let Some(percent) = format[from..].find('%').map(|found| from + found) {
        let rest = &format[percent + 1..];
        if rest.starts_with('%') {
            from = percent + 2;
            continue;
        }
        let after_options = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
        let after_length = after_options.trim_start_matches(['h', 'l', 'j', 'z', 't', 'L']);
        let letter = after_length.chars().next().filter(char::is_ascii_alphabetic)?;
        pieces
            .push((&format[start..percent], Conversion { options: &rest[..rest.len() - after_options.len()], letter }));
        from = format.len() - after_length.len() + 1;
        start = from;
    }
    Some((pieces, &format[start..]))
}

impl<'c> Thread<'_, 'c> {
    fn string(&self, text: &str) -> Scalar<'c> {
        let name = self.code.symbols.constant(&[text.as_bytes(), &[0]].concat());
        self.generic(address_of(&self.code, &name, Kind::GLOBAL))
    }

    fn call(&self, function: &str, arguments: &[Scalar<'c>], result: Option<Kind>) {
        self.code.effect("llvm.call", &self.code.callee(function, arguments, result), arguments, result);
    }

    pub fn assert(&self, op: ops::Assert<'c>) {
        let code = &self.code;
        let holds = code.all(self.get(op.condition()).iter().copied());
        let fails = code.and(self.is_owner(&self.block.layout(op.condition())), code.not(holds));
        let (file, line) =
            Position::of(op.location()).map_or((String::new(), 0), |position| (position.file, position.line));
        code.in_place(|| {
            code.when(fails, || {
                let (message, kernel) = (self.string(op.message()), self.string(self.kernel.entry.sym_name()));
                let character_bytes = Scalar::constant(Kind::I64, 1);
                self.call(
                    "__assertfail",
                    &[message, self.string(&file), Scalar::int(line as u32), kernel, character_bytes],
                    None,
                );
            })
        });
    }

    pub fn print(&self, op: ops::Print<'c>) -> Result<(), Error> {
        let parsed = parse(op.format()).filter(|(pieces, _)| pieces.len() == op.values().len());
        let (pieces, end) = parsed
            .ok_or_else(|| Error::at(op.location(), "give this format one conversion, such as %d, for each operand"))?;
        self.code.in_place(|| {
            self.code.when(self.is_first(), || {
                let mut fields = Vec::new();
                let mut text = String::new();
                for ((before, conversion), tile) in pieces.iter().zip(op.values()) {
                    let shaped = Shaped::of(tile);
                    text += before;
                    text += &"[".repeat(shaped.shape.len());
                    for (index, &element) in self.get(tile).iter().enumerate() {
                        let closed = (0..shaped.shape.len())
                            .filter(|&axis| index % shaped.shape[axis..].iter().product::<i64>() as usize == 0)
                            .count();
                        if index > 0 {
                            text += &format!("{}, {}", "]".repeat(closed), "[".repeat(closed));
                        }
                        let (letters, argument) = self.argument(element, shaped.element(), conversion.letter);
                        fields.push((std::mem::take(&mut text) + "%" + conversion.options + &letters, Some(argument)));
                    }
                    text += &"]".repeat(shaped.shape.len());
                }
                fields.push((text + end, None));
                fields.chunks(MAX_ARGUMENTS).for_each(|fields| self.print_fields(fields));
            })
        });
        Ok(())
    }

    /// An element in eight bytes, and a conversion that suits it, which is `letter` if that does.
    fn argument(&self, value: Scalar<'c>, element: Element, letter: char) -> (String, Scalar<'c>) {
        let pick =
            |letters: &str| if letters.contains(letter) { letter } else { letters.chars().next().unwrap_or(letter) };
        match element {
            Element::Pointer(_) => ("p".into(), value),
            Element::Number(number) if number.is_float() => {
                (pick("feEFgGaA").into(), scalar::to_double(&self.code, self.kernel.target, value, number))
            }
            Element::Number(number) => {
                let letter = pick("diuoxX");
                let sign = if "di".contains(letter) && number.bits() > 1 { Signed } else { Unsigned };
                (format!("ll{letter}"), self.code.resize(value, Kind::I64, sign))
            }
        }
    }

    fn print_fields(&self, fields: &[(String, Option<Scalar<'c>>)]) {
        let buffer =
            self.code.at_entry("llvm.alloca", "elem_type = i64", &[Scalar::int(fields.len() as u32)], Kind::GENERIC);
        for (argument, offset) in fields.iter().filter_map(|(_, argument)| *argument).zip((0..).step_by(8)) {
            self.code.effect("llvm.store", "", &[argument, buffer.plus(offset)], None);
        }
        self.call("vprintf", &[self.string(&fields.iter().map(|(text, _)| text).join("")), buffer], Some(Kind::I32));
    }
}
