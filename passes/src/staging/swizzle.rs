//! Derives a buffer's layout from the layouts that write and read it.

use crate::hardware::{
    VECTOR_BYTES, WORD_BYTES,
    banks::{Accessor, LINE_BYTES, conflict_bits},
    bits_within,
};
use itertools::{Itertools, chain};
use tilec_dialect::{
    layout::{LANE_BITS, LinearMap, set_bits},
    tile_gpu::Shaped,
};

/// The cheapest map from index to offset that ignores the bits `outside` and starts with `required`.
pub fn offsets(tile: Shaped, outside: u32, required: &[u32], accessors: &[Accessor]) -> LinearMap {
    let (index_bits, element_bytes) = (tile.index_bits(), tile.element().bytes());
    let inside = ((1 << index_bits) - 1) & !outside;
    let common = accessors.iter().fold(inside, |all, accessor| all & accessor.wanted.registers.support());
    let own_vectors = accessors
        .iter()
        .map(|accessor| chain(set_bits(common), set_bits(accessor.wanted.registers.support())).collect_vec());
    let matrix_rows = accessors.iter().flat_map(|accessor| &accessor.loads).map(|load| load.row.clone());
    let vectors = chain(matrix_rows, own_vectors).flat_map(|wish| {
        let vector =
            chain(required.to_vec(), wish).unique().take(bits_within(VECTOR_BYTES, element_bytes)).collect_vec();
        (required.len()..=vector.len()).rev().map(move |length| vector[..length].to_vec())
    });
    let cost =
        |offsets: &LinearMap| accessors.iter().map(|accessor| accessor.cost(offsets, element_bytes)).sum::<u32>();
    let lanes = &accessors[0].wanted.threads.bases()[..LANE_BITS];
    let candidates = vectors.unique().map(|vector| {
        let order =
            chain!(vector.clone(), lanes.iter().copied(), set_bits(inside)).filter(|bit| bit & inside != 0).unique();
        swizzled(&LinearMap::new(order), index_bits, vector.len(), element_bytes, accessors)
    });
    candidates.min_by_key(cost).expect("the writer suggests a vector")
}

/// Stores the bits in `order`, and lets each bit above a line also flip the banks that suit it best.
fn swizzled(
    order: &LinearMap,
    index_bits: usize,
    vector_bits: usize,
    element_bytes: u32,
    accessors: &[Accessor],
) -> LinearMap {
    let plain = order.reversed(index_bits);
    let line = LINE_BYTES / element_bytes;
    let groups: Vec<_> = accessors.iter().map(|accessor| accessor.together(&plain, element_bytes)).collect();
    let mut offsets = plain.bases().to_vec();
    // Bits whose flips are still to be chosen do not count yet.
    let mut settled: u32 = order.bases().iter().take(line.ilog2() as usize).sum();
    for &bit in order.bases().iter().skip(line.ilog2() as usize) {
        settled |= bit;
        let position = bit.ilog2() as usize;
        let conflicts = |flips: &u32| {
            let offset =
                |member: u32| if member == bit { offsets[position] ^ flips } else { offsets[member.ilog2() as usize] };
            let members = |group: &Vec<u32>| {
                group.iter().filter(|&member| member & settled != 0).map(|&member| offset(member)).collect_vec()
            };
            groups.iter().map(|group| conflict_bits(&members(group), element_bytes)).sum::<usize>()
        };
        let flips =
            (0..line).step_by(1 << vector_bits.max(bits_within(WORD_BYTES, element_bytes))).min_by_key(conflicts);
        offsets[position] ^= flips.unwrap_or(0);
    }
    LinearMap::new(offsets)
}
