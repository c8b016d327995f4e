//! `cvt`.

use super::decoder::{Decoder, Problem};
use crate::{
    number::{Format, Mode, Type},
    program::Action,
};

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if decoder.name != "cvt" {
        return Err(Problem::OtherFamily);
    }
    let (to, from) = (decoder.next_type()?, decoder.next_type()?);
    match (to.format(), from.format()) {
        (Some(target), Some(source)) => between_floats(decoder, (to, target), (from, source)),
        _ if to.count != 1 || from.count != 1 => Err(Problem::Unknown),
        (None, None) if decoder.flag("pack") => pack(decoder, to, from),
        (None, None) if decoder.flag("sat") => decoder.compute(to, [from], move |[a]| to.clamp(from.integer(a))),
        (None, None) => decoder.compute(to, [from], move |[a]| to.extend(from.extend(a))),
        (None, Some(source)) => {
            let rounding = decoder.rounding("i").ok_or(Problem::Unknown)?;
            let input = Mode { flush: decoder.flag("ftz"), ..Mode::nearest(source) };
            decoder.flag("sat");
            let nan = if source == Format::F64 || to.bits == 64 { to.extend(1 << (to.bits - 1)) } else { 0 };
            decoder.compute(to, [from], move |[a]| match input.read(a) {
                value if value.is_nan() => nan,
                value => to.clamp(rounding.to_integer(value) as i128),
            })
        }
        (Some(target), None) => {
            let output = decoder.mode(target);
            decoder.compute(to, [from], move |[a]| match from.integer(a) {
                value if output.saturate => output.write(value as f64),
                value => target.round(value < 0, value.unsigned_abs() as u64, 0, output.rounding),
            })
        }
    }
}

fn between_floats(
    decoder: &mut Decoder,
    (to, target): (Type, Format),
    (from, source): (Type, Format),
) -> Result<Action, Problem> {
    let (to_integer, mode) = (decoder.rounding("i"), decoder.mode(target));
    let input = Mode { flush: mode.flush && source == Format::F32, ..Mode::nearest(source) };
    let output = Mode { flush: mode.flush && target == Format::F32, ..mode };
    let largest = if decoder.flag("satfinite") { target.largest() } else { f64::INFINITY };
    // These have no infinity, and the ISA has no conversion to them that does not saturate.
    if largest.is_infinite() && matches!(target, Format::E2M1 | Format::E2M3 | Format::E3M2) {
        return Err(Problem::Unknown);
    }
    let convert = move |bits: u64| {
        let value = input.read(bits).clamp(-largest, largest);
        output.write(to_integer.map_or(value, |rounding| rounding.to_integer(value)))
    };
    match (to.count, from.count) {
        (1, 1) => decoder.compute(to, [from], move |[a]| convert(a)),
        (2, 1) => decoder.compute(to, [from; 2], move |[upper, lower]| convert(upper) << to.bits | convert(lower)),
        (2, 2) => decoder.compute(to, [from], move |[a]| convert(a >> from.bits) << to.bits | convert(a)),
        _ => Err(Problem::Unknown),
    }
}

fn pack(decoder: &mut Decoder, to: Type, from: Type) -> Result<Action, Problem> {
    decoder.require(&["sat"])?;
    let narrow = move |bits| to.clamp(from.integer(bits)) & to.mask();
    match to.bits {
        16 => decoder.compute(Type::U32, [from; 2], move |[a, b]| narrow(a) << 16 | narrow(b)),
        8 if decoder.flag("b32") => {
            decoder.compute(Type::U32, [from; 3], move |[a, b, c]| c << 16 | narrow(a) << 8 | narrow(b))
        }
        _ => Err(Problem::Unknown),
    }
}
