//! How `wgmma` and TMA expect a matrix in shared memory.
//!
//! The matrix is cut along its *inner* axis into panels that are 16 to 128 bytes wide. A panel holds
//! its rows one after another, and the 16-byte pieces of a row change places by an XOR with the
//! address's bits from 7 up. Either axis of a 16-bit factor can be inner; otherwise it is K.

use super::{VECTOR_BYTES, banks::LINE_BYTES, bits_within};
use itertools::chain;
use tilec_dialect::layout::{LinearMap, set_bits};

/// The swizzle repeats after this many bytes, and a buffer starts at a multiple of it.
pub const PANEL_ALIGNMENT: u32 = 1024;

/// `inner` and `outer` are the index bits of the two axes, lowest first. Panels span at most `width` of `inner`.
pub fn panels(inner: &[u32], outer: &[u32], width: usize, index_bits: usize, element_bytes: u32) -> LinearMap {
    let (near, far) = inner.split_at(inner.len().min(width).min(bits_within(LINE_BYTES, element_bytes)));
    let batch = set_bits(((1 << index_bits) - 1) ^ chain(inner, outer).sum::<u32>());
    let plain = LinearMap::new(chain!(near, outer, far).copied().chain(batch)).reversed(index_bits);
    let pieces = ((element_bytes << near.len()) / VECTOR_BYTES).max(1);
    let swizzle =
        |&offset: &u32| offset ^ ((offset * element_bytes / LINE_BYTES % pieces) * VECTOR_BYTES / element_bytes);
    LinearMap::new(plain.bases().iter().map(swizzle))
}

/// From an index to its byte offset before the swizzle, which the hardware applies itself.
pub fn unswizzled(offsets: &LinearMap, element_bytes: u32) -> LinearMap {
    LinearMap::new(offsets.bases().iter().map(|offset| element_bytes << offset.ilog2()))
}

/// A factor of a `wgmma` in panels.
pub struct Matrix {
    pub bytes: LinearMap,
    /// Whether the inner axis is M or N.
    pub is_transposed: bool,
    /// A matrix descriptor, but for its address.
    pub descriptor: u64,
}

impl Matrix {
    /// `depth` is what a step along K adds to an index. `across` are the bits of M or N within one instruction.
    pub fn new(offsets: &LinearMap, element_bytes: u32, depth: u32, across: &[u32]) -> Self {
        let bytes = unswizzled(offsets, element_bytes);
        let is_transposed = bytes.apply(depth) != element_bytes;
        let width = bytes.apply(if is_transposed { depth } else { across[0] });
        let next_panel =
            across.get(bits_within(width, element_bytes)).filter(|_| is_transposed).map(|&bit| bytes.apply(bit));
        let mode = match width {
            128 => 1,
            64 => 2,
            32 => 3,
            _ => 0,
        };
        let field = |bytes: u32| u64::from(bytes / VECTOR_BYTES);
        // Without a swizzle, the two strides change places.
        let strides = [next_panel.unwrap_or(8 * width), 8 * width];
        let descriptor =
            field(strides[usize::from(mode == 0)]) << 16 | field(strides[usize::from(mode != 0)]) << 32 | mode << 62;
        Self { bytes, is_transposed, descriptor }
    }
}
