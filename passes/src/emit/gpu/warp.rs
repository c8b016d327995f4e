//! Changes of layout within a warp: renamed registers, then selects, then shuffles.

use super::thread::{Thread, not_lowered};
use crate::emit::code::Scalar;
use crate::hardware::exchange::{Exchange, Wanted};
use tilec_dialect::{
    Error,
    ir::prelude::*,
    layout::{LANE_BITS, LinearMap, set_bits},
    tile_gpu::ops,
};

impl<'c> Thread<'_, 'c> {
    /// `map` of the part of each wanted index that is only known at run time.
    pub fn own_part(&self, wanted: &Wanted, shift: Option<Value<'c>>, map: &LinearMap) -> Scalar<'c> {
        let code = &self.code;
        let shift = shift.map_or(Scalar::int(0), |shift| code.merged(self.scalar(shift)).within(wanted.shifted.into()));
        code.xor(code.linear(self.number, &wanted.threads.then(map)), code.linear(shift, map))
    }

    pub fn rearrange(&self, op: ops::Rearrange<'c>) -> Result<(), Error> {
        let (code, source) = (&self.code, self.get(op.source()));
        let exchange = Exchange::of(self.block, op);
        if exchange.crosses_warps() {
            return Err(not_lowered(op.operation()));
        }
        let Exchange { held, wanted, .. } = &exchange;
        let (to_register, to_lane) =
            (held.to_register(), LinearMap::new(held.lanes().to_vec()).reversed(held.index_bits));
        let own_lane =
            exchange.crosses_lanes().then(|| self.own_part(wanted, op.shift(), &to_lane).within((1 << LANE_BITS) - 1));
        let picks = set_bits(exchange.picked())
            .map(|bit| code.has_bit(self.own_part(wanted, op.shift(), &LinearMap::identity(held.index_bits)), bit));
        let (picks, choices): (Vec<_>, _) = (picks.collect(), LinearMap::onto(exchange.picked()).outputs());
        let element = |index: u32| {
            let fetch = |choice: &u32| {
                let value = source[to_register.apply(index ^ choice) as usize];
                own_lane
                    .map_or(value, |lane| code.shuffle("idx", value, code.xor(lane, Scalar::int(to_lane.apply(index)))))
            };
            let narrow =
                |values: Vec<_>, &pick| values.chunks(2).map(|pair| code.select(pick, pair[1], pair[0])).collect();
            picks.iter().fold(choices.iter().map(fetch).collect(), narrow)[0]
        };
        self.set(op.result(), wanted.registers.outputs().into_iter().map(|index| element(index ^ wanted.start)));
        Ok(())
    }
}
