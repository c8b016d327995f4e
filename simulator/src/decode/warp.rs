//! Instructions that exchange registers between lanes. None of them orders memory accesses.

use super::decoder::{Decoder, Problem, across_lanes};
use crate::{
    lanes::{Lanes, Mask, WARP_SIZE, lanes_of, true_lanes},
    number::Type,
    program::Action,
};

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    let family = match decoder.name {
        "shfl" => shuffle,
        "vote" => vote,
        "redux" => reduce,
        "match" => find_equal,
        "elect" => return elect(decoder),
        "activemask" => {
            let word = decoder.next_type()?;
            decoder.result(word)?;
            return Ok(across_lanes(|_, active, results| results[0].fill(active.into())));
        }
        _ => return Err(Problem::OtherFamily),
    };
    decoder.require(&["sync"])?;
    let number = decoder.next_type()?;
    let action = family(decoder, number)?;
    decoder.member_mask().map(|()| action)
}

/// Each lane computes its results from the operands, its own number, and the members that it names.
fn among_members<const M: usize>(operation: impl Fn(&[&Lanes], usize, Mask) -> [u64; M] + 'static) -> Action {
    across_lanes(move |operands, active, results| {
        for lane in lanes_of(active) {
            let values = operation(operands, lane, active & operands[operands.len() - 1][lane] as Mask);
            results.iter_mut().zip(values).for_each(|(result, value)| result[lane] = value);
        }
    })
}

/// The ISA does not say which lane wins. Here it is the last, so that code which counts on lane 0 shows.
fn elect(decoder: &mut Decoder) -> Result<Action, Problem> {
    decoder.require(&["sync"])?;
    decoder.result_and_predicate(Type::U32)?;
    decoder.member_mask()?;
    Ok(among_members(|_, lane, members| [members.ilog2().into(), (members.ilog2() as usize == lane).into()]))
}

fn shuffle(decoder: &mut Decoder, word: Type) -> Result<Action, Problem> {
    /// The ISA leaves open what comes from a lane that takes no part. This is a NaN, so its use shows.
    const UNDEFINED: u64 = 0x7fba_7fba;
    let mode = decoder.require(&["up", "down", "bfly", "idx"])?.as_bytes()[0];
    decoder.result_and_predicate(word)?;
    (0..3).try_for_each(|_| decoder.source(word))?;
    Ok(among_members(move |operands, lane, members| {
        let field = |operand: usize, shift: u32| (operands[operand][lane] >> shift) as i32 & (WARP_SIZE as i32 - 1);
        let (own, b, clamp, segment) = (lane as i32, field(1, 0), field(2, 0), field(2, 8));
        let bound = own & segment | clamp & !segment;
        let source = match mode {
            b'u' => own - b,
            b'd' => own + b,
            b'b' => own ^ b,
            _ => own & segment | b & !segment,
        };
        let in_range = if mode == b'u' { source >= bound } else { source <= bound };
        let source = if in_range { source as usize } else { lane };
        [if members >> source & 1 == 1 { operands[0][source] } else { UNDEFINED }, in_range.into()]
    }))
}

fn vote(decoder: &mut Decoder, produced: Type) -> Result<Action, Problem> {
    let tally: fn(Mask, Mask) -> u64 = match decoder.require(&["all", "any", "uni", "ballot"])? {
        "all" => |ayes, members| (ayes == members).into(),
        "any" => |ayes, _| (ayes != 0).into(),
        "uni" => |ayes, members| (ayes == 0 || ayes == members).into(),
        _ => |ayes, _| ayes.into(),
    };
    decoder.result(produced)?;
    let flip = if decoder.predicate()? { Mask::MAX } else { 0 };
    Ok(among_members(move |operands, _, members| [tally((true_lanes(operands[0]) ^ flip) & members, members)]))
}

fn reduce(decoder: &mut Decoder, int: Type) -> Result<Action, Problem> {
    let combine: fn(i128, i128) -> i128 = match decoder.require(&["add", "min", "max", "and", "or", "xor"])? {
        _ if int.format().is_some() => return Err(Problem::Unknown),
        "add" => |a, b| a + b,
        "min" => i128::min,
        "max" => i128::max,
        "and" => |a, b| a & b,
        "or" => |a, b| a | b,
        _ => |a, b| a ^ b,
    };
    decoder.result(int)?;
    decoder.source(int)?;
    Ok(among_members(move |operands, _, members| {
        [lanes_of(members).map(|lane| int.integer(operands[0][lane])).reduce(combine).unwrap_or(0) as u64]
    }))
}

fn find_equal(decoder: &mut Decoder, word: Type) -> Result<Action, Problem> {
    let needs_all = decoder.require(&["any", "all"])? == "all";
    decoder.result_and_predicate(Type::U32)?;
    decoder.source(word)?;
    Ok(among_members(move |operands, lane, members| {
        let equal = lanes_of(members).filter(|&other| (operands[0][other] ^ operands[0][lane]) & word.mask() == 0);
        let equal: Mask = equal.map(|other| 1 << other).sum();
        [if needs_all && equal != members { 0 } else { equal.into() }, (equal == members).into()]
    }))
}
