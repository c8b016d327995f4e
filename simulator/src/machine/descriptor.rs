//! Where the elements of a `wgmma` operand lie in shared memory.

use crate::program::Major;

/// Swizzles move this many bytes as one.
pub const CHUNK_BYTES: usize = 16;

/// `span` is the swizzle's width in bytes, or 16 for none. It is the address that counts, not the offset in a tile.
pub fn swizzle(address: u64, span: u64) -> u64 {
    address ^ (address >> 3 & (span - CHUNK_BYTES as u64))
}

pub struct Descriptor {
    start: u64,
    leading_offset: u64,
    stride_offset: u64,
    span: u64,
}

impl Descriptor {
    pub fn new(bits: u64) -> Result<Self, String> {
        if bits >> 49 & 7 != 0 && bits >> 62 != 0 {
            return Err(format!("the matrix descriptor {bits:#018x} has a base offset, which is not simulated"));
        }
        let [start, leading_offset, stride_offset] = [0, 16, 32].map(|shift| (bits >> shift & 0x3fff) << 4);
        Ok(Self { start, leading_offset, stride_offset, span: [16, 128, 64, 32][(bits >> 62) as usize] })
    }

    /// The operand is stored in lines: its rows or columns if K-major, else its steps along K. `byte` counts along one.
    pub fn address(&self, major: Major, line: usize, byte: usize) -> u64 {
        let (line, byte, span) = (line as u64, byte as u64, self.span);
        let (next_lines, next_span) = match major {
            Major::Mn if span == CHUNK_BYTES as u64 => (self.leading_offset, self.stride_offset),
            _ => (self.stride_offset, self.leading_offset),
        };
        swizzle(self.start + line / 8 * next_lines + line % 8 * span + byte / span * next_span + byte % span, span)
    }
}
