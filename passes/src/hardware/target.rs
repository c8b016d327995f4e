//! What each GPU can do. Every stage reads this table; none tests a GPU's name.

use std::{fmt, str::FromStr};

/// What not every GPU has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    AsyncCopy,
    /// `bf16` and `tf32` as types of instructions, `f64` products, and `mma.sync` at twice Turing's depth.
    AmpereMath,
    /// Conversions and products.
    Fp8,
    /// Rounding to `tf32`, `bf16` atomics, `stmatrix`, multimem and grids that overlap.
    HopperBasics,
    /// `wgmma`.
    WarpgroupMma,
    /// `mma.sync` with block scales, on `fp8` and `fp4`.
    ScaledMma,
}

use Feature::*;

const TURING: &[Feature] = &[];
const AMPERE: &[Feature] = &[AsyncCopy, AmpereMath];
const ADA: &[Feature] = &[AsyncCopy, AmpereMath, Fp8];
const HOPPER: &[Feature] = &[AsyncCopy, AmpereMath, Fp8, HopperBasics, WarpgroupMma];
const BLACKWELL: &[Feature] = &[AsyncCopy, AmpereMath, Fp8, HopperBasics];
const DESKTOP_BLACKWELL: &[Feature] = &[AsyncCopy, AmpereMath, Fp8, HopperBasics, ScaledMma];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// As users write it.
    pub name: &'static str,
    /// As LLVM and PTX's `.target` write it.
    pub chip: &'static str,
    /// Compute capability, times ten.
    pub capability: u32,
    /// The first PTX version that has this chip, what we use on it, and 32 KiB of parameters, times ten.
    pub ptx_version: u32,
    /// The most shared memory that one block can have.
    pub shared_bytes: u32,
    features: &'static [Feature],
}

const fn target(
    name: &'static str,
    chip: &'static str,
    capability: u32,
    ptx_version: u32,
    shared_kib: u32,
    features: &'static [Feature],
) -> Target {
    Target { name, chip, capability, ptx_version, shared_bytes: shared_kib << 10, features }
}

const DEFAULT: Target = target("sm_80", "sm_80", 80, 81, 163, AMPERE);

pub const TARGETS: &[Target] = &[
    target("sm_75", "sm_75", 75, 81, 64, TURING),
    DEFAULT,
    target("sm_86", "sm_86", 86, 81, 99, AMPERE),
    target("sm_87", "sm_87", 87, 81, 163, AMPERE),
    target("sm_88", "sm_88", 88, 90, 99, AMPERE),
    target("sm_89", "sm_89", 89, 84, 99, ADA),
    target("sm_90", "sm_90a", 90, 86, 227, HOPPER),
    target("sm_100", "sm_100a", 100, 86, 227, BLACKWELL),
    target("sm_103", "sm_103a", 103, 88, 227, BLACKWELL),
    // LLVM does not know this chip, so it gets the code of its family.
    target("sm_107", "sm_100f", 107, 88, 227, BLACKWELL),
    target("sm_110", "sm_110a", 110, 90, 227, BLACKWELL),
    target("sm_120", "sm_120a", 120, 87, 99, DESKTOP_BLACKWELL),
    target("sm_121", "sm_121a", 121, 88, 99, DESKTOP_BLACKWELL),
];

impl Target {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// The GPU as ptxas names it.
    pub fn assembler_name(&self) -> &'static str {
        if self.chip.ends_with('f') { self.name } else { self.chip }
    }

    /// What ptxas needs to be told besides the GPU.
    pub fn ptxas_flags(&self) -> &'static [&'static str] {
        // Without it, only chips whose name ends in `a` take more than 48 KiB of static shared memory.
        if self.chip.ends_with('a') { &[] } else { &["--enable-extended-smem=true"] }
    }
}

impl Default for Target {
    fn default() -> Self {
        DEFAULT
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        TARGETS.iter().copied().find(|target| target.name == name).ok_or_else(|| {
            let known: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
            format!("unknown GPU '{name}'; choose one of {}", known.join(", "))
        })
    }
}
