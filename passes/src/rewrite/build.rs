use melior::ir::{Identifier, Operation, attribute::StringAttribute, operation::OperationBuilder};
use tilec_dialect::{
    cuda_tile::{self, Dense, Number},
    ir::prelude::*,
    layout::LinearMap,
    tile_gpu::{Shaped, ops},
};

/// The bits of every element, if `value` is one constant.
pub fn constant_bits(value: Value) -> Option<u64> {
    let producer = value.producer()?;
    match ops::Rearrange::of(producer) {
        Some(rearrange) => constant_bits(rearrange.source()),
        None => cuda_tile::ops::Constant::of(producer)?.value().splat(),
    }
}

pub trait Build<'c> {
    fn tile_type(&self, shape: &[i64], element: Type<'c>) -> Type<'c>;
    fn integer_attribute(&self, value: i64) -> Attribute<'c>;
    fn scalar(&self, number: Number, bits: u64) -> Value<'c>;
    /// A constant with the shape and element type of `like`.
    fn constant_like(&self, like: Value<'c>, bits: u64) -> Value<'c>;
    fn splat(&self, scalar: Value<'c>, shape: &[i64]) -> Value<'c>;
    fn iota(&self, number: Number, shape: &[i64]) -> Value<'c>;
    /// The `tile_gpu.map` that does what the elementwise `op` does.
    fn map(&self, op: &Operation<'c>) -> Value<'c>;
    fn rearrange(&self, source: Value<'c>, bits: &LinearMap, start: u32, result: Type<'c>) -> Value<'c>;
    /// Reads all of `buffer` back as a tile of `like`'s type.
    fn read_whole(&self, buffer: Value<'c>, like: Value<'c>) -> Value<'c>;
    /// Like `rearrange`, for a tile without a layout. It merges with a rearrangement before it.
    fn reindex(&self, source: Value<'c>, bits: &LinearMap, start: u32, shape: &[i64]) -> Value<'c>;
}

impl<'c> Build<'c> for Cursor<'c> {
    fn tile_type(&self, shape: &[i64], element: Type<'c>) -> Type<'c> {
        cuda_tile::types::Tile::new(self.context, shape, element).into()
    }

    fn integer_attribute(&self, value: i64) -> Attribute<'c> {
        cuda_tile::scalar(self.context, Number::I64, value as u64)
    }

    fn scalar(&self, number: Number, bits: u64) -> Value<'c> {
        let tile = self.tile_type(&[], number.to_type(self.context));
        let bits = bits & (u64::MAX >> (64 - number.bits()));
        self.value(cuda_tile::ops::Constant::build(self.location, tile, Dense::new(self.context, tile, &[bits])))
    }

    fn constant_like(&self, like: Value<'c>, bits: u64) -> Value<'c> {
        let like = Shaped::of(like);
        self.splat(self.scalar(like.element().number(), bits), like.shape)
    }

    fn splat(&self, scalar: Value<'c>, shape: &[i64]) -> Value<'c> {
        let index_bits = Shaped::of(scalar).with_shape(shape).index_bits();
        self.reindex(scalar, &LinearMap::new(vec![0; index_bits]), 0, shape)
    }

    fn iota(&self, number: Number, shape: &[i64]) -> Value<'c> {
        self.value(ops::Iota::build(self.location, self.tile_type(shape, number.to_type(self.context))))
    }

    fn map(&self, op: &Operation<'c>) -> Value<'c> {
        let name = op.name();
        let function = name.as_string_ref().as_str().unwrap_or_default().trim_start_matches("cuda_tile.").to_owned();
        let mut attributes: Vec<_> = op.attributes().collect();
        attributes
            .push((Identifier::new(self.context, "function"), StringAttribute::new(self.context, &function).into()));
        let map = OperationBuilder::new(ops::Map::NAME, self.location)
            .add_operands(&op.operands().collect::<Vec<_>>())
            .add_results(&op.results().map(|result| result.r#type()).collect::<Vec<_>>())
            .add_attributes(&attributes);
        self.value(map.build().expect("the result type is given"))
    }

    fn rearrange(&self, source: Value<'c>, bits: &LinearMap, start: u32, result: Type<'c>) -> Value<'c> {
        if source.r#type() == result && start == 0 && *bits == LinearMap::identity(bits.input_bits()) {
            return source;
        }
        self.value(ops::Rearrange::build(self.location, result, source, None, &bits.to_attribute(), start.into()))
    }

    fn read_whole(&self, buffer: Value<'c>, like: Value<'c>) -> Value<'c> {
        let same = LinearMap::identity(Shaped::of(like).index_bits()).to_attribute();
        self.value(ops::Read::build(self.location, like.r#type(), buffer, None, None, &same, 0, 0))
    }

    fn reindex(&self, source: Value<'c>, bits: &LinearMap, start: u32, shape: &[i64]) -> Value<'c> {
        let result = self.tile_type(shape, Shaped::of(source).element_type);
        let earlier = source.producer().and_then(ops::Rearrange::of).filter(|earlier| earlier.shift().is_none());
        match earlier.map(|earlier| (earlier, LinearMap::from_attribute(earlier.bits()))) {
            // A slice stays apart from its broadcast, so that the slice alone moves between threads.
            Some((earlier, first))
                if bits.ignored() == 0 || first.covers(Shaped::of(earlier.source()).index_bits()) =>
            {
                let start = first.apply(start) ^ earlier.start() as u32;
                self.rearrange(earlier.source(), &bits.then(&first), start, result)
            }
            _ => self.rearrange(source, bits, start, result),
        }
    }
}
