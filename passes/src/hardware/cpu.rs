//! The vector units of CPUs. Code that is shaped for one of them is right on any other.

use super::{bits_within, target::Feature, target::Target};
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vectors {
    pub name: &'static str,
    /// LLVM's names for what a CPU must have.
    features: &'static [&'static str],
    pub register_bytes: u32,
    registers: u32,
    /// The narrowest element that a load or store under a mask takes, if there are such instructions.
    masked_bytes: Option<u32>,
    /// Whether one instruction converts between `f16` and `f32`.
    pub converts_halves: bool,
    /// Whether one instruction multiplies by a power of two.
    pub scales: bool,
}

pub const CACHE_LINE_BYTES: u32 = 64;

const SSE: Vectors = Vectors {
    name: "sse",
    features: &[],
    register_bytes: 16,
    registers: 16,
    masked_bytes: None,
    converts_halves: false,
    scales: false,
};

/// The best first.
const ALL: &[Vectors] = &[
    Vectors {
        name: "avx512",
        features: &["avx512bw", "avx512dq", "avx512vl"],
        register_bytes: 64,
        registers: 32,
        masked_bytes: Some(1),
        converts_halves: true,
        scales: true,
    },
    Vectors {
        name: "avx2",
        features: &["avx2", "f16c"],
        register_bytes: 32,
        masked_bytes: Some(4),
        converts_halves: true,
        ..SSE
    },
    Vectors { name: "neon", features: &["neon"], registers: 32, converts_halves: true, ..SSE },
    SSE,
];

impl Vectors {
    pub fn best(has_feature: impl Fn(&str) -> bool) -> Self {
        ALL.iter().copied().find(|vectors| vectors.features.iter().all(|name| has_feature(name))).unwrap_or(SSE)
    }

    /// The index bits that one step of a loop covers. Several registers at once hide each instruction's latency.
    pub fn step_bits(&self, element_bytes: u32) -> usize {
        bits_within(self.register_bytes * self.registers / 8, element_bytes.max(4))
    }

    pub fn masks(&self, element_bytes: u32) -> bool {
        self.masked_bytes.is_some_and(|narrowest| element_bytes >= narrowest)
    }

    /// The rows of the sums that a matrix product keeps in registers.
    pub fn product_rows(&self) -> u64 {
        // Four registers are left for the factors. More than eight rows would gain nothing.
        u64::from((self.registers - 4) / 2).min(8)
    }

    /// The index bits of a row where several are computed at once, as for those sums. It takes two registers.
    pub fn patch_column_bits(&self, element_bytes: u32) -> usize {
        bits_within(2 * self.register_bytes, element_bytes)
    }
}

impl FromStr for Vectors {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        ALL.iter().copied().find(|vectors| vectors.name == name).ok_or_else(|| {
            let known: Vec<_> = ALL.iter().map(|vectors| vectors.name).collect();
            format!("unknown kind of vectors '{name}'; choose one of {}", known.join(", "))
        })
    }
}

/// What code is for.
#[derive(Clone, Copy)]
pub enum Processor {
    Gpu(Target),
    Cpu(Vectors),
}

impl Processor {
    pub fn gpu(self) -> Option<Target> {
        match self {
            Self::Gpu(target) => Some(target),
            Self::Cpu(_) => None,
        }
    }

    pub fn cpu(self) -> Option<Vectors> {
        match self {
            Self::Gpu(_) => None,
            Self::Cpu(vectors) => Some(vectors),
        }
    }

    pub fn has(self, feature: Feature) -> bool {
        self.gpu().is_some_and(|target| target.has(feature))
    }
}
