//! Loads, stores and atomics, through pointers or views.

use super::{Converter, view::View};
use crate::{
    hardware::target::Feature,
    rewrite::{Build, constant_bits, loop_depth},
};
use tilec_dialect::{
    Error,
    cuda_tile::{self, MemoryOrderingSemantics, MemoryScope, Number, ops, scalar_bits},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{self, Shaped},
};

/// Where an access goes.
pub struct Places<'c> {
    pub pointer: Value<'c>,
    pub masks: Vec<Value<'c>>,
}

fn check_addressable(at: &Cursor, tile: Value) -> Result<(), Error> {
    match Shaped::of(tile).element().bits() {
        4 => Err(Error::at(at.location, "a pointer cannot name half a byte; use a view, or `pack` and `unpack`")),
        _ => Ok(()),
    }
}

/// PTX's words for an ordering and a scope.
pub fn semantics(ordering: MemoryOrderingSemantics, scope: Option<MemoryScope>) -> Option<String> {
    let scope = match scope {
        Some(MemoryScope::TlBlk) => "cta",
        Some(MemoryScope::Device) => "gpu",
        Some(MemoryScope::Sys) | None => "sys",
    };
    (ordering != MemoryOrderingSemantics::Weak).then(|| format!("{}.{scope}", ordering.keyword()))
}

/// The terms of a mask that is a conjunction. Each is simpler to reason about than the whole.
fn conjuncts<'c>(at: &Cursor<'c>, mask: Value<'c>, depth: u32) -> Vec<Value<'c>> {
    match mask.producer().and_then(tile_gpu::Op::of) {
        _ if constant_bits(mask) == Some(1) => Vec::new(),
        Some(tile_gpu::Op::Map(map)) if depth > 0 && matches!(map.scalar_op(), Some(cuda_tile::Op::AndI(_))) => {
            map.inputs().into_iter().flat_map(|term| conjuncts(at, term, depth - 1)).collect()
        }
        Some(tile_gpu::Op::Rearrange(op)) if depth > 0 && op.shift().is_none() => {
            let bits = LinearMap::from_attribute(op.bits());
            let spread = |term| at.reindex(term, &bits, op.start() as u32, Shaped::of(mask).shape);
            conjuncts(at, op.source(), depth - 1).into_iter().map(spread).collect()
        }
        _ => vec![mask],
    }
}

fn pointed<'c>(at: &Cursor<'c>, pointer: Value<'c>, mask: Option<Value<'c>>) -> Places<'c> {
    const MAX_DEPTH: u32 = 6;
    Places { pointer, masks: mask.map(|mask| conjuncts(at, mask, MAX_DEPTH)).unwrap_or_default() }
}

impl<'c> Converter<'c> {
    pub fn load_pointers(&self, at: &Cursor<'c>, op: ops::LoadPtrTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        check_addressable(at, op.result())?;
        let fallback = op.padding_value().unwrap_or_else(|| at.constant_like(op.result(), 0));
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        Ok(self.load(at, pointed(at, op.source(), op.mask()), fallback, op.token(), semantics))
    }

    pub fn load_view(&self, at: &Cursor<'c>, op: ops::LoadViewTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        let (view, number) = (View::of(at, op.view())?, Shaped::of(op.tile()).element().number());
        let padding = view.padding_bits();
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        if number.bits() == 4 {
            let (bytes, indices, axis) = view.in_bytes(at, &op.index())?;
            let fallback = at.splat(at.scalar(Number::I8, padding << 4 | padding), &bytes.tile_shape);
            let loaded = self.load(at, bytes.places(at, &indices, op.inbounds()), fallback, op.token(), semantics);
            return Ok(vec![self.nibbles.split(at, loaded[0], axis, number), loaded[1]]);
        }
        let mut places = view.places(at, &op.index(), op.inbounds());
        if let Some(target) = self.processor.gpu().filter(|target| target.has(Feature::WarpgroupMma))
            && loop_depth(op.operation()) > 0
            && op.optimization_hints().and_then(|hints| hints.get(target.name, "allow_tma")).and_then(scalar_bits)
                != Some(0)
        {
            places.pointer = view.window(at, places.pointer, &op.index()).unwrap_or(places.pointer);
        }
        Ok(self.load(at, places, at.constant_like(op.tile(), padding), op.token(), semantics))
    }

    pub fn store_pointers(&self, at: &Cursor<'c>, op: ops::StorePtrTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        check_addressable(at, op.value())?;
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        Ok(self.store(at, pointed(at, op.destination(), op.mask()), op.value(), op.token(), semantics))
    }

    pub fn store_view(&self, at: &Cursor<'c>, op: ops::StoreViewTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        let view = View::of(at, op.view())?;
        let (places, tile) = if Shaped::of(op.tile()).element().bits() == 4 {
            let (bytes, indices, axis) = view.in_bytes(at, &op.index())?;
            (bytes.places(at, &indices, op.inbounds()), self.nibbles.join(at, op.tile(), axis))
        } else {
            (view.places(at, &op.index(), op.inbounds()), op.tile())
        };
        Ok(self.store(at, places, tile, op.token(), semantics(op.memory_ordering_semantics(), op.memory_scope())))
    }

    pub fn update_pointers(&self, at: &Cursor<'c>, op: ops::AtomicRMWTko<'c>) -> Vec<Value<'c>> {
        let semantics = semantics(op.memory_ordering_semantics(), Some(op.memory_scope()));
        let values = [op.arg(), at.constant_like(op.arg(), 0)];
        self.atomic(at, pointed(at, op.pointers(), op.mask()), op.mode().keyword(), values, op.token(), semantics)
    }

    pub fn swap_pointers(&self, at: &Cursor<'c>, op: ops::AtomicCASTko<'c>) -> Vec<Value<'c>> {
        let semantics = semantics(op.memory_ordering_semantics(), Some(op.memory_scope()));
        self.atomic(at, pointed(at, op.pointers(), op.mask()), "cas", [op.val(), op.cmp()], op.token(), semantics)
    }

    pub fn update_view(&self, at: &Cursor<'c>, op: ops::AtomicRedViewTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        let places = View::of(at, op.view())?.places(at, &op.index(), op.inbounds());
        let semantics = semantics(op.memory_ordering_semantics(), Some(op.memory_scope()));
        let values = [op.value(), at.constant_like(op.value(), 0)];
        Ok(self.atomic(at, places, op.mode().keyword(), values, op.token(), semantics).split_off(1))
    }

    fn load(
        &self,
        at: &Cursor<'c>,
        Places { pointer, masks }: Places<'c>,
        fallback: Value<'c>,
        token: Option<Value<'c>>,
        semantics: Option<String>,
    ) -> Vec<Value<'c>> {
        let token = token.unwrap_or(self.no_order);
        let (result, done, semantics) = (fallback.r#type(), token.r#type(), semantics.as_deref());
        at.insert(tile_gpu::ops::Load::build(at.location, result, done, pointer, fallback, token, &masks, semantics))
            .outputs()
    }

    fn store(
        &self,
        at: &Cursor<'c>,
        Places { pointer, masks }: Places<'c>,
        value: Value<'c>,
        token: Option<Value<'c>>,
        semantics: Option<String>,
    ) -> Vec<Value<'c>> {
        let token = token.unwrap_or(self.no_order);
        let semantics = semantics.as_deref();
        at.insert(tile_gpu::ops::Store::build(at.location, token.r#type(), pointer, value, token, &masks, semantics))
            .outputs()
    }

    fn atomic(
        &self,
        at: &Cursor<'c>,
        Places { pointer, masks }: Places<'c>,
        update: &str,
        [value, fallback]: [Value<'c>; 2],
        token: Option<Value<'c>>,
        semantics: Option<String>,
    ) -> Vec<Value<'c>> {
        let token = token.unwrap_or(self.no_order);
        let (result, done, semantics) = (value.r#type(), token.r#type(), semantics.unwrap_or_default());
        let atomic = tile_gpu::ops::Atomic::build(
            at.location,
            result,
            done,
            pointer,
            value,
            fallback,
            token,
            &masks,
            update,
            &semantics,
        );
        at.insert(atomic).outputs()
    }
}
