//! Tiles in which each index bit adds the same amount to every element, though it is not a constant.

use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    tile_gpu::{Op, Shaped},
};

const MAX_DEPTH: u32 = 8;

/// For pointers that are one address plus such 64-bit offsets, as a view's are, those offsets.
pub fn affine_offsets(pointer: Value) -> Option<Value> {
    match Op::of(pointer.producer()?)? {
        Op::Window(window) => affine_offsets(window.pointer()),
        Op::Map(map) if matches!(map.scalar_op()?, cuda_tile::Op::Offset(_)) => {
            let (base, offsets) = (map.inputs()[0], map.inputs()[1]);
            (is_splat(base) && Shaped::of(offsets).element().bits() == 64 && is_affine(offsets, MAX_DEPTH))
                .then_some(offsets)
        }
        _ => None,
    }
}

fn is_splat(tile: Value) -> bool {
    matches!(tile.producer().and_then(Op::of), Some(Op::Rearrange(op)) if op.bits().iter().all(|&bit| bit == 0))
}

fn is_affine(tile: Value, depth: u32) -> bool {
    let inner = |tile| is_affine(tile, depth - 1);
    match tile.producer().and_then(Op::of) {
        _ if Shaped::of(tile).index_bits() == 0 || is_splat(tile) => true,
        _ if depth == 0 => false,
        Some(Op::Rearrange(op)) => inner(op.source()),
        Some(Op::Map(map)) => match (map.scalar_op(), map.inputs().as_slice()) {
            (Some(cuda_tile::Op::AddI(_)), &[lhs, rhs]) => inner(lhs) && inner(rhs),
            (Some(cuda_tile::Op::MulI(_)), &[lhs, rhs]) => inner(lhs) && is_splat(rhs),
            (Some(cuda_tile::Op::ExtI(_)), &[narrow]) => Shaped::of(narrow).element().bits() == 32 && is_iota(narrow),
            _ => false,
        },
        _ => is_iota(tile),
    }
}

fn is_iota(tile: Value) -> bool {
    matches!(tile.producer().and_then(Op::of), Some(Op::Iota(_)))
}
