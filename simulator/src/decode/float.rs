//! Floating-point arithmetic. An `.approx` instruction gives the nearest value, which is within every stated bound.

use super::decoder::{Decoder, Problem};
use crate::{
    number::{Format, Mode, Rounding, Type},
    program::Action,
};
use std::num::FpCategory;

const NAMES: [&str; 20] = [
    "add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "abs", "neg",
    "min", "max", "copysign", "testp",
];

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    let format = NAMES.contains(&decoder.name).then(|| decoder.modifiers.iter().find_map(|word| Type::named(word)));
    let format = format.flatten().and_then(Type::format).ok_or(Problem::OtherFamily)?;
    let number = decoder.next_type()?;
    let mode = decoder.mode(format);
    let is_function = !matches!(decoder.name, "add" | "sub" | "mul" | "fma" | "mad");
    if !is_function && let Ok(narrow) = decoder.next_type() {
        return mixed_precision(decoder, number, narrow, mode);
    }
    let approximate = is_function && decoder.flag("approx");
    match decoder.name {
        "add" => arithmetic(decoder, number, mode, |[a, b]| a + b, |mode, [a, b]| mode.add(a, b)),
        "sub" => arithmetic(decoder, number, mode, |[a, b]| a - b, |mode, [a, b]| mode.add(a, -b)),
        "mul" => arithmetic(decoder, number, mode, |[a, b]| a * b, |mode, [a, b]| mode.multiply(a, b)),
        "fma" | "mad" => {
            arithmetic(decoder, number, mode, |[a, b, c]| a.mul_add(b, c), |mode, [a, b, c]| mode.multiply_add(a, b, c))
        }
        // The reciprocal that it multiplies by is flushed to zero.
        "div" if approximate => {
            apply(
                decoder,
                number,
                mode,
                |_, [a, b]| {
                    if b.abs() > 2f64.powi(126) { a * 0f64.copysign(b) } else { a / b }
                },
            )
        }
        "div" => {
            decoder.flag("full");
            apply(decoder, number, mode, |mode, [a, b]| mode.divide(a, b))
        }
        "rcp" | "rsqrt" if approximate && mode.flush && format == Format::F64 => upper_word_only(decoder, number, mode),
        "rcp" => apply(decoder, number, mode, |mode, [a]| mode.divide(1.0, a)),
        "sqrt" => apply(decoder, number, mode, |mode, [a]| mode.square_root(a)),
        "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" if approximate => {
            let function = match decoder.name {
                "rsqrt" => |a: f64| a.sqrt().recip(),
                "sin" => f64::sin,
                "cos" => f64::cos,
                "lg2" => f64::log2,
                "ex2" => f64::exp2,
                _ => f64::tanh,
            };
            apply(decoder, number, mode, move |_, [a]| function(a))
        }
        "abs" | "neg" => {
            let (keep, flip) = if decoder.name == "abs" { (!format.sign(), 0) } else { (u64::MAX, format.sign()) };
            let flush = move |bits| if mode.flush { format.flush(bits) } else { bits };
            decoder.compute(number, [number], move |a| number.map(a, |[a]| flush(a) & keep ^ flip))
        }
        "copysign" => decoder.compute(number, [number; 2], move |[a, b]| a & format.sign() | b & !format.sign()),
        "min" | "max" => extreme(decoder, number, mode),
        "testp" => classify(decoder, number, format),
        _ => Err(Problem::Unknown),
    }
}

impl Decoder<'_, '_> {
    pub fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.modifier(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Rounding::Nearest),
            "rna" => Some(Rounding::NearestAway),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    pub fn mode(&mut self, format: Format) -> Mode {
        let rounding = self.rounding("").unwrap_or(Rounding::Nearest);
        Mode { format, rounding, flush: self.flag("ftz"), saturate: self.flag("sat"), relu: self.flag("relu") }
    }
}

fn apply<const N: usize>(
    decoder: &mut Decoder,
    number: Type,
    mode: Mode,
    operation: impl Fn(Mode, [f64; N]) -> f64 + 'static,
) -> Result<Action, Problem> {
    decoder.compute(number, [number; N], move |operands| {
        number.map(operands, |elements| mode.write(operation(mode, elements.map(|bits| mode.read(bits)))))
    })
}

/// Plain `f32` is most of what kernels compute, and the host does it directly.
fn arithmetic<const N: usize>(
    decoder: &mut Decoder,
    number: Type,
    mode: Mode,
    plain: impl Fn([f32; N]) -> f32 + 'static,
    general: impl Fn(Mode, [f64; N]) -> f64 + 'static,
) -> Result<Action, Problem> {
    if mode != Mode::nearest(Format::F32) || number.count != 1 {
        return apply(decoder, number, mode, general);
    }
    decoder.compute(number, [number; N], move |operands| {
        let value = plain(operands.map(|bits| f32::from_bits(bits as u32)));
        if value.is_nan() { Format::F32.nan() } else { value.to_bits().into() }
    })
}

/// The last operand is as wide as the result, and the others are narrow.
fn mixed_precision(decoder: &mut Decoder, wide: Type, narrow: Type, mode: Mode) -> Result<Action, Problem> {
    let (Format::F32, Some(format @ (Format::F16 | Format::BF16)), 1, 1) =
        (mode.format, narrow.format(), wide.count, narrow.count)
    else {
        return Err(Problem::Unknown);
    };
    let sign = if decoder.name == "sub" { -1.0 } else { 1.0 };
    match decoder.name {
        "add" | "sub" => decoder
            .compute(wide, [narrow, wide], move |[a, c]| mode.write(mode.add(format.decode(a), sign * mode.read(c)))),
        "fma" => decoder.compute(wide, [narrow, narrow, wide], move |[a, b, c]| {
            mode.write(mode.multiply_add(format.decode(a), format.decode(b), mode.read(c)))
        }),
        _ => Err(Problem::Unknown),
    }
}

/// These two read and write only the upper 32 bits.
fn upper_word_only(decoder: &mut Decoder, number: Type, mode: Mode) -> Result<Action, Problem> {
    const UPPER: u64 = u64::MAX << 32;
    let is_root = decoder.name == "rsqrt";
    decoder.compute(number, [number], move |[bits]| {
        let value = if mode.read(bits).is_nan() { f64::NAN } else { mode.read(bits & UPPER) };
        let result = if is_root { value.sqrt() } else { value }.recip();
        UPPER & if result.is_nan() { Format::F64.nan() } else { mode.write(result) }
    })
}

fn extreme(decoder: &mut Decoder, number: Type, mode: Mode) -> Result<Action, Problem> {
    let (is_min, keep_nan) = (decoder.name == "min", decoder.flag("NaN"));
    let xor_signs = decoder.flag("xorsign") && decoder.flag("abs");
    let choose = move |a: f64, b: f64| {
        let (left, right) = if xor_signs { (a.abs(), b.abs()) } else { (a, b) };
        let chosen = match (left.is_nan(), right.is_nan()) {
            (true, _) | (_, true) if keep_nan => f64::NAN,
            (true, _) => right,
            (_, true) => left,
            _ if left.total_cmp(&right).is_lt() == is_min => left,
            _ => right,
        };
        if xor_signs && a.is_sign_negative() != b.is_sign_negative() { -chosen } else { chosen }
    };
    if decoder.written.len() == 4 {
        return apply(decoder, number, mode, move |_, [a, b, c]| choose(choose(a, b), c));
    }
    apply(decoder, number, mode, move |_, [a, b]| choose(a, b))
}

fn classify(decoder: &mut Decoder, number: Type, format: Format) -> Result<Action, Problem> {
    use FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
    let accepted = decoder.modifier(|word| match word {
        "finite" => Some(&[Zero, Subnormal, Normal][..]),
        "infinite" => Some(&[Infinite]),
        "number" => Some(&[Zero, Subnormal, Normal, Infinite]),
        "notanumber" => Some(&[Nan]),
        "normal" => Some(&[Zero, Normal]),
        "subnormal" => Some(&[Subnormal]),
        _ => None,
    });
    let accepted = accepted.ok_or(Problem::Unknown)?;
    decoder.compute(Type::PREDICATE, [number], move |[a]| {
        accepted.contains(&if format.is_subnormal(a) { Subnormal } else { format.decode(a).classify() }).into()
    })
}
