//! Reads the signature that cuTile Python puts in an entry's name, as in `add_Kt1_A2f32_2t1_1v4l0_p16_Si32`.
//!
//! Each parameter's code starts with a capital. `A2f32` is an array of rank 2, and `_2t1` gives the axes in the mask 2
//! a stride of 1. What the name says of divisors is also in the kernel's `assume` ops.

use super::{dtype::Element, layout, layout::Layout};
use crate::entry::Parameter;
use regex_lite::Regex;

/// The Python function's name, and the codes of its parameters.
pub fn split(entry: &str) -> Option<(&str, &str)> {
    let (function, rest) = entry.rsplit_once("_Kt")?;
    let codes = rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (!function.is_empty() && codes.len() < rest.len() && (codes.is_empty() || codes.starts_with('_')))
        .then_some((function, codes))
}

/// For each parameter, the array that starts there. `None` if the name does not describe exactly these parameters.
pub fn arrays(entry: &str, parameters: &[Parameter]) -> Option<Vec<Option<(Element, Layout)>>> {
    let (_, codes) = split(entry)?;
    // Strings, enums and dataclasses spell names, which may hold capitals. A list holds its elements' array code.
    let text = "(?:[a-zA-Z0-9]|_[^z])*_z";
    let code =
        Regex::new(&format!("Cs_{text}|Ce_(?:{text}){{3}}|D(?:{text}){{2}}|L[^A]*A[^A-Z]*|[A-Z][^A-Z]*")).ok()?;
    let (head, fixed) = (Regex::new("^A([0-9]{1,2})([a-z0-9]+)").ok()?, "(?:s([0-9]+))?(?:i[0-9]+)?(?:t([0-9]+))?");
    let constants_of_axes = Regex::new(&format!("_([0-9a-f]+){fixed}")).ok()?;
    let mut arrays = Vec::new();
    for code in code.find_iter(codes).map(|found| found.as_str()) {
        match (code.as_bytes()[0], parameters.get(arrays.len()..)?) {
            (b'A', rest @ [Parameter::Pointer(number, _), ..]) => {
                let head = head.captures(code)?;
                let rank = head[1].parse().ok().filter(|&rank| rank < 64 && layout::has_room(rest, rank))?;
                let mut constants = vec![None; 2 * rank];
                for found in constants_of_axes.captures_iter(code) {
                    let mask = u64::from_str_radix(&found[1], 16).ok()?;
                    for axis in (0..rank).filter(|axis| mask >> axis & 1 == 1) {
                        for (index, digits) in [(axis, found.get(2)), (rank + axis, found.get(3))] {
                            constants[index] =
                                constants[index].or(digits.and_then(|digits| digits.as_str().parse().ok()));
                        }
                    }
                }
                let element = Element { number: *number, is_unsigned: Some(head[2].starts_with('u')) };
                arrays.push(Some((element, Layout { constants, dense: vec![false; rank] })));
                arrays.resize(arrays.len() + 2 * rank, None);
            }
            (b'L', [Parameter::Pointer(..), Parameter::Scalar(..), ..]) => arrays.extend([None, None]),
            (b'S', [Parameter::Scalar(..), ..]) | (b'P', [Parameter::Pointer(..), ..]) => arrays.push(None),
            // Constants, tuples and dataclasses have no parameter of their own.
            (b'B' | b'C' | b'D' | b'F' | b'I' | b'T', _) => {}
            _ => return None,
        }
    }
    (arrays.len() == parameters.len()).then_some(arrays)
}
