//! Accesses to the same places in several GPUs.

use super::{
    Converter,
    memory::{Places, semantics},
    view::View,
};
use crate::{hardware::target::Feature, rewrite::Build};
use tilec_dialect::{
    Error,
    cuda_tile::ops,
    ir::prelude::*,
    tile_gpu::{Shaped, ops::Multimem},
};

impl<'c> Converter<'c> {
    pub fn load_multimem(
        &self,
        at: &Cursor<'c>,
        op: ops::MultimemLoadReduceViewTko<'c>,
    ) -> Result<Vec<Value<'c>>, Error> {
        let view = View::of(at, op.view())?;
        let fallback = at.constant_like(op.reduced_values(), view.padding_bits());
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        let how = ["ld_reduce", op.reduction().keyword()];
        self.multimem(at, view.places(at, &op.index(), op.inbounds()), fallback, op.token(), how, semantics)
    }

    pub fn update_multimem(
        &self,
        at: &Cursor<'c>,
        op: ops::MultimemReduceViewTko<'c>,
    ) -> Result<Vec<Value<'c>>, Error> {
        let places = View::of(at, op.view())?.places(at, &op.index(), op.inbounds());
        let semantics = semantics(op.memory_ordering_semantics(), Some(op.memory_scope()));
        Ok(self.multimem(at, places, op.tile(), op.token(), ["red", op.reduction().keyword()], semantics)?.split_off(1))
    }

    pub fn store_multimem(&self, at: &Cursor<'c>, op: ops::MultimemStoreViewTko<'c>) -> Result<Vec<Value<'c>>, Error> {
        let places = View::of(at, op.view())?.places(at, &op.index(), op.inbounds());
        let semantics = semantics(op.memory_ordering_semantics(), op.memory_scope());
        Ok(self.multimem(at, places, op.tile(), op.token(), ["st", ""], semantics)?.split_off(1))
    }

    fn multimem(
        &self,
        at: &Cursor<'c>,
        Places { pointer, masks }: Places<'c>,
        value: Value<'c>,
        token: Option<Value<'c>>,
        [action, combine]: [&str; 2],
        semantics: Option<String>,
    ) -> Result<Vec<Value<'c>>, Error> {
        let (target, element) =
            (self.processor.gpu().map_or("a CPU", |target| target.name), Shaped::of(value).element());
        if !self.processor.has(Feature::HopperBasics) {
            return Err(Error::at(
                at.location,
                format!("{target} has no multimem instructions; choose sm_90 or later"),
            ));
        }
        let is_possible = match (action, combine, element.is_float()) {
            ("st", ..) => element.bits() >= 8,
            (.., false) => element.bits() >= 32,
            (_, "add", true) => element.bits() >= 16,
            ("ld_reduce", "min" | "max", true) => element.bits() == 16,
            _ => false,
        };
        if !is_possible {
            return Err(Error::at(at.location, format!("no multimem instruction does this to {}", element.number())));
        }
        let (token, semantics) = (token.unwrap_or(self.no_order), semantics.unwrap_or("relaxed.sys".into()));
        let (result, done) = (value.r#type(), token.r#type());
        Ok(at
            .insert(Multimem::build(
                at.location,
                result,
                done,
                pointer,
                value,
                token,
                &masks,
                action,
                combine,
                &semantics,
            ))
            .outputs())
    }
}
