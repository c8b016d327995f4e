//! The 128 bytes that describe a tensor to `cp.async.bulk.tensor`.
//!
//! A GPU's encoding is not published, so this one is the simulator's own, and only `tensormap.replace` makes it.

use crate::number::{Format, from_little_endian};
use std::ops::Range;

pub const MAP_BYTES: usize = 128;
pub type MapBytes = [u8; MAP_BYTES];

const MOST_AXES: usize = 5;

/// The name, the bytes in a value, and the number of values. They lie in this order.
const FIELDS: [(&str, usize, usize); 11] = [
    ("global_address", 8, 1),
    ("global_stride", 8, MOST_AXES - 1),
    ("global_dim", 4, MOST_AXES),
    ("box_dim", 4, MOST_AXES),
    ("element_stride", 4, MOST_AXES),
    ("rank", 4, 1),
    ("elemtype", 4, 1),
    ("interleave_layout", 4, 1),
    ("swizzle_mode", 4, 1),
    ("swizzle_atomicity", 4, 1),
    ("fill_mode", 4, 1),
];

/// Where each of a field's values lies.
pub fn field(name: &str) -> Option<Vec<Range<usize>>> {
    let index = FIELDS.iter().position(|field| field.0 == name)?;
    let (start, (_, bytes, count)): (usize, _) =
        (FIELDS[..index].iter().map(|(_, bytes, count)| bytes * count).sum(), FIELDS[index]);
    Some((0..count).map(|axis| start + axis * bytes..start + (axis + 1) * bytes).collect())
}

pub struct TensorMap {
    pub address: u64,
    /// The contiguous one comes first.
    pub axes: Vec<Axis>,
    pub element_bytes: usize,
    /// The swizzle's width in bytes, or 16 for none.
    pub span: u64,
    /// What a load gives for an element that is out of bounds.
    pub fill: u64,
}

pub struct Axis {
    pub extent: u64,
    pub box_extent: u64,
    /// In bytes.
    pub stride: u64,
}

impl TensorMap {
    /// Holds the map to the limits that the driver puts on one that it encodes. An error ends "the tensor map has".
    pub fn new(bytes: &MapBytes, rank: usize) -> Result<Self, String> {
        let value = |name, axis: usize| from_little_endian(&bytes[field(name).expect("it is listed")[axis].clone()]);
        let refuse = |name, axis, reason: &str| Err(format!("a {name} of {}, {reason}", value(name, axis)));
        if value("rank", 0) + 1 != rank as u64 {
            return refuse("rank", 0, &format!("and a copy in {rank} dimensions needs {}", rank - 1));
        }
        let (element_bytes, format) = match value("elemtype", 0) {
            0 => (1, None),
            1 => (2, None),
            2 | 3 => (4, None),
            4 | 5 => (8, None),
            6 => (2, Some(Format::F16)),
            7 => (4, Some(Format::F32)),
            9 => (8, Some(Format::F64)),
            10 => (2, Some(Format::BF16)),
            _ => return refuse("elemtype", 0, "which is not simulated"),
        };
        for (name, most) in [("interleave_layout", 0), ("swizzle_atomicity", 0), ("swizzle_mode", 3)] {
            if value(name, 0) > most {
                return refuse(name, 0, "which is not simulated");
            }
        }
        let fill = match (value("fill_mode", 0), format) {
            (0, _) => 0,
            (1, Some(format)) => format.nan(),
            _ => return refuse("fill_mode", 0, "which its element type cannot take"),
        };
        let (address, mut axes) = (value("global_address", 0), Vec::new());
        if address % 16 != 0 {
            return refuse("global_address", 0, "which is not a multiple of 16");
        }
        for axis in 0..rank {
            let (extent, box_extent) = (value("global_dim", axis), value("box_dim", axis));
            let stride = if axis == 0 { element_bytes as u64 } else { value("global_stride", axis - 1) };
            if extent == 0 {
                return refuse("global_dim", axis, "and a tensor cannot be empty");
            } else if !(1..=256).contains(&box_extent) {
                return refuse("box_dim", axis, "which is not from 1 to 256");
            } else if value("element_stride", axis) != 1 {
                return refuse("element_stride", axis, "and only 1 is simulated");
            } else if axis > 0 && (stride % 16 != 0 || stride >= 1 << 40) {
                return refuse("global_stride", axis - 1, "which is not a multiple of 16 below 2^40");
            }
            axes.push(Axis { extent, box_extent, stride });
        }
        let (span, line_bytes) = (16 << value("swizzle_mode", 0), axes[0].box_extent * element_bytes as u64);
        if line_bytes % 16 != 0 {
            return Err(format!("a box that is {line_bytes} bytes wide, which is not a multiple of 16"));
        } else if span > 16 && line_bytes != span {
            return Err(format!("a box that is {line_bytes} bytes wide, and a swizzle that is {span}"));
        }
        Ok(Self { address, axes, element_bytes, span, fill })
    }
}
