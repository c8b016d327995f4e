//! Tile IR's number types as DLPack's.

use tilec_dialect::cuda_tile::Number::{self, *};

/// By DLPack's type code. The last stands for all later codes.
#[rustfmt::skip]
pub const CODE_NAMES: [&str; 19] = [
    "int", "uint", "float", "handle", "bfloat", "complex", "bool", "float8_e3m4", "float8_e4m3", "float8_e4m3b11fnuz",
    "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu", "float6_e2m3fn",
    "float6_e3m2fn", "float4_e2m1fn", "unknown",
];

/// The names of the codes before this one end in the number of bits.
pub const FIRST_SIZED_CODE: u32 = 6;

#[derive(Clone, Copy)]
pub struct Element {
    pub number: Number,
    /// Tile IR's integers have no sign, so only a front end can tell.
    pub is_unsigned: Option<bool>,
}

pub struct FloatFormat {
    pub exponent_bits: u32,
    pub fraction_bits: u32,
    pub has_infinity: bool,
}

impl From<Number> for Element {
    fn from(number: Number) -> Self {
        Self { number, is_unsigned: None }
    }
}

impl Element {
    /// The `DLDataType`s that a tensor may have, each as one little-endian word, with its name. NumPy cannot export
    /// the floats that it lacks, so those may also come as unsigned integers.
    pub fn dtypes(self) -> Vec<(u32, String)> {
        let bits = self.number.bits().max(8);
        let names: &[&str] = match (self.number, self.is_unsigned) {
            (I1, _) => &["bool"],
            (F16 | F32 | F64, _) => &["float"],
            (BF16, _) => &["bfloat", "uint"],
            (TF32, _) => &["float", "uint"],
            (F8E4M3FN, _) => &["float8_e4m3fn", "uint"],
            (F8E5M2, _) => &["float8_e5m2", "uint"],
            (F8E8M0FNU, _) => &["float8_e8m0fnu", "uint"],
            (F4E2M1FN, _) => &["float4_e2m1fn", "uint"],
            (F8E5M3FNU, _) | (I4 | I8 | I16 | I32 | I64, Some(true)) => &["uint"],
            (I4 | I8 | I16 | I32 | I64, Some(false)) => &["int"],
            (I4 | I8 | I16 | I32 | I64, None) => &["int", "uint"],
        };
        let dtype = |&name: &&str| match CODE_NAMES.iter().position(|&known| known == name).expect("a name") as u32 {
            code if code < FIRST_SIZED_CODE => (code | bits << 8 | 1 << 16, format!("{name}{bits}")),
            code if self.number == F4E2M1FN => (code | 4 << 8 | 2 << 16, format!("{name}x2")),
            code => (code | bits << 8 | 1 << 16, name.to_owned()),
        };
        names.iter().map(dtype).collect()
    }

    pub fn name(self) -> String {
        self.dtypes().swap_remove(0).1
    }

    /// For the floats that a double is rounded to.
    pub fn float_format(self) -> Option<FloatFormat> {
        let (exponent_bits, fraction_bits) = match self.number {
            F16 => (5, 10),
            BF16 => (8, 7),
            F32 => (8, 23),
            TF32 => (8, 10),
            F8E4M3FN => (4, 3),
            F8E5M2 => (5, 2),
            _ => return None,
        };
        Some(FloatFormat { exponent_bits, fraction_bits, has_infinity: self.number != F8E4M3FN })
    }
}
