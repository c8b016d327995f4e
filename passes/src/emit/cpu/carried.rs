//! Tiles that loops and branches hand on.

use super::{buffers::Buffer, nest::Source, worker::Worker};
use itertools::Itertools;
use tilec_dialect::{ir::prelude::*, layout::LinearMap, tile_gpu::Shaped};

impl<'c> Worker<'_, 'c> {
    fn copy(&self, tile: Value<'c>, sources: &[Source<'c>], to: &Buffer) {
        let lanes = self.lanes(tile, to.order.bases(), sources);
        self.each_vector(tile, &lanes, |index| self.write(to, index, self.evaluate(tile, index)));
    }

    /// As if all at once: a tile that is computed from a buffer that is written by then goes through a temporary one.
    pub fn copy_tiles(&self, tiles: &[Value<'c>], targets: &[Value<'c>]) {
        let moves = tiles.iter().zip(targets).filter_map(|(&tile, &target)| Some((tile, self.buffers.home(target)?)));
        let moves = moves.filter(|&(tile, to)| self.buffers.home(tile) != Some(to));
        let (mut direct, mut staged) = (Vec::<(_, _, &Buffer)>::new(), Vec::new());
        for (tile, to) in moves.collect_vec() {
            let (sources, in_step) = (self.sources(tile), LinearMap::identity(Shaped::of(tile).index_bits()));
            let is_overwritten = |source: &Source<'c>| {
                self.buffers.home(source.tile).is_some_and(|from| {
                    (from == to && source.bits != in_step) || direct.iter().any(|&(.., written)| written == from)
                })
            };
            if sources.iter().any(is_overwritten) {
                let temporary = self.buffers.temporary(tile);
                self.copy(tile, &sources, &temporary);
                staged.push((tile, temporary, to));
            } else {
                direct.push((tile, sources, to));
            }
        }
        direct.into_iter().for_each(|(tile, sources, to)| self.copy(tile, &sources, to));
        for (tile, from, to) in staged {
            let lanes = self.lanes(tile, to.order.bases(), &[]);
            self.each_vector(tile, &lanes, |index| self.write(to, index, self.read(&from, self.kind(tile), index)));
        }
    }
}
