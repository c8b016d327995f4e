//! One value for each thread of a warp, and sets of those threads.

pub const WARP_SIZE: usize = 32;

/// A register. Bits above its width are unspecified, so each instruction narrows what it reads.
pub type Lanes = [u64; WARP_SIZE];

/// Bit `n` stands for lane `n`.
pub type Mask = u32;

pub fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

pub fn first_lane(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % WARP_SIZE
}

/// The lanes in which a predicate holds.
pub fn true_lanes(predicate: &Lanes) -> Mask {
    predicate.iter().rev().fold(0, |mask, &value| mask << 1 | (value & 1) as Mask)
}

pub fn assign(register: &mut Lanes, values: &Lanes, mask: Mask) {
    if mask == Mask::MAX {
        *register = *values;
    } else {
        lanes_of(mask).for_each(|lane| register[lane] = values[lane]);
    }
}

/// Of an 8 x 8 matrix of 16-bit elements, two to a lane in row order.
pub fn transpose(matrix: &Lanes) -> Lanes {
    let element = |row: usize, column: usize| matrix[4 * row + column / 2] >> (column % 2 * 16) & 0xffff;
    std::array::from_fn(|lane| element(lane % 4 * 2, lane / 4) | element(lane % 4 * 2 + 1, lane / 4) << 16)
}
