//! Loads, stores and atomics, through pointers or views.

use super::{Converter, view::View};
use crate::{
    hardware::float::Format,
    rewrite::{Build, constant_bits},
};
use tilec_dialect::{
    Error,
    cuda_tile::{self, MemoryOrderingSemantics, MemoryScope, ops},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{self, Shaped},
};

/// Where an access goes.
pub struct Places<'c> {
    pub pointer: Value<'c>,
    pub masks: Vec<Value<'c>>,
}

/// PTX's words for an ordering and a scope.
fn semantics(ordering: MemoryOrderingSemantics, scope: Option<MemoryScope>) -> Option<String> {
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
    pub fn load_pointers(&self, at: &Cursor<'c>, op: ops::LoadPtrTko<'c>) -> Vec<Value<'c>> {
        let fallback = op.padding_value().unwrap_or_else(|| at.constant_like(op.result(), 0));
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        self.load(at, pointed(at, op.source(), op.mask()), fallback, op.token(), semantics)
    }

    pub fn load_view(&self, at: &Cursor<'c>, op: ops::LoadViewTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        let view = View::of(at, op.view())?;
        let format = Format::of(Shaped::of(op.tile()).element().number());
        let padding = view.padding.zip(format).map_or(0, |(padding, format)| format.padding(padding));
        let places = view.places(at, &op.index(), op.inbounds());
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        Ok(self.load(at, places, at.constant_like(op.tile(), padding), op.token(), semantics))
    }

    pub fn store_pointers(&self, at: &Cursor<'c>, op: ops::StorePtrTko<'c>) -> Vec<Value<'c>> {
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        self.store(at, pointed(at, op.destination(), op.mask()), op.value(), op.token(), semantics)
    }

    pub fn store_view(&self, at: &Cursor<'c>, op: ops::StoreViewTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        let places = View::of(at, op.view())?.places(at, &op.index(), op.inbounds());
        Ok(self.store(at, places, op.tile(), op.token(), semantics(op.memory_ordering_semantics(), op.memory_scope())))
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
