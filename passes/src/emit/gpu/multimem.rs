//! Accesses that reach the memory of several GPUs at once. They move no less than a word.

use super::{global::Request, thread::Thread};
use crate::emit::code::{Kind, Scalar};
use crate::hardware::WORD_BYTES;
use tilec_dialect::{
    cuda_tile::{Number, Signedness::Unsigned},
    tile_gpu::{Shaped, ops},
};

/// PTX's operation and type for one word of `number`s. `combine` is empty for a plain store.
fn word_type(combine: &str, number: Number, word: Kind) -> String {
    let bits = word.bits();
    match (combine, number) {
        ("", _) => format!("b{bits}"),
        (_, Number::F16 | Number::BF16) => format!("{combine}.{number}x2"),
        _ if number.is_float() => format!("{combine}.f{bits}"),
        ("add", _) => format!("add.u{bits}"),
        ("min" | "max", _) => format!("{combine}.s{bits}"),
        ("umin" | "umax", _) => format!("{}.u{bits}", &combine[1..]),
        _ => format!("{combine}.b{bits}"),
    }
}

impl<'c> Thread<'_, 'c> {
    pub fn multimem(&self, op: ops::Multimem<'c>) {
        let (code, number) = (&self.code, Shaped::of(op.value()).element().number());
        let issue = |action: &str, combine: &str, request: &Request<'c>, word: Scalar<'c>| {
            let opcode =
                format!("multimem.{action}.{}.global.{}", op.semantics(), word_type(combine, number, word.kind));
            match op.action() {
                "ld_reduce" => self.predicated(&opcode, request, &[word], &[]),
                _ => self.predicated(&opcode, request, &[], &[vec![word]]),
            }
        };
        let results = self.access(op.operation(), op.value(), |request| {
            let (kind, words) = (request.elements[0].kind, code.pack(&request.elements));
            let narrow = words[0].kind;
            if narrow.bytes() >= WORD_BYTES {
                let results = words.iter().zip(0u64..).flat_map(|(&word, index)| {
                    let address = request.address.plus(index * u64::from(narrow.bytes()));
                    issue(op.action(), op.combine(), &Request { address, ..request.clone() }, word)
                });
                return code.unpack(&results.collect::<Vec<_>>(), kind);
            }

            // The rest of the word gets what leaves it as it is.
            let address = code.bits(request.address);
            let distance = code.times(code.resize(code.masked(address, 3), Kind::I32, Unsigned), 8);
            let whole = Request { address: code.bitcast(code.masked(address, !3), Kind::GLOBAL), ..request.clone() };
            let placed = code.shift_left(code.resize(words[0], Kind::I32, Unsigned), distance);
            let rest = code.xor(code.shift_left(Scalar::int(narrow.mask() as u32), distance), Scalar::int(u32::MAX));
            const NEGATIVE_ZEROS: u64 = 0x8000_8000;
            let results = match op.action() {
                "st" => [("and", rest), ("or", placed)]
                    .map(|(combine, word)| {
                        let opcode = format!("multimem.red.{}.global.{combine}.b32", op.semantics());
                        self.predicated(&opcode, &whole, &[], &[vec![word]])
                    })
                    .concat(),
                action => issue(action, op.combine(), &whole, code.or(placed, code.masked(rest, NEGATIVE_ZEROS))),
            };
            let own = |word| code.resize(code.shift_right(word, distance, Unsigned), narrow, Unsigned);
            code.unpack(&results.into_iter().map(own).collect::<Vec<_>>(), kind)
        });
        self.set(op.result(), results);
    }
}
