//! The formats of `print` and `assert`, as C's `printf` takes them.

use super::{
    code::{Code, Kind, Scalar},
    scalar,
};
use itertools::{Itertools, chain};
use tilec_dialect::{
    Error, Position,
    cuda_tile::Signedness::{Signed, Unsigned},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Element, Shaped, ops},
};

/// One operand of a `print`.
pub struct Field<'c> {
    /// The text before it, in which `%%` stays.
    pub before: &'c str,
    pub tile: Value<'c>,
    /// Flags, width and precision.
    options: &'c str,
    letter: char,
}

/// Each operand's field, and the text after the last.
pub fn fields(op: ops::Print<'_>) -> Result<(Vec<Field<'_>>, &str), Error> {
    let mismatch = || Error::at(op.location(), "give this format one conversion, such as %d, for each operand");
    let (format, mut tiles) = (op.format(), op.values().into_iter());
    let (mut fields, mut start, mut from) = (Vec::new(), 0, 0);
    while let Some(percent) = format[from..].find('%').map(|found| from + found) {
        let rest = &format[percent + 1..];
        if rest.starts_with('%') {
            from = percent + 2;
            continue;
        }
        let after_options = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.".contains(c));
        let after_length = after_options.trim_start_matches(['h', 'l', 'j', 'z', 't', 'L']);
        let letter = after_length.chars().next().filter(char::is_ascii_alphabetic).ok_or_else(mismatch)?;
        let (before, options) = (&format[start..percent], &rest[..rest.len() - after_options.len()]);
        if !are_valid(options) {
            let rule = "its flags come first, then a width and a precision of at most four digits each";
            return Err(Error::at(op.location(), format!("cannot print '%{options}{letter}': {rule}")));
        }
        fields.push(Field { before, tile: tiles.next().ok_or_else(mismatch)?, options, letter });
        from = format.len() - after_length.len() + 1;
        start = from;
    }
    tiles.next().map_or(Ok((fields, &format[start..])), |_| Err(mismatch()))
}

fn are_valid(options: &str) -> bool {
    let mut numbers = options.trim_start_matches(['-', '+', ' ', '#', '0']).splitn(2, '.');
    numbers.all(|digits| digits.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// What stands before the element at `index`, after the tile's opening brackets.
pub fn separator(tile: Shaped, index: usize) -> String {
    let starts = |&axis: &usize| index.is_multiple_of(tile.shape[axis..].iter().product::<i64>() as usize);
    let closed = (0..tile.shape.len()).filter(starts).count();
    if index == 0 { String::new() } else { format!("{}, {}", "]".repeat(closed), "[".repeat(closed)) }
}

/// The address of the `separator` for an index that is known only at run time.
pub fn varying_separator<'c>(code: &Code<'_, 'c>, tile: Shaped, index: Scalar<'c>) -> Scalar<'c> {
    let size = 1 << tile.index_bits();
    let periods = (0..=tile.index_bits()).map(|bits| (1 << bits, separator(tile, (1 << bits) % size)));
    let choices = periods.dedup_by(|a, b| a.1 == b.1).map(|(period, text)| (period, code.generic(code.string(&text))));
    let chosen = choices.reduce(|(_, shorter), (period, text)| {
        (period, code.select(code.equals(code.masked(index, period - 1), 0), text, shorter))
    });
    chosen.expect("there is a period of 1").1
}

impl<'c> Field<'c> {
    /// A conversion that suits the element, which is the given one if that does, and the element in eight bytes.
    pub fn argument(&self, code: &Code<'_, 'c>, value: Scalar<'c>, element: Element) -> (String, Scalar<'c>) {
        let pick = |letters: &str| letters.chars().find(|&c| c == self.letter).or(letters.chars().next());
        let (length, letter, argument) = match element {
            Element::Pointer(_) => ("", Some('p'), value),
            Element::Number(number) if number.is_float() => {
                ("", pick("feEgGaA"), scalar::to_double(code, value, number))
            }
            Element::Number(number) => {
                let letter = pick("diuoxX");
                let sign = if matches!(letter, Some('d' | 'i')) && number.bits() > 1 { Signed } else { Unsigned };
                ("ll", letter, code.resize(value, Kind::I64, sign))
            }
        };
        (format!("%{}{length}{}", self.options, String::from_iter(letter)), argument)
    }
}

/// What starts a line about `op`.
pub fn place(op: ops::Assert) -> String {
    Position::of(op.location()).map(|position| format!("{}:{}: ", position.file, position.line)).unwrap_or_default()
}

/// The line that reports the false element at `index`, as a format and its arguments.
pub fn failure<'c>(
    code: &Code<'_, 'c>,
    op: ops::Assert<'c>,
    block: [Scalar<'c>; 3],
    index: Scalar<'c>,
) -> (String, Vec<Scalar<'c>>) {
    let tile = Shaped::of(op.condition());
    let coordinates = (0..tile.shape.len())
        .map(|axis| code.linear(index, &LinearMap::gathering(tile.axis_mask(axis), tile.index_bits())));
    let numbers = block.into_iter().chain(coordinates).map(|number| code.resize(number, Kind::I64, Unsigned));
    let element =
        (!tile.shape.is_empty()).then(|| format!(", element ({})", vec!["%lld"; tile.shape.len()].join(", ")));
    let format = format!("%sassertion failed in block (%lld, %lld, %lld){}: %s\n", element.unwrap_or_default());
    let [place, message] = [&place(op), op.message()].map(|text| code.generic(code.string(text)));
    (format, chain!([place], numbers, [message]).collect())
}
