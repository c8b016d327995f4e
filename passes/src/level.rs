//! What each optimization level gives up. Compiling takes time in step with the length of a thread's program, most of it
//! in ptxas, so the low levels keep that short.

use std::str::FromStr;

/// From 0 to 3. Levels 2 and 3 differ only in ptxas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptLevel(pub u8);

impl OptLevel {
    /// Whether loads become asynchronous copies, which repeats their addressing for each stage.
    pub(crate) fn copies_ahead(self) -> bool {
        self.0 >= 2
    }

    /// Whether products may use `wgmma`, which keeps blocks at 8 warps or fewer.
    pub(crate) fn uses_warpgroups(self) -> bool {
        self.0 >= 1
    }

    /// A block gets up to this many warps if its tiles can fill them, whatever suits the GPU.
    pub(crate) fn spreading_warps(self) -> u64 {
        match self.0 {
            0 => 32,
            1 => 16,
            _ => 1,
        }
    }

    /// A kernel that holds more 32-bit words than this runs in parts if it can, though they would fit.
    pub(crate) fn part_words(self) -> Option<u64> {
        (self.0 == 0).then_some(2048)
    }
}

impl Default for OptLevel {
    fn default() -> Self {
        Self(3)
    }
}

impl FromStr for OptLevel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let level = text.parse().ok().filter(|&level| level <= 3);
        level.map(Self).ok_or_else(|| format!("the optimization levels are 0 to 3, not {text}"))
    }
}
