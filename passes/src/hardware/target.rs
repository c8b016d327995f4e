//! What each GPU can do. Every stage reads this table; none tests a GPU's name.

use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// As users write it.
    pub name: &'static str,
    /// As LLVM and PTX's `.target` write it.
    pub chip: &'static str,
    /// Compute capability, times ten.
    pub capability: u32,
    /// The first PTX version that has this chip and the instructions that we use on it, times ten.
    pub ptx_version: u32,
    /// The most shared memory that one block can have.
    pub shared_bytes: u32,
}

const KIB: u32 = 1024;

pub const TARGETS: &[Target] = &[
    Target { name: "sm_80", chip: "sm_80", capability: 80, ptx_version: 75, shared_bytes: 163 * KIB },
    Target { name: "sm_86", chip: "sm_86", capability: 86, ptx_version: 75, shared_bytes: 99 * KIB },
    Target { name: "sm_87", chip: "sm_87", capability: 87, ptx_version: 75, shared_bytes: 163 * KIB },
    Target { name: "sm_89", chip: "sm_89", capability: 89, ptx_version: 84, shared_bytes: 99 * KIB },
    Target { name: "sm_90", chip: "sm_90a", capability: 90, ptx_version: 80, shared_bytes: 227 * KIB },
    Target { name: "sm_100", chip: "sm_100a", capability: 100, ptx_version: 86, shared_bytes: 227 * KIB },
    Target { name: "sm_120", chip: "sm_120a", capability: 120, ptx_version: 87, shared_bytes: 99 * KIB },
];

impl Target {
    pub fn has_fp8_conversions(&self) -> bool {
        self.capability >= 89
    }

    pub fn has_tf32_rounding(&self) -> bool {
        self.capability >= 90
    }

    pub fn has_bf16_atomics(&self) -> bool {
        self.capability >= 90
    }

    /// Whether a grid can start before the one that it depends on has ended.
    pub fn has_grid_dependencies(&self) -> bool {
        self.capability >= 90
    }

    /// What ptxas needs to be told besides the chip.
    pub fn ptxas_flags(&self) -> &'static [&'static str] {
        // Without it, only chips whose name ends in `a` take more than 48 KiB of static shared memory.
        if self.chip.ends_with('a') { &[] } else { &["--enable-extended-smem=true"] }
    }
}

impl Default for Target {
    fn default() -> Self {
        TARGETS[0]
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
