use super::{Number, types::Tile};
use crate::{
    ffi,
    ir::prelude::*,
    ods::{FromAttribute, Kind, ToAttribute},
};
use melior::ir::AttributeLike;

/// The elements of a constant or a global, as bit patterns in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dense<'c> {
    attribute: Attribute<'c>,
    tile: Tile<'c>,
    number: Number,
}

impl<'c> Dense<'c> {
    /// `tile` is a `cuda_tile` tile of numbers, and `bits` holds every element, or one for all.
    pub fn new(_: &'c Context, tile: impl Into<Type<'c>>, bits: &[u64]) -> Self {
        let tile = Tile::of(tile.into()).expect("elements make a tile");
        let number = Number::of(tile.element()).expect("a constant holds numbers");
        assert!(bits.len() == 1 || bits.len() as i64 == tile.shape().iter().product(), "the elements fill the tile");
        let stored: Vec<u64> = bits.iter().map(|bits| bits >> number.padding_bits()).collect();
        Self::of(ffi::make_elements(tile.into(), &stored)).expect("the attribute holds numbers")
    }

    pub fn of(attribute: Attribute<'c>) -> Option<Self> {
        let tile = attribute.is_dense_elements().then(|| Tile::of(attribute.r#type()))??;
        let number = Number::of(tile.element()).filter(|&number| number == number.in_attributes())?;
        Some(Self { attribute, tile, number })
    }

    /// The type of the tile, but with i8 in place of fnv8E5M3FNU.
    pub fn tile(self) -> Tile<'c> {
        self.tile
    }

    /// The value of all elements, if they are equal.
    pub fn splat(self) -> Option<u64> {
        ffi::is_splat(self.attribute).then(|| self.element(0))
    }

    pub fn elements(self) -> Vec<u64> {
        (0..self.tile.shape().iter().product()).map(|index| self.element(index)).collect()
    }

    fn element(self, index: i64) -> u64 {
        ffi::element_bits(self.attribute, index) << self.number.padding_bits()
    }
}

impl<'c> From<Dense<'c>> for Attribute<'c> {
    fn from(dense: Dense<'c>) -> Self {
        dense.attribute
    }
}

impl<'c> ToAttribute<'c> for Dense<'c> {
    fn to_attribute(self, _: &'c Context, _: Kind) -> Option<Attribute<'c>> {
        Some(self.attribute)
    }
}

impl<'c> FromAttribute<'c> for Dense<'c> {
    fn from_attribute(attribute: Attribute<'c>) -> Option<Self> {
        Self::of(attribute)
    }
}

/// An integer or float attribute with this bit pattern.
pub fn scalar(context: &Context, number: Number, bits: u64) -> Attribute<'_> {
    ffi::make_scalar(number.to_type(context), bits >> number.padding_bits())
}

/// The bit pattern of an integer or float attribute, such as the identity of a `reduce`.
pub fn scalar_bits(attribute: Attribute) -> Option<u64> {
    let number = (attribute.is_integer() || attribute.is_float()).then(|| Number::of(attribute.r#type()))??;
    Some(ffi::scalar_bits(attribute) << number.padding_bits())
}
