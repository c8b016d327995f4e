//! How a typed number or a NumPy array stands for each of Tile IR's number types.

use rustc_apfloat::{
    Float, Round, Status,
    ieee::{self, IeeeFloat, Semantics},
};
use tilec_dialect::cuda_tile::Number;

/// The NumPy dtypes whose arrays a pointer to `number` takes.
pub fn dtypes(number: Number) -> Vec<String> {
    let bits = number.bits().max(8);
    match number {
        Number::I1 => vec!["bool".to_owned()],
        Number::F16 | Number::F32 | Number::F64 => vec![format!("float{bits}")],
        _ if number.is_float() => vec![format!("uint{bits}")],
        _ => vec![format!("int{bits}"), format!("uint{bits}")],
    }
}

/// A parameter's bytes for a number as typed, or what is wrong with the number.
pub fn encode(number: Number, word: &str) -> Result<Vec<u8>, String> {
    match number {
        Number::F16 => float::<ieee::Half>(word),
        Number::BF16 => float::<ieee::BFloat>(word),
        Number::F32 => float::<ieee::Single>(word),
        Number::TF32 => float::<IeeeFloat<TensorFloat>>(word),
        Number::F64 => float::<ieee::Double>(word),
        Number::F8E4M3FN => float::<ieee::Float8E4M3FN>(word),
        Number::F8E5M2 => float::<ieee::Float8E5M2>(word),
        _ if number.is_float() => Err("this type can be passed only in an array".to_owned()),
        _ => integer(number.bits(), word),
    }
}

/// For a parameter of which only the size is known: a whole number is an integer, and any other a float.
pub fn encode_untyped(bytes: usize, word: &str) -> Result<Vec<u8>, String> {
    match (bytes, word.parse::<i128>().is_err() && word.parse::<f64>().is_ok()) {
        (2, true) => encode(Number::F16, word),
        (4, true) => encode(Number::F32, word),
        (8, true) => encode(Number::F64, word),
        (1..=8, _) => integer(8 * bytes as u32, word),
        _ => Err("no number is that large".to_owned()),
    }
}

struct TensorFloat;

impl Semantics for TensorFloat {
    const BITS: usize = 19;
    const EXP_BITS: usize = 8;
}

/// Integer types have no sign, so both the signed and the unsigned range fit.
fn integer(bits: u32, word: &str) -> Result<Vec<u8>, String> {
    let (lowest, highest) = (if bits == 1 { 0 } else { -(1 << (bits - 1)) }, (1i128 << bits) - 1);
    match word.parse::<i128>() {
        Ok(value) if (lowest..=highest).contains(&value) => {
            Ok((value & highest).to_le_bytes()[..bits.div_ceil(8) as usize].to_vec())
        }
        _ => Err(format!("expected a whole number from {lowest} to {highest}")),
    }
}

fn float<F: Float>(word: &str) -> Result<Vec<u8>, String> {
    let not_a_number = || "expected a number, such as 2, -0.5, 1e-3, inf or nan".to_owned();
    let wide: f64 = word.parse().map_err(|_| not_a_number())?;
    let spelled_with_digits = word.contains(|letter: char| letter.is_ascii_digit());
    let value = if spelled_with_digits {
        // Straight from the digits, since going through f64 would round twice.
        let rounded = F::from_str_r(word, Round::NearestTiesToEven).map_err(|_| not_a_number())?;
        (!rounded.status.contains(Status::OVERFLOW)).then_some(rounded.value)
    } else if wide.is_nan() {
        Some(F::NAN)
    } else {
        Some(if wide < 0.0 { -F::INFINITY } else { F::INFINITY }).filter(|value| value.is_infinite())
    };
    let value = value.ok_or_else(|| format!("its magnitude is above the type's largest, {}", F::largest()))?;
    // tf32 lies in the high bits of its four bytes.
    let stored_bits = F::BITS.next_power_of_two();
    Ok((value.to_bits() << (stored_bits - F::BITS)).to_le_bytes()[..stored_bits / 8].to_vec())
}

#[cfg(test)]
mod tests {
    use super::{Number::*, *};

    fn bits(number: Number, word: &str) -> Option<u64> {
        let bytes = encode(number, word).ok()?;
        Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    #[test]
    fn integers_take_the_signed_and_the_unsigned_range() {
        assert_eq!(bits(I8, "-128"), Some(0x80));
        assert_eq!(bits(I8, "255"), Some(0xff));
        assert_eq!(bits(I64, "18446744073709551615"), Some(u64::MAX));
        assert_eq!(bits(I1, "1"), Some(1));
        for (number, word) in [(I8, "-129"), (I8, "256"), (I1, "-1"), (I1, "2"), (I32, "1.5"), (I32, "")] {
            assert_eq!(bits(number, word), None, "{word} as {number:?}");
        }
    }

    #[test]
    fn floats_round_once_to_nearest() {
        assert_eq!(bits(F32, "0.1"), Some(0.1f32.to_bits().into()));
        assert_eq!(bits(F64, "-1e-320"), Some((-1e-320f64).to_bits()));
        assert_eq!(bits(F16, "-0"), Some(0x8000));
        assert_eq!(bits(BF16, "+1.5"), Some(0x3fc0));
        assert_eq!(bits(TF32, "0.1"), Some(0x3dcc_c000));
        assert_eq!(bits(F8E4M3FN, "448"), Some(0x7e));
        // Just above a tie, by less than f64 can tell.
        assert_eq!(bits(F16, "1.00048828125000000000000001"), Some(0x3c01));
    }

    #[test]
    fn infinity_must_be_asked_for() {
        assert_eq!(bits(F16, "-Infinity"), Some(0xfc00));
        assert_eq!(bits(F32, "nan"), Some(0x7fc0_0000));
        for (number, word) in [(F16, "70000"), (F64, "1e999"), (F8E4M3FN, "inf"), (F32, "1,5")] {
            assert_eq!(bits(number, word), None, "{word} as {number:?}");
        }
    }
}
