//! How the tensor memory accelerator fills a buffer that is laid out in panels.

use super::{VECTOR_BYTES, banks::LINE_BYTES, wgmma::unswizzled};
use itertools::{Itertools, chain};
use tilec_dialect::{layout::LinearMap, tile_gpu::Shaped};

pub const MAX_RANK: usize = 5;
pub const TENSOR_MAP_BYTES: u32 = 128;
const MAX_BOX_BITS: usize = 8;

/// The part of a tile that one copy moves.
pub struct Boxes {
    /// The tile's axes in the order in which a box is stored, fastest first, each with the box's extent.
    pub axes: Vec<(usize, i64)>,
    /// The index bits that tell one box from another.
    pub outside: u32,
}

impl Boxes {
    /// `None` unless `buffer` is swizzled as TMA does it, along the axis `inner`.
    pub fn of(buffer: Shaped, inner: usize) -> Option<Self> {
        let (offsets, element_bytes) = (buffer.offsets()?, buffer.element().bytes());
        let plain = unswizzled(&offsets, element_bytes);
        let stored = (0..buffer.index_bits()).map(|bit| 1 << bit).sorted_by_key(|&bit| plain.apply(bit)).collect_vec();
        let (mut axes, mut rest) = (Vec::new(), stored.as_slice());
        while let Some(axis) =
            rest.first().and_then(|bit| (0..buffer.shape.len()).find(|&axis| buffer.axis_mask(axis) & bit != 0))
        {
            let own = LinearMap::onto(buffer.axis_mask(axis));
            let length = rest.iter().zip(own.bases()).take_while(|(a, b)| a == b).count().min(MAX_BOX_BITS);
            if length == 0 {
                break;
            }
            axes.push((axis, 1 << length));
            rest = &rest[length..];
        }

        let width = axes.first().filter(|(axis, _)| *axis == inner)?.1 as u32 * element_bytes;
        let swizzle = |bytes: u32| bytes ^ (bytes / LINE_BYTES % (width / VECTOR_BYTES) * VECTOR_BYTES);
        let is_swizzled = || {
            plain.bases().iter().zip(offsets.bases()).all(|(&bytes, offset)| swizzle(bytes) == offset * element_bytes)
        };
        let fits =
            (VECTOR_BYTES..=LINE_BYTES).contains(&width) && buffer.bytes() >> rest.len() >= LINE_BYTES && is_swizzled();
        let unit_axes = (0..buffer.shape.len()).rev().map(|axis| (axis, 1));
        fits.then(|| Self {
            axes: chain(axes, unit_axes).unique_by(|(axis, _)| *axis).collect(),
            outside: rest.iter().sum(),
        })
    }
}
