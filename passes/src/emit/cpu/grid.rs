//! The order in which blocks run.

use crate::{
    analysis::Guess,
    emit::code::{Code, Kind, Scalar},
};
use itertools::Itertools;
use tilec_dialect::{
    cuda_tile::{Signedness::Unsigned, ops::GetTileBlockId},
    ir::prelude::*,
    tile_gpu::{Access, Shaped},
};

/// `x` counts fastest, unless another axis leads along the rows of the last store and no block can wait for another.
fn fastest_axis(ops: &[OpRef]) -> Option<usize> {
    let accesses = ops.iter().copied().filter_map(Access::of).collect_vec();
    let store =
        accesses.iter().rfind(|access| access.writes).filter(|_| accesses.iter().all(|access| access.is_weak))?;
    let start = Guess::default().element(store.pointer, 0);
    let is_near = |coordinate: Value| {
        let distance = Guess::after_raising(coordinate).element(store.pointer, 0).wrapping_sub(start);
        (1..=Shaped::of(store.data).bytes().into()).contains(&distance)
    };
    ops.iter().copied().find_map(GetTileBlockId::of)?.operation().outputs().into_iter().position(is_near)
}

/// The place in `grid` of the block that runs as `number`.
pub fn coordinates<'c>(
    code: &Code<'_, 'c>,
    ops: &[OpRef],
    mut number: Scalar<'c>,
    grid: [Scalar<'c>; 3],
) -> [Scalar<'c>; 3] {
    let mut block = grid;
    for axis in fastest_axis(ops).into_iter().chain(0..3).unique() {
        let extent = code.resize(grid[axis], Kind::I64, Unsigned);
        block[axis] =
            code.resize(code.binary("llvm.urem", number, extent), Kind::I32, Unsigned).within(i32::MAX as u64);
        number = code.binary("llvm.udiv", number, extent);
    }
    block
}
