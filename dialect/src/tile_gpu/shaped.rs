use super::types;
use crate::{
    cuda_tile::{self, Number},
    ir::prelude::*,
    layout::{Layout, LinearMap},
};

/// What a tile holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Number(Number),
    Pointer(Number),
}

impl Element {
    pub fn of(element: Type) -> Option<Self> {
        match cuda_tile::types::Pointer::of(element) {
            Some(pointer) => Number::of(pointer.pointee()).map(Self::Pointer),
            None => Number::of(element).map(Self::Number),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Number(number) => number.bits(),
            Self::Pointer(_) => 64,
        }
    }

    /// Its size in memory, where an `i1` takes a byte.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Number(number) if number.is_float())
    }

    /// What it is, or what it points to.
    pub fn number(self) -> Number {
        let (Self::Number(number) | Self::Pointer(number)) = self;
        number
    }

    /// For a pointer, the bytes from one element to the next.
    pub fn stride(self) -> u32 {
        Self::Number(self.number()).bytes()
    }
}

/// A tile type of either dialect, or a buffer type.
#[derive(Clone, Copy)]
pub struct Shaped<'c> {
    pub shape: &'c [i64],
    pub element_type: Type<'c>,
    threads: Option<&'c [i64]>,
    offsets: Option<&'c [i64]>,
}

impl<'c> Shaped<'c> {
    pub fn of_type(whole: Type<'c>) -> Option<Self> {
        let plain = |shape, element_type| Self { shape, element_type, threads: None, offsets: None };
        if let Some(tile) = cuda_tile::types::Tile::of(whole) {
            Some(plain(tile.shape(), tile.element()))
        } else if let Some(tile) = types::Tile::of(whole) {
            Some(Self { threads: Some(tile.threads()), ..plain(tile.shape(), tile.element()) })
        } else {
            let buffer = types::Buffer::of(whole)?;
            Some(Self { offsets: Some(buffer.offsets()), ..plain(buffer.shape(), buffer.element()) })
        }
    }

    /// The type of a value that is known to be a tile or a buffer.
    pub fn of(value: Value<'c>) -> Self {
        Self::of_type(value.r#type()).expect("the value is a tile or a buffer")
    }

    pub fn element(&self) -> Element {
        Element::of(self.element_type).expect("a tile holds numbers or pointers")
    }

    pub fn index_bits(&self) -> usize {
        self.shape.iter().map(|extent| extent.ilog2() as usize).sum()
    }

    /// For a buffer, the size of the part that it holds.
    pub fn bytes(&self) -> u32 {
        let outside = self.offsets().map_or(0, |offsets| offsets.ignored().count_ones());
        self.element().bytes() << self.index_bits() >> outside
    }

    /// The bits of the row-major index that hold the coordinate along `axis`.
    pub fn axis_mask(&self, axis: usize) -> u32 {
        let inner: i64 = self.shape[axis + 1..].iter().product();
        ((self.shape[axis] - 1) * inner) as u32
    }

    /// A tile without a layout is whole in every thread.
    pub fn layout(&self, thread_bits: usize) -> Layout {
        match self.threads {
            Some(threads) => Layout { index_bits: self.index_bits(), threads: LinearMap::from_attribute(threads) },
            None => Layout::replicated(self.index_bits(), thread_bits),
        }
    }

    /// For a buffer, the map from an element's index to its offset.
    pub fn offsets(&self) -> Option<LinearMap> {
        self.offsets.map(LinearMap::from_attribute)
    }

    pub fn with_shape(&self, shape: &'c [i64]) -> Self {
        Self { shape, ..*self }
    }

    pub fn with_element(&self, element_type: Type<'c>) -> Self {
        Self { element_type, ..*self }
    }

    /// The type of a tile, with or without a layout.
    pub fn to_type(&self, context: &'c Context) -> Type<'c> {
        match self.threads {
            Some(threads) => types::Tile::new(context, self.shape, self.element_type, threads).into(),
            None => cuda_tile::types::Tile::new(context, self.shape, self.element_type).into(),
        }
    }

    /// The type of this tile in `layout`. One element needs no layout.
    pub fn in_layout(&self, context: &'c Context, layout: &Layout) -> Type<'c> {
        match self.index_bits() {
            0 => cuda_tile::types::Tile::new(context, self.shape, self.element_type).into(),
            _ => types::Tile::new(context, self.shape, self.element_type, &layout.threads.to_attribute()).into(),
        }
    }

    pub fn in_buffer(&self, context: &'c Context, offsets: &LinearMap) -> Type<'c> {
        types::Buffer::new(context, self.shape, self.element_type, &offsets.to_attribute()).into()
    }
}
