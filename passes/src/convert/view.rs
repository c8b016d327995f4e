//! Views, as pointers and masks.

use super::{memory::Places, nibbles::to_bytes, shape::along};
use crate::{
    hardware::{VECTOR_BYTES, float::Format, tma},
    rewrite::{Build, Integers, constant_bits},
};
use tilec_dialect::{
    Error,
    cuda_tile::{
        ComparisonPredicate::{LessThan, LessThanOrEqual},
        DYNAMIC, Number, Op, PaddingValue,
        Signedness::{Signed, Unsigned},
        attributes, ops, types,
    },
    ir::prelude::*,
    tile_gpu::{
        Shaped,
        ops::{Map, Window},
    },
};

/// One axis of a tensor.
#[derive(Clone, Copy)]
struct Axis<'c> {
    extent: Value<'c>,
    /// In elements, as an `i64`.
    stride: Value<'c>,
    has_unit_stride: bool,
}

/// How an index picks a tile's positions along one axis.
#[derive(Clone, Copy)]
enum Indexing {
    /// The tile starts at the index times this.
    Step(u64),
    /// The index is a tile of positions.
    Gather,
    /// The tile starts at the index.
    Offset,
}

impl Indexing {
    fn step(self) -> Option<u64> {
        match self {
            Self::Step(step) => Some(step),
            Self::Offset => Some(1),
            Self::Gather => None,
        }
    }
}

pub struct View<'c> {
    base: Value<'c>,
    pub tile_shape: Vec<i64>,
    /// In the order of the tile's axes.
    axes: Vec<(Axis<'c>, Indexing)>,
    padding: Option<PaddingValue>,
}

fn untraceable(at: &Cursor) -> Error {
    Error::at(
        at.location,
        "tilec cannot compile a view that passes through a loop or a branch; make it where it is used",
    )
}

fn tensor<'c>(at: &Cursor<'c>, view: Value<'c>) -> Result<(Value<'c>, Vec<Axis<'c>>), Error> {
    let op = view.producer().and_then(ops::MakeTensorView::of).ok_or_else(|| untraceable(at))?;
    let tensor = types::TensorView::of(view.r#type()).ok_or_else(|| untraceable(at))?;
    // A loop that only uses the view then does not seem to change it.
    let at = Cursor::before(at.context, op.operation());
    let fill = |fixed: &[i64], given: Vec<Value<'c>>| -> Vec<Value<'c>> {
        let mut given = given.into_iter();
        let value = |&fixed: &i64| match fixed {
            DYNAMIC => given.next().expect("each ? has an operand"),
            _ => at.scalar(if fixed > i32::MAX.into() { Number::I64 } else { Number::I32 }, fixed as u64),
        };
        fixed.iter().map(value).collect()
    };
    let (extents, strides) = (fill(tensor.shape(), op.dynamic_shape()), fill(tensor.strides(), op.dynamic_strides()));
    let axis = |(extent, stride)| Axis {
        extent,
        stride: at.resize(stride, Number::I64, Unsigned),
        has_unit_stride: constant_bits(stride) == Some(1),
    };
    Ok((op.base(), extents.into_iter().zip(strides).map(axis).collect()))
}

pub fn tensor_shape<'c>(at: &Cursor<'c>, query: ops::GetTensorShape<'c>) -> Result<Vec<Value<'c>>, Error> {
    let (_, axes) = tensor(at, query.src())?;
    Ok(sized_like(at, axes.iter().map(|axis| axis.extent), query.operation()))
}

pub fn index_space<'c>(at: &Cursor<'c>, query: ops::GetIndexSpaceShape<'c>) -> Result<Vec<Value<'c>>, Error> {
    let counts = View::of(at, query.src())?.axes.into_iter().map(|(axis, indexing)| match indexing.step() {
        Some(step) => at.count_steps(at.resize(axis.extent, common_width(&[axis.extent]), Unsigned), step),
        None => axis.extent,
    });
    Ok(sized_like(at, counts, query.operation()))
}

fn sized_like<'c>(at: &Cursor<'c>, values: impl Iterator<Item = Value<'c>>, query: OpRef<'c>) -> Vec<Value<'c>> {
    let resize = |(value, result)| at.resize(value, Shaped::of(result).element().number(), Unsigned);
    values.zip(query.outputs()).map(resize).collect()
}

/// Whether a constant or an `assume` says so.
fn is_non_negative(value: Value) -> bool {
    let mut inner = value;
    while let Some(map) = inner.producer().and_then(Map::of)
        && let Some(Op::Assume(assume)) = map.scalar_op()
    {
        if attributes::Bounded::of(assume.predicate()).is_some_and(|bounds| bounds.lb() >= Some(0)) {
            return true;
        }
        inner = map.inputs()[0];
    }
    constant_bits(inner).is_some_and(|bits| bits >> (Shaped::of(value).element().bits() - 1) == 0)
}

fn common_width(values: &[Value]) -> Number {
    if values.iter().any(|&value| Shaped::of(value).element().bits() > 32) { Number::I64 } else { Number::I32 }
}

impl<'c> View<'c> {
    pub fn of(at: &Cursor<'c>, view: Value<'c>) -> Result<Self, Error> {
        let tensor_view = view.producer().and_then(|op| op.inputs().first().copied()).ok_or_else(|| untraceable(at))?;
        let (base, axes) = tensor(at, tensor_view)?;
        let stepped = |order: &[i64], steps: &[i64]| {
            order.iter().zip(steps).map(|(&axis, &step)| (axes[axis as usize], Indexing::Step(step as u64))).collect()
        };
        let (tile_shape, axes, padding) = if let Some(view) = types::PartitionView::of(view.r#type()) {
            (view.tile_shape(), stepped(view.dim_map(), view.tile_shape()), view.padding_value())
        } else if let Some(view) = types::StridedView::of(view.r#type()) {
            (view.tile_shape(), stepped(view.dim_map(), view.traversal_strides()), view.padding_value())
        } else {
            let view = types::GatherScatterView::of(view.r#type()).ok_or_else(|| untraceable(at))?;
            let indexing = |axis| if axis == view.sparse_dim() { Indexing::Gather } else { Indexing::Offset };
            (view.tile_shape(), axes.into_iter().zip((0..).map(indexing)).collect(), view.padding_value())
        };
        Ok(Self { base, tile_shape: tile_shape.to_vec(), axes, padding })
    }

    pub fn padding_bits(&self) -> u64 {
        let format = Format::of(Shaped::of(self.base).element().number());
        self.padding.zip(format).map_or(0, |(padding, format)| format.padding(padding))
    }

    /// The axes with a stride of 1, the last first.
    fn unit_axes(&self) -> impl Iterator<Item = usize> {
        (0..self.axes.len()).rev().filter(|&axis| self.axes[axis].0.has_unit_stride)
    }

    /// A view of 4-bit elements as one of their bytes, with the indices into it and the axis that is halved.
    pub fn in_bytes(mut self, at: &Cursor<'c>, indices: &[Value<'c>]) -> Result<(Self, Vec<Value<'c>>, usize), Error> {
        let splits_a_byte =
            || Error::at(at.location, "tiles of 4-bit elements must cover whole bytes along the axis of stride 1");
        let inner = self.unit_axes().find(|&axis| self.tile_shape[axis] > 1).ok_or_else(splits_a_byte)?;
        let mut indices = indices.to_vec();
        for (position, (axis, indexing)) in self.axes.iter_mut().enumerate() {
            match *indexing {
                _ if position != inner => {
                    let has_one_row =
                        || Some(at.compare(LessThan, axis.extent, at.constant_like(axis.extent, 2), Unsigned));
                    axis.stride = to_bytes(at, axis.stride, Unsigned, has_one_row);
                }
                Indexing::Offset => indices[inner] = to_bytes(at, indices[inner], Unsigned, || None),
                Indexing::Step(step) if step % 2 == 0 => *indexing = Indexing::Step(step / 2),
                _ => return Err(splits_a_byte()),
            }
        }
        self.axes[inner].0.extent = at.shift_up(self.axes[inner].0.extent, -1);
        self.tile_shape[inner] /= 2;
        let pointer = at.tile_type(&[], types::Pointer::new(at.context, Number::I8.to_type(at.context), None).into());
        self.base = at.map(&ops::PtrToPtr::build(at.location, pointer, self.base));
        Ok((self, indices, inner))
    }

    /// `pointer`, marked with what TMA needs to know, if it can copy this view's tiles.
    pub fn window(&self, at: &Cursor<'c>, pointer: Value<'c>, indices: &[Value<'c>]) -> Option<Value<'c>> {
        let steps: Vec<_> = self.axes.iter().map(|(_, indexing)| indexing.step()).collect::<Option<_>>()?;
        let (inner, element_bytes) = (self.unit_axes().next()?, Shaped::of(self.base).element().stride());
        let extents: Vec<_> = self.axes.iter().map(|(axis, _)| axis.extent).collect();
        let is_narrow = extents.iter().chain(indices).all(|&value| Shaped::of(value).element().bits() == 32);
        let is_aligned = (steps[inner] * u64::from(element_bytes)).is_multiple_of(VECTOR_BYTES.into());
        // TMA's coordinates are signed, and a view's extents are not.
        if !is_narrow
            || !extents.iter().all(|&extent| is_non_negative(extent))
            || !is_aligned
            || extents.len() > tma::MAX_RANK
        {
            return None;
        }
        // A tile that starts outside the tensor gets a start that is outside even an empty tensor's map.
        let outside = at.scalar(Number::I32, 3 << 30);
        let start = |((&extent, &index), step): ((&Value<'c>, &Value<'c>), u64)| {
            at.select(
                at.compare(LessThan, index, at.count_steps(extent, step), Unsigned),
                at.times(index, step),
                outside,
            )
        };
        let coordinates: Vec<_> = extents.iter().zip(indices).zip(steps).map(start).collect();
        let strides: Vec<_> = self.axes.iter().map(|(axis, _)| axis.stride).collect();
        Some(at.value(Window::build(
            at.location,
            pointer.r#type(),
            pointer,
            self.base,
            &extents,
            &strides,
            &coordinates,
            inner as i64,
        )))
    }

    /// The pointers are a scalar that depends on the indices, plus offsets that a loop computes once.
    pub fn places(&self, at: &Cursor<'c>, indices: &[Value<'c>], inbounds: Option<&[bool]>) -> Places<'c> {
        let shape = self.tile_shape.as_slice();
        let mut corner = at.scalar(Number::I64, 0);
        let mut offsets = at.splat(corner, shape);
        let mut masks = Vec::new();
        for (position, (&(axis, indexing), &index)) in self.axes.iter().zip(indices).enumerate() {
            let line = &shape[position..=position];
            let wide_index = at.resize(index, Number::I64, Unsigned);
            let (positions, mask) = match indexing.step() {
                Some(step) => {
                    let (positions, length) = (at.iota(Number::I32, line), line[0] as u64);
                    let (mut index, mut first) = (index, wide_index);
                    let skipped = matches!(indexing, Indexing::Offset)
                        .then(|| elements_before(at, axis.extent, index, length))
                        .flatten();
                    if let Some(skipped) = skipped {
                        index = at.select(at.is_zero(skipped), index, at.constant_like(index, 0));
                        first = at.subtract(
                            at.resize(index, Number::I64, Unsigned),
                            at.resize(skipped, Number::I64, Unsigned),
                        );
                    }
                    corner = at.add(corner, at.multiply(first, at.times(axis.stride, step)));
                    let inside = elements_inside(at, axis.extent, index, step, length);
                    let end = skipped.map_or(inside, |skipped| at.add(inside, skipped));
                    let mask = at.compare(LessThan, positions, at.splat(end, line), Signed);
                    let is_past_start =
                        |skipped| at.compare(LessThanOrEqual, at.splat(skipped, line), positions, Signed);
                    (
                        at.resize(positions, Number::I64, Unsigned),
                        skipped.map_or(mask, |skipped| at.and(mask, is_past_start(skipped))),
                    )
                }
                None => {
                    let extent = at.splat(at.resize(axis.extent, Number::I64, Unsigned), line);
                    (wide_index, at.compare(LessThan, wide_index, extent, Unsigned))
                }
            };
            offsets = at.add(offsets, along(at, at.multiply(positions, at.splat(axis.stride, line)), position, shape));
            if inbounds.is_none_or(|promised| promised.get(position) != Some(&true)) {
                masks.push(along(at, mask, position, shape));
            }
        }
        Places { pointer: at.advance(at.splat(at.advance(self.base, corner), shape), offsets), masks }
    }
}

/// cuTile Python lets a slice start before its axis. If `start` may be negative, this gives how many of the `length`
/// positions from it on are, as an `i32`. As an unsigned number, such a start would be outside the tensor.
fn elements_before<'c>(at: &Cursor<'c>, extent: Value<'c>, start: Value<'c>, length: u64) -> Option<Value<'c>> {
    (!is_non_negative(start) && Shaped::of(start).element().bits() >= 32).then(|| {
        let [wide_start, wide_extent] =
            [start, extent].map(|value| at.resize(value, common_width(&[start, extent]), Unsigned));
        let zero = at.constant_like(start, 0);
        let distance = at.subtract(zero, start);
        let is_near = at.compare(LessThan, distance, at.constant_like(start, length), Unsigned);
        let is_before = at.and(is_near, at.compare(LessThanOrEqual, wide_extent, wide_start, Unsigned));
        at.resize(at.select(is_before, distance, zero), Number::I32, Unsigned)
    })
}

/// How many of the `length` positions from `index * step` on are below `extent`, as an `i32`.
fn elements_inside<'c>(at: &Cursor<'c>, extent: Value<'c>, index: Value<'c>, step: u64, length: u64) -> Value<'c> {
    let width = common_width(&[extent, index]);
    let [extent, index] = [extent, index].map(|value| at.resize(value, width, Unsigned));
    let rest = at.subtract(extent, at.times(index, step));
    let inside = at.map(&ops::MinI::build(at.location, rest.r#type(), rest, at.constant_like(rest, length), Unsigned));
    // Where this holds, the product above has not wrapped.
    let starts_inside = at.compare(LessThan, index, at.count_steps(extent, step), Unsigned);
    let inside = at.resize(at.select(starts_inside, inside, at.constant_like(rest, 0)), Number::I32, Unsigned);
    let bounds = attributes::Bounded::new(at.context, Some(0), Some(length as i64));
    at.map(&ops::Assume::build(at.location, inside.r#type(), inside, bounds.into()))
}
