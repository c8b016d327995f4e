//! Moves, logic, shifts and bit fields.

use super::decoder::{Decoder, Problem, each_lane, each_lane_to_many};
use crate::{number::Type, program::Action, syntax::Operand};

const U32: Type = Type::U32;

const NAMES: [&str; 19] = [
    "mov", "and", "or", "xor", "not", "cnot", "lop3", "shl", "shr", "shf", "popc", "clz", "brev", "bfind", "bfe",
    "bfi", "szext", "bmsk", "prmt",
];

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if !NAMES.contains(&decoder.name) {
        return Err(Problem::OtherFamily);
    }
    let word = decoder.next_type()?;
    match decoder.name {
        "mov" => mov(decoder, word),
        "and" => decoder.compute(word, [word; 2], |[a, b]| a & b),
        "or" => decoder.compute(word, [word; 2], |[a, b]| a | b),
        "xor" => decoder.compute(word, [word; 2], |[a, b]| a ^ b),
        "not" => decoder.compute(word, [word], |[a]| !a),
        "cnot" => decoder.compute(word, [word], move |[a]| (a & word.mask() == 0).into()),
        "lop3" => decoder.compute(word, [word; 4], |[a, b, c, table]| {
            let pick = |row: u32, bit: u32, value: u64| if row & bit == 0 { !value } else { value };
            let rows = (0..8).filter(|row| table >> row & 1 == 1);
            rows.fold(0, |result, row| result | pick(row, 4, a) & pick(row, 2, b) & pick(row, 1, c))
        }),
        "shl" => decoder.compute(word, [word, U32], |[a, b]| a.unbounded_shl(b as u32)),
        "shr" if word.is_signed() => {
            decoder.compute(word, [word, U32], move |[a, b]| (word.extend(a) as i64).unbounded_shr(b as u32) as u64)
        }
        "shr" => decoder.compute(word, [word, U32], move |[a, b]| (a & word.mask()).unbounded_shr(b as u32)),
        "shf" => {
            let (left, limit) = (decoder.require(&["l", "r"])? == "l", limit(decoder)?);
            decoder.compute(
                word,
                [word; 3],
                move |[a, b, c]| {
                    if left { join(a, b) << limit(c) >> 32 } else { join(a, b) >> limit(c) }
                },
            )
        }
        "popc" => decoder.compute(U32, [word], move |[a]| (a & word.mask()).count_ones().into()),
        "clz" => decoder.compute(U32, [word], move |[a]| ((a & word.mask()).leading_zeros() + word.bits - 64).into()),
        "brev" => decoder.compute(word, [word], move |[a]| a.reverse_bits() >> (64 - word.bits)),
        "bfind" => {
            let from_top = decoder.flag("shiftamt");
            decoder.compute(U32, [word], move |[a]| {
                let significant = if a & word.sign() == 0 { a } else { !a } & word.mask();
                significant
                    .checked_ilog2()
                    .map_or(u32::MAX, |bit| if from_top { word.bits - 1 - bit } else { bit })
                    .into()
            })
        }
        "bfe" => decoder.compute(word, [word, U32, U32], move |[a, position, length]| {
            field(word, word.integer(a).unbounded_shr(position as u32 & 0xff) as u64, length as u32 & 0xff)
        }),
        "bfi" => decoder.compute(word, [word, word, U32, U32], |[a, b, position, length]| {
            let position = position as u32 & 0xff;
            let mask = ones(length as u32 & 0xff).unbounded_shl(position);
            a.unbounded_shl(position) & mask | b & !mask
        }),
        "szext" => {
            let limit = limit(decoder)?;
            decoder.compute(word, [word, U32], move |[a, b]| field(word, a, limit(b)))
        }
        "bmsk" => {
            let limit = limit(decoder)?;
            decoder.compute(word, [word; 2], move |[position, length]| ones(limit(length)) << limit(position))
        }
        _ => permute(decoder),
    }
}

fn join(low: u64, high: u64) -> u64 {
    high << 32 | low & U32.mask()
}

fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The low `length` bits, extended as `word` is.
fn field(word: Type, value: u64, length: u32) -> u64 {
    if length == 0 { 0 } else { Type { bits: length.min(64), ..word }.extend(value) }
}

/// Brings a bit count down to at most 32.
fn limit(decoder: &mut Decoder) -> Result<impl Fn(u64) -> u32 + use<>, Problem> {
    let clamp = decoder.require(&["clamp", "wrap"])? == "clamp";
    Ok(move |count| if clamp { (count as u32).min(32) } else { count as u32 & 31 })
}

fn mov(decoder: &mut Decoder, word: Type) -> Result<Action, Problem> {
    let (count, unpacks) = match decoder.written {
        [Operand::List(parts), _] if matches!(parts.len(), 2 | 4) && word.bits >= 16 => (parts.len(), true),
        [_, Operand::List(parts)] if matches!(parts.len(), 2 | 4) && word.bits >= 16 => (parts.len(), false),
        _ => return decoder.result(word).and_then(|()| decoder.source(word)).map(|()| Action::Move),
    };
    let part = Type::unsigned(word.bits / count as u32);
    if unpacks {
        decoder.results(part, count)?;
        decoder.source(word)?;
        return Ok(each_lane_to_many(move |[a]| [0, 1, 2, 3].map(|index| a.unbounded_shr(index * part.bits))));
    }
    decoder.result(word)?;
    decoder.sources(part, count)?;
    let pack =
        move |parts: &[u64]| parts.iter().rev().fold(0, |packed, value| packed << part.bits | value & part.mask());
    Ok(if count == 2 { each_lane(move |[a, b]| pack(&[a, b])) } else { each_lane::<4>(move |parts| pack(&parts)) })
}

fn permute(decoder: &mut Decoder) -> Result<Action, Problem> {
    // Each named mode picks one of four ordinary selectors.
    let selectors: Option<[u64; 4]> = decoder.modifier(|word| match word {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    decoder.compute(U32, [U32; 3], move |[a, b, c]| {
        let (bytes, selector) = (join(a, b).to_le_bytes(), selectors.map_or(c, |selectors| selectors[c as usize & 3]));
        let select = |shift: u32| {
            let byte = bytes[(selector >> shift & 7) as usize];
            if selector >> shift & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
        };
        u32::from_le_bytes([0, 4, 8, 12].map(select)).into()
    })
}
