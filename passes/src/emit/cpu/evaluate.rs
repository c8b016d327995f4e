//! The elements of a tile at an index, from its buffer or from its operands.

use super::{
    buffers::Buffer,
    index::{Index, Pieces},
    plan::is_tile,
    worker::Worker,
};
use crate::emit::{
    code::{Code, Kind, Scalar, Scope},
    control::Walk,
    scalar::Function,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use tilec_dialect::{
    cuda_tile::Signedness::Unsigned,
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Op, Shaped, ops},
};

/// What has been built for a tile at an index, for as long as it can be used.
#[derive(Default)]
pub struct Memo<'c>(RefCell<FxHashMap<(Id, Index<'c>), (Scope, Scalar<'c>)>>);

impl<'c> Memo<'c> {
    /// Keeps nothing of what `build` evaluates, which may come from buffers that are not written yet.
    pub fn apart(&self, build: impl FnOnce() -> Scalar<'c>) -> Scalar<'c> {
        let known = self.0.take();
        let built = build();
        self.0.replace(known);
        built
    }

    pub fn get_or(
        &self,
        code: &Code<'_, 'c>,
        tile: Value<'c>,
        index: &Index<'c>,
        build: impl FnOnce() -> Scalar<'c>,
    ) -> Scalar<'c> {
        let key = (tile.id(), index.clone());
        let known = self.0.borrow().get(&key).copied().filter(|&(scope, _)| code.is_within(scope));
        let (scope, built) = known.unwrap_or_else(|| (code.scope(), build()));
        self.0.borrow_mut().insert(key, (scope, built));
        built
    }
}

impl<'c> Worker<'_, 'c> {
    /// The result has one lane if all would be equal.
    pub fn evaluate(&self, tile: Value<'c>, index: &Index<'c>) -> Scalar<'c> {
        if !is_tile(tile) {
            return self.element(tile);
        }
        self.evaluated.get_or(&self.code, tile, index, || match self.buffers.home(tile) {
            Some(buffer) => self.read(buffer, self.kind(tile), index),
            None => self.compute(tile.producer().expect("a parameter is kept"), index),
        })
    }

    /// The result of a pointwise op.
    pub fn compute(&self, op: OpRef<'c>, index: &Index<'c>) -> Scalar<'c> {
        let (code, kind, outer) = (&self.code, self.kind(op.output()), self.locate(op));
        let result = match Op::of(op) {
            Some(Op::Map(map)) => {
                self.apply(map, &map.inputs().into_iter().map(|input| self.evaluate(input, index)).collect_vec())
            }
            Some(Op::Rearrange(op)) => self.evaluate(op.source(), &self.source_index(op, index)),
            Some(Op::Iota(_)) => {
                let first = code.resize(index.first(code), kind, Unsigned);
                let lanes = (index.width() > 1).then(|| code.lane_constants(kind, &index.lanes().outputs()));
                lanes.map_or(first, |lanes| code.add(first, lanes))
            }
            Some(Op::Table(op)) => match index.first(code).known().filter(|_| index.width() == 1) {
                Some(position) => Scalar::constant(kind, op.values()[position as usize] as u64),
                None => {
                    let start = code.table_element(op.values(), kind, Scalar::int(0));
                    self.read_array(start, &LinearMap::identity(Shaped::of(op.result()).index_bits()), kind, index)
                }
            },
            Some(Op::Load(load)) => self.load(load, index),
            _ => unreachable!("the results of other ops are kept"),
        };
        code.location.set(outer);
        result
    }

    pub fn apply(&self, map: ops::Map<'c>, arguments: &[Scalar<'c>]) -> Scalar<'c> {
        Function::of(&self.code, map).and_then(|function| function.apply(arguments)).expect("a map is elementwise")
    }

    pub fn source_index(&self, op: ops::Rearrange<'c>, index: &Index<'c>) -> Index<'c> {
        let (code, bits) = (&self.code, LinearMap::from_attribute(op.bits()));
        let whole = LinearMap::identity(Shaped::of(op.source()).index_bits());
        let shift = op.shift().map_or(Scalar::int(0), |shift| self.element(shift));
        let shift = code.masked(code.resize(shift, Kind::I64, Unsigned), (whole.support() & !bits.support()).into());
        index.then(&bits).plus(op.start() as u32).with_term(shift, whole)
    }

    /// The address of each piece of an array whose positions `order` maps to indices.
    fn pieces(&self, array: Scalar<'c>, order: &LinearMap, kind: Kind, index: &Index<'c>) -> (Pieces, Vec<Scalar<'c>>) {
        let (pieces, to_position) = (Pieces::new(index.lanes(), order.bases()), order.reversed(order.input_bits()));
        let address = |piece: &Index<'c>| self.code.element(array, kind, piece.then(&to_position).first(&self.code));
        let addresses = pieces.indices(index).iter().map(address).collect();
        (pieces, addresses)
    }

    fn read_array(&self, array: Scalar<'c>, order: &LinearMap, kind: Kind, index: &Index<'c>) -> Scalar<'c> {
        let (pieces, addresses) = self.pieces(array, order, kind, index);
        pieces.join(&self.code, addresses.into_iter().map(|address| self.code.load(address, kind, pieces.width(), "")))
    }

    pub fn read(&self, buffer: &Buffer, kind: Kind, index: &Index<'c>) -> Scalar<'c> {
        self.read_array(self.scratch.plus(buffer.offset), &buffer.order, kind, index)
    }

    pub fn write(&self, buffer: &Buffer, index: &Index<'c>, vector: Scalar<'c>) {
        let (pieces, addresses) = self.pieces(self.scratch.plus(buffer.offset), &buffer.order, vector.kind, index);
        for (address, piece) in addresses.into_iter().zip(pieces.split(&self.code, vector)) {
            self.code.store(address, piece, pieces.width(), "");
        }
    }

    /// Gives a kept tile, or a single element, its elements at `index`.
    pub fn define(&self, tile: Value<'c>, index: &Index<'c>, vector: Scalar<'c>) {
        match self.buffers.home(tile) {
            Some(buffer) => self.write(buffer, index, vector),
            None => self.set_element(tile, vector),
        }
    }

    /// Computes and writes the tiles that `host`'s nest writes on the way.
    pub fn serve_guests(&self, host: OpRef<'c>, index: &Index<'c>) {
        for &tile in self.buffers.guests(host) {
            let op = tile.producer().expect("a guest is a result");
            self.define(tile, index, self.evaluated.get_or(&self.code, tile, index, || self.compute(op, index)));
        }
    }

    /// Computes the result of a pointwise op, unless other nests do.
    pub fn fill(&self, op: OpRef<'c>) {
        let tile = op.output();
        if !is_tile(tile) {
            self.set_element(tile, self.compute(op, &Index::default()));
        } else if let Some(buffer) = self.buffers.home(tile).filter(|_| !self.buffers.is_guest(tile)) {
            self.each_vector(tile, &self.lanes(tile, buffer.order.bases(), &self.sources_of(op)), |index| {
                self.serve_guests(op, index);
                self.write(buffer, index, self.compute(op, index));
            });
        }
    }
}
