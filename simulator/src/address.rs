//! Where each state space lies among generic addresses.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    /// Also holds the parameters of calls.
    Local,
    /// Also holds the kernel's parameters.
    Constant,
}

/// The address of the first variable in each 32-bit space, so that a null pointer hits none.
pub const FIRST_OFFSET: u64 = 1024;

/// Each buffer and global variable has `1 << REGION_BITS` addresses to itself, and lies in the middle of them.
const REGION_BITS: u32 = 40;

/// The region of the first global variable. Buffers come before it.
pub const FIRST_VARIABLE_REGION: usize = 1 << 16;

/// Where the kernel sees a buffer.
///
/// It is aligned to 256 bytes, as CUDA's allocations are, and to no more. It starts just below a multiple of 2^32, so
/// that address arithmetic which drops a carry goes out of bounds.
pub fn buffer_address(index: usize) -> u64 {
    ((index as u64 + 1) << REGION_BITS) + (1 << (REGION_BITS - 1)) - 256
}

/// The index of the region around a global address, and the distance from the start of that region's data.
pub fn region_of(address: u64) -> Option<(usize, i64)> {
    let index = (address >> REGION_BITS).checked_sub(1)? as usize;
    Some((index, address.wrapping_sub(buffer_address(index)) as i64))
}

impl Space {
    /// The generic address of this space's address 0.
    pub fn window(self) -> u64 {
        match self {
            Self::Generic | Self::Global => 0,
            Self::Shared => 0x7d << 56,
            Self::Local => 0x7e << 56,
            Self::Constant => 0x7f << 56,
        }
    }

    /// The space that an address is really in, and the address there.
    pub fn resolve(self, address: u64) -> (Self, u64) {
        if self != Self::Generic {
            return (self, address);
        }
        let windows = [Self::Shared, Self::Local, Self::Constant];
        let space = windows.into_iter().find(|space| space.window() >> 32 == address >> 32).unwrap_or(Self::Global);
        (space, address - space.window())
    }
}

impl fmt::Display for Space {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Generic => "generic",
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Constant => "constant",
        })
    }
}
