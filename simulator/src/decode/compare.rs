//! Comparison and selection.

use super::{
    decoder::{Decoder, Problem, each_lane, each_lane_to_many},
    symbols::SINK,
};
use crate::{
    number::{Mode, Rounding, Type},
    program::Action,
};

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    match decoder.name {
        "setp" => {
            let test = Test::of(decoder)?;
            decoder.result_and_predicate(Type::PREDICATE)?;
            let combine = test.take_operands(decoder)?;
            if decoder.results[1] == SINK {
                decoder.results.pop();
                return Ok(each_lane(move |[a, b, c]| combine(test.holds(a, b), c)));
            }
            Ok(each_lane_to_many(move |[a, b, c]| {
                let second = if test.number.count == 2 { test.holds_above(a, b) } else { !test.holds(a, b) };
                [combine(test.holds(a, b), c), combine(second, c)]
            }))
        }
        "set" => {
            let produced = decoder.next_type()?;
            let test = Test::of(decoder)?;
            decoder.result(produced)?;
            let combine = test.take_operands(decoder)?;
            let element = Type::unsigned((produced.bits * produced.count).div_ceil(test.number.count));
            let truth = produced.format().map_or(element.mask(), |format| format.encode(1.0, Rounding::Nearest));
            Ok(each_lane(move |[a, b, c]| {
                let upper = if test.number.count == 2 { combine(test.holds_above(a, b), c) << element.bits } else { 0 };
                truth.wrapping_mul(upper | combine(test.holds(a, b), c))
            }))
        }
        "selp" => {
            let word = decoder.next_type()?;
            decoder.compute(word, [word, word, Type::PREDICATE], |[a, b, c]| if c & 1 == 1 { a } else { b })
        }
        "slct" => {
            let word = decoder.next_type()?;
            let test = Test { number: decoder.next_type()?, flush: decoder.flag("ftz"), accepted: GREATER | EQUAL };
            decoder.compute(word, [word, word, test.number], move |[a, b, c]| if test.holds(c, 0) { a } else { b })
        }
        _ => Err(Problem::OtherFamily),
    }
}

#[derive(Clone, Copy)]
struct Test {
    number: Type,
    flush: bool,
    /// The outcomes for which it holds.
    accepted: u8,
}

impl Test {
    fn of(decoder: &mut Decoder) -> Result<Self, Problem> {
        let ordered = |word: &str| match word {
            "eq" => Some(EQUAL),
            "ne" => Some(LESS | GREATER),
            "lt" | "lo" => Some(LESS),
            "le" | "ls" => Some(LESS | EQUAL),
            "gt" | "hi" => Some(GREATER),
            "ge" | "hs" => Some(GREATER | EQUAL),
            "num" => Some(LESS | EQUAL | GREATER),
            "nan" => Some(UNORDERED),
            _ => None,
        };
        let accepted =
            decoder.modifier(|word| ordered(word).or_else(|| Some(ordered(word.strip_suffix('u')?)? | UNORDERED)));
        Ok(Self {
            accepted: accepted.ok_or(Problem::Unknown)?,
            number: decoder.next_type()?,
            flush: decoder.flag("ftz"),
        })
    }

    /// Takes three, and returns what combines the outcome with the third.
    fn take_operands(self, decoder: &mut Decoder) -> Result<impl Fn(bool, u64) -> u64 + use<>, Problem> {
        decoder.source(self.number)?;
        decoder.source(self.number)?;
        // Bit `2 * outcome + c` is the answer.
        let (table, negated): (u64, _) = match decoder.one_of(&["and", "or", "xor"]) {
            Some("and") => (0b1000, decoder.predicate()?),
            Some("or") => (0b1110, decoder.predicate()?),
            Some(_) => (0b0110, decoder.predicate()?),
            None => {
                let unused = decoder.constant(0);
                decoder.operands.push(unused);
                (0b1100, false)
            }
        };
        Ok(move |outcome, c| table >> (2 * u64::from(outcome) + (c & 1 ^ u64::from(negated))) & 1)
    }

    #[inline(always)]
    fn holds(self, a: u64, b: u64) -> bool {
        let order = match self.number.format() {
            Some(format) => {
                let mode = Mode { flush: self.flush, ..Mode::nearest(format) };
                mode.read(a).partial_cmp(&mode.read(b))
            }
            None => {
                let key = |bits: u64| bits & self.number.mask() ^ self.number.sign();
                Some(key(a).cmp(&key(b)))
            }
        };
        self.accepted & order.map_or(UNORDERED, |order| LESS << (order as i8 + 1)) != 0
    }

    /// For the upper elements of pairs.
    fn holds_above(self, a: u64, b: u64) -> bool {
        self.holds(a >> self.number.bits, b >> self.number.bits)
    }
}
