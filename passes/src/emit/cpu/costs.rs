//! What it costs to compute a tile again.

use super::plan::is_tile;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use tilec_dialect::{
    cuda_tile,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped},
};

/// In instructions for each vector, about what it costs to write a tile and read it back.
const CHEAP: u32 = 4;

/// For each pointwise result, its cost if nothing behind it is kept.
pub struct Costs(FxHashMap<Id, u32>);

impl Costs {
    pub fn of(ops: &[OpRef]) -> Self {
        use cuda_tile::Op::*;
        let mut costs = FxHashMap::<Id, u32>::default();
        for &op in ops {
            let is_narrow = |value: &Value| Shaped::of(*value).element().bits() < 16;
            let own = match Op::of(op) {
                Some(Op::Map(map)) => match map.scalar_op() {
                    Some(Assume(_) | Bitcast(_) | PtrToPtr(_)) => 0,
                    Some(FToF(_))
                        if !is_narrow(&map.inputs()[0]) && Shaped::of(map.result()).element().bits() >= 32 =>
                    {
                        1
                    }
                    Some(AddF(_) | SubF(_) | MulF(_) | Fma(_) | NegF(_) | AbsF(_) | CmpF(_) | Select(_)) => 1,
                    Some(DivI(_) | RemI(_)) => CHEAP + 1,
                    _ if Shaped::of(map.inputs()[0]).element().is_float() => CHEAP + 1,
                    _ => 1,
                },
                // What is broadcast is either cheap or kept.
                Some(Op::Rearrange(op)) if LinearMap::from_attribute(op.bits()).ignored() != 0 => continue,
                Some(Op::Rearrange(_)) => 0,
                _ => continue,
            };
            let inputs = op.inputs().into_iter().filter(|&input| is_tile(input)).unique_by(Identified::id);
            costs.insert(
                op.output().id(),
                inputs.filter_map(|input| costs.get(&input.id())).fold(own, |a, &b| b.saturating_add(a)),
            );
        }
        Self(costs)
    }

    pub fn is_high(&self, tile: Value) -> bool {
        self.0.get(&tile.id()).is_some_and(|&cost| cost > CHEAP)
    }
}
