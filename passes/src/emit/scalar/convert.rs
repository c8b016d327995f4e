//! Conversions between number types. What the processor lacks an instruction for is done on the bits.

use super::{cpu, float::predicate, integer::by_sign};
use crate::{
    emit::code::{Code, Kind, Order, Scalar},
    hardware::{
        cpu::Processor,
        float::{Format, Top},
        target::Feature,
    },
};
use tilec_dialect::{
    cuda_tile::{
        ComparisonOrdering::Unordered,
        ComparisonPredicate::NotEqual,
        Number,
        RoundingMode::{self, *},
        Signedness::{self, Signed, Unsigned},
    },
    tile_gpu::Element,
};

const F32_FRACTION_BITS: u32 = 23;
const F32_BIAS: u32 = 127;
const F32_INFINITY: u32 = 0xFF << F32_FRACTION_BITS;

pub fn rounding_suffix(rounding: RoundingMode) -> &'static str {
    match rounding {
        NearestEven => "rn",
        NearestAway => "rna",
        Zero | NearestIntToZero => "rz",
        NegativeInf => "rm",
        PositiveInf => "rp",
        Approx => "approx",
        Full => "full",
    }
}

pub fn to_double<'c>(code: &Code<'_, 'c>, value: Scalar<'c>, number: Number) -> Scalar<'c> {
    let converter = Converter::new(code);
    converter.float(converter.widened(value, number), Number::F64, NearestEven)
}

pub struct Converter<'a, 'c> {
    pub code: &'a Code<'a, 'c>,
    pub processor: Processor,
}

fn fp8_pair(number: Number) -> Option<&'static str> {
    match number {
        Number::F8E4M3FN => Some("e4m3x2"),
        Number::F8E5M2 => Some("e5m2x2"),
        _ => None,
    }
}

impl<'a, 'c> Converter<'a, 'c> {
    pub fn new(code: &'a Code<'a, 'c>) -> Self {
        Self { code, processor: code.symbols.processor }
    }

    pub fn is_cpu(&self) -> bool {
        self.processor.cpu().is_some()
    }

    /// Whether an instruction converts between a 16-bit float and `f32`. Those of CPUs for `bf16` flush subnormals.
    fn converts(&self, number: Number) -> bool {
        match (self.processor.cpu(), number) {
            (None, Number::F16 | Number::BF16) => true,
            (Some(vectors), Number::F16) => vectors.converts_halves,
            _ => false,
        }
    }

    /// The same number as an `f32`, or an `f64` if it is one.
    pub fn widened(&self, value: Scalar<'c>, number: Number) -> Scalar<'c> {
        let code = self.code;
        let half = |bits| self.widened(bits, Number::F16);
        match number {
            Number::F32 | Number::F64 => value,
            Number::TF32 => code.bitcast(value, Kind::F32),
            _ if self.converts(number) => {
                code.pure("llvm.fpext", "", &[code.bitcast(value, Kind::of(Element::Number(number)))], Kind::F32)
            }
            Number::BF16 => code.bitcast(code.times(code.resize(value, Kind::I32, Unsigned), 1 << 16), Kind::F32),
            Number::F8E5M2 => half(code.times(code.resize(value, Kind::I16, Unsigned), 1 << 8)),
            Number::F8E4M3FN if self.processor.has(Feature::Fp8) => {
                let pair =
                    code.instruction("cvt.rn.f16x2.e4m3x2", &[code.resize(value, Kind::I16, Unsigned)], Kind::I32);
                half(code.resize(pair, Kind::I16, Unsigned))
            }
            _ => self.decoded(code.resize(value, Kind::I32, Unsigned), Format::of(number).expect("it is a float")),
        }
    }

    /// Puts the fields where `f32` has them, and corrects the bias by a product, which is exact.
    fn decoded(&self, bits: Scalar<'c>, format: Format) -> Scalar<'c> {
        let code = self.code;
        let magnitude = code.masked(bits, format.nan());
        let sign = code.times(code.shift_down(bits, format.magnitude_bits()), 1 << 31);
        let placed = code.or(code.times(magnitude, 1 << (F32_FRACTION_BITS - format.fraction_bits)), sign);
        let finite = match format.fraction_bits {
            // There is no zero: the first code is half of the second.
            0 => code
                .bitcast(code.binary("llvm.intr.umax", placed, Scalar::int(1 << (F32_FRACTION_BITS - 1))), Kind::F32),
            _ => code.binary(
                "llvm.fmul",
                code.bitcast(placed, Kind::F32),
                Scalar::float(2f32.powi((F32_BIAS - format.bias()) as i32)),
            ),
        };
        let is_special = code.compare(Order::Less(Unsigned), magnitude.like(format.largest()), magnitude);
        match format.top {
            Top::Numbers => finite,
            Top::OneNan => code.select(code.equals(magnitude, format.nan()), Scalar::float(f32::NAN), finite),
            Top::Ieee => {
                code.select(is_special, code.bitcast(code.or(placed, Scalar::int(F32_INFINITY)), Kind::F32), finite)
            }
        }
    }

    /// Rounds an `f32` or `f64` to `number`.
    pub fn float(&self, value: Scalar<'c>, number: Number, rounding: RoundingMode) -> Scalar<'c> {
        let (code, kind) = (self.code, self.code.kind(Element::Number(number)));
        let convert =
            |suffix: &str, result| code.instruction(&format!("cvt.{suffix}.{number}.{}", value.kind), &[value], result);
        match (value.kind, number, rounding) {
            _ if value.kind == kind => value,
            (_, Number::F64, _) => code.pure("llvm.fpext", "", &[value], kind),
            (Kind::F64, Number::F32, NearestEven) => code.pure("llvm.fptrunc", "", &[value], kind),
            (Kind::F32, _, NearestEven) if self.converts(number) => {
                code.bitcast(code.pure("llvm.fptrunc", "", &[value], Kind::of(Element::Number(number))), kind)
            }
            (Kind::F64, Number::F32, NearestAway) => self.single_away(value),
            (Kind::F64, Number::F32, _) if self.is_cpu() => cpu::narrowed(code, value, rounding),
            (Kind::F64, Number::F32, _) => convert(rounding_suffix(rounding), kind),
            (Kind::F64, ..) => {
                self.float(self.to_odd(|direction| self.float(value, Number::F32, direction)), number, rounding)
            }
            (_, Number::F16, Zero | NegativeInf | PositiveInf) if !self.is_cpu() => {
                code.bitcast(convert(rounding_suffix(rounding), Kind::I16), kind)
            }
            (_, Number::TF32, NearestEven | Zero) if self.processor.has(Feature::HopperBasics) => {
                convert(rounding_suffix(rounding), kind)
            }
            _ => match fp8_pair(number).filter(|_| rounding == NearestEven && self.processor.has(Feature::Fp8)) {
                Some(pair) => {
                    let both = code.instruction(&format!("cvt.rn.satfinite.{pair}.f32"), &[value, value], Kind::I16);
                    code.resize(both, kind, Unsigned)
                }
                None => {
                    let bits =
                        self.encoded(value, Format::of(number).expect("it is a float"), rounding, number.bits() <= 8);
                    code.bitcast(code.resize(bits, Kind::int(kind.bits()), Unsigned), kind)
                }
            },
        }
    }

    /// Of the two `f32`s around a number, the odd one. It rounds to a narrower type as the number itself does.
    pub fn to_odd(&self, round: impl Fn(RoundingMode) -> Scalar<'c>) -> Scalar<'c> {
        let (down, up) = (round(NegativeInf), round(PositiveInf));
        self.code.select(self.code.has_bit(self.code.bits(down), 1), down, up)
    }

    /// Only a tie differs from rounding to even, and setting the last bit moves a tie away from zero.
    fn single_away(&self, value: Scalar<'c>) -> Scalar<'c> {
        let (code, bits) = (self.code, self.code.bits(value));
        let is_infinite = code.equals(code.masked(bits, !bits.kind.sign_bit()), f64::INFINITY.to_bits());
        let nudged = code.select(is_infinite, bits, code.or(bits, bits.like(1)));
        self.float(code.bitcast(nudged, Kind::F64), Number::F32, NearestEven)
    }

    /// The bits of an `f32` rounded to `format`. With `saturates`, no number becomes infinite.
    fn encoded(&self, value: Scalar<'c>, format: Format, rounding: RoundingMode, saturates: bool) -> Scalar<'c> {
        let (code, int, bits) = (self.code, Scalar::int, self.code.bits(value));
        let less = |a, b| code.compare(Order::Less(Unsigned), a, b);
        let (magnitude, is_negative) =
            (code.masked(bits, i32::MAX as u64), code.compare(Order::Less(Signed), bits, int(0)));
        let dropped = int(F32_FRACTION_BITS - format.fraction_bits);

        // Below the format's smallest normal number, more bits are dropped and the exponent stays.
        let (digits, dropped) = if format.bias() == F32_BIAS {
            (magnitude, dropped)
        } else {
            let smallest = int(F32_BIAS + 1 - format.bias());
            let exponent = code.binary("llvm.intr.umax", code.shift_down(magnitude, F32_FRACTION_BITS), int(1));
            let removed = code.binary("llvm.intr.umin", exponent, smallest);
            let digits = code.subtract(magnitude, code.times(code.subtract(removed, int(1)), 1 << F32_FRACTION_BITS));
            (digits, code.binary("llvm.intr.umin", code.add(dropped, code.subtract(smallest, removed)), int(31)))
        };
        let below = code.subtract(code.shift_left(int(1), dropped), int(1));
        let goes_out = match rounding {
            NegativeInf => is_negative,
            PositiveInf => code.not(is_negative),
            Zero => Scalar::FALSE,
            _ => Scalar::TRUE,
        };
        let carry = match rounding {
            NearestEven => {
                code.add(code.shift_down(below, 1), code.masked(code.shift_right(digits, dropped, Unsigned), 1))
            }
            NearestAway => code.shift_down(below, 1).plus(1),
            _ => code.select(goes_out, below, int(0)),
        };
        let mut rounded = code.shift_right(code.add(digits, carry), dropped, Unsigned);
        if saturates || format.bias() != F32_BIAS {
            let overflows = code.or(goes_out, code.equals(magnitude, F32_INFINITY.into()));
            // The code after the largest number is infinity, or NaN in a format without one.
            let has_infinity = format.top != Top::Numbers && !saturates;
            let limit = code
                .resize(if has_infinity { overflows } else { Scalar::FALSE }, Kind::I32, Unsigned)
                .plus(format.largest());
            rounded = code.binary("llvm.intr.umin", rounded, limit);
        }
        if format.fraction_bits == 0 {
            rounded = code.select(less(int(1 << (F32_FRACTION_BITS - 1)), magnitude), rounded, int(0));
        }
        let rounded = code.select(less(int(F32_INFINITY), magnitude), int(format.nan() as u32), rounded);
        let sign_bit = u64::from(format.is_signed) << (format.magnitude_bits() + format.padding_bits);
        let sign = code.masked(code.shift_down(bits, 31 - format.magnitude_bits() - format.padding_bits), sign_bit);
        code.or(code.times(rounded, 1 << format.padding_bits), sign)
    }

    pub fn integer_to_float(
        &self,
        value: Scalar<'c>,
        sign: Signedness,
        number: Number,
        rounding: RoundingMode,
    ) -> Scalar<'c> {
        let (code, kind) = (self.code, self.code.kind(Element::Number(number)));
        let is_exact_in_single = value.kind.bits() <= F32_FRACTION_BITS;
        let value = code.resize(value, Kind::int(value.kind.bits().max(32)), sign);
        match (number, rounding) {
            (Number::F32 | Number::F64, _) if self.is_cpu() => cpu::from_integer(code, value, sign, kind, rounding),
            // LLVM folds chains of its own conversions in ways that change results.
            (Number::F32 | Number::F64, _) => {
                let source = format!("{}{}", by_sign(sign, 's', 'u'), value.kind.bits());
                code.instruction(&format!("cvt.{}.{kind}.{source}", rounding_suffix(rounding)), &[value], kind)
            }
            _ => {
                let single = |direction| self.integer_to_float(value, sign, Number::F32, direction);
                let single = if is_exact_in_single { single(NearestEven) } else { self.to_odd(single) };
                match Format::of(number).filter(|_| number.bits() <= 8) {
                    // Unlike `ftof`, this op does not saturate.
                    Some(format) => code.resize(self.encoded(single, format, rounding, false), kind, Unsigned),
                    None => self.float(single, number, rounding),
                }
            }
        }
    }

    pub fn float_to_integer(&self, value: Scalar<'c>, result: Kind, sign: Signedness, saturates: bool) -> Scalar<'c> {
        // cuTile Python casts to `bool` this way, and expects C's rule.
        if result == Kind::I1 && sign == Unsigned && !saturates {
            return self.code.pure("llvm.fcmp", &predicate(NotEqual, Unordered), &[value, value.like(0)], result);
        } else if saturates {
            let name = by_sign(sign, "llvm.fptosi.sat", "llvm.fptoui.sat");
            let whole = self.code.intrinsic(name, &[value], Kind::int(result.bits().max(32)));
            let most = by_sign(sign, result.mask() >> 1, result.mask());
            let capped = self.code.binary(by_sign(sign, "llvm.intr.smin", "llvm.intr.umin"), whole, whole.like(most));
            let clamped = by_sign(sign, self.code.binary("llvm.intr.smax", capped, whole.like(!most)), capped);
            return self.code.resize(clamped, result, sign);
        }
        let whole =
            self.code.pure(by_sign(sign, "llvm.fptosi", "llvm.fptoui"), "", &[value], Kind::int(result.bits().max(32)));
        self.code.resize(self.code.frozen(whole), result, sign)
    }
}
