//! Views, as pointers and masks.

use super::{
    memory::Places,
    nibbles::{assert_whole_bytes, halved},
    promised::is_non_negative,
    shape::along,
};
use crate::{
    hardware::{VECTOR_BYTES, float::Format, tma},
    rewrite::{Build, Integers, constant_bits},
};
use tilec_dialect::{
    Error,
    cuda_tile::{
        ComparisonPredicate::{LessThan, LessThanOrEqual},
        DYNAMIC, Number, PaddingValue,
        Signedness::{Signed, Unsigned},
        attributes, ops, types,
    },
    ir::prelude::*,
    tile_gpu::{Shaped, ops::Window},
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
                    let has_rows = at.compare(LessThan, at.constant_like(axis.extent, 1), axis.extent, Unsigned);
                    assert_whole_bytes(at, axis.stride, Some(has_rows));
                    axis.stride = halved(at, axis.stride, Unsigned);
                }
                Indexing::Offset => {
                    let start = indices[inner];
                    assert_whole_bytes(at, start, None);
                    let [before, inside] = [Signed, Unsigned].map(|sign| halved(at, start, sign));
                    indices[inner] = match may_be_negative(start) {
                        true => at.select(is_outside(at, axis.extent, start), before, inside),
                        false => inside,
                    };
                }
                Indexing::Step(step) if step % 2 == 0 => *indexing = Indexing::Step(step / 2),
                _ => return Err(splits_a_byte()),
            }
        }
        self.axes[inner].0.extent = halved(at, self.axes[inner].0.extent, Unsigned);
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
            let (positions, bounds) = match indexing.step() {
                Some(step) => {
                    let (first, bounds) = run(at, axis.extent, index, indexing, line[0]);
                    corner = at.add(corner, at.multiply(first, at.times(axis.stride, step)));
                    (at.resize(at.iota(Number::I32, line), Number::I64, Unsigned), bounds)
                }
                None => {
                    let [positions, extent] = [index, axis.extent].map(|value| at.resize(value, Number::I64, Unsigned));
                    (positions, vec![at.compare(LessThan, positions, at.splat(extent, line), Unsigned)])
                }
            };
            offsets = at.add(offsets, along(at, at.multiply(positions, at.splat(axis.stride, line)), position, shape));
            if inbounds.is_none_or(|promised| promised.get(position) != Some(&true)) {
                masks.extend(bounds.into_iter().map(|mask| along(at, mask, position, shape)));
            }
        }
        Places { pointer: at.advance(at.splat(at.advance(self.base, corner), shape), offsets), masks }
    }
}

/// For `length` consecutive positions along an axis: the `index` as an `i64`, and masks of those that are inside.
fn run<'c>(
    at: &Cursor<'c>,
    extent: Value<'c>,
    index: Value<'c>,
    indexing: Indexing,
    length: i64,
) -> (Value<'c>, Vec<Value<'c>>) {
    let (positions, wide) = (at.iota(Number::I32, &[length]), |value| at.resize(value, Number::I64, Unsigned));
    let inside = |index| elements_inside(at, extent, index, indexing.step().unwrap_or(1), length as u64);
    let below = |end| at.compare(LessThan, positions, at.splat(end, &[length]), Signed);
    if !matches!(indexing, Indexing::Offset) || !may_be_negative(index) {
        return (wide(index), vec![below(inside(index))]);
    }
    let skipped = elements_before(at, extent, index, length as u64);
    let start = at.select(at.is_zero(skipped), index, at.constant_like(index, 0));
    let is_past_start = at.compare(LessThanOrEqual, at.splat(skipped, &[length]), positions, Signed);
    (at.subtract(wide(start), wide(skipped)), vec![below(at.add(inside(start), skipped)), is_past_start])
}

/// cuTile Python lets a slice start before its axis. Narrower indices than its own are only ever unsigned.
fn may_be_negative(start: Value) -> bool {
    Shaped::of(start).element().bits() >= 32 && !is_non_negative(start)
}

/// Whether `start`, as an unsigned number, is past the axis.
fn is_outside<'c>(at: &Cursor<'c>, extent: Value<'c>, start: Value<'c>) -> Value<'c> {
    let [extent, start] = [extent, start].map(|value| at.resize(value, common_width(&[extent, start]), Unsigned));
    at.compare(LessThanOrEqual, extent, start, Unsigned)
}

/// How many of the `length` positions from `start` on are before the axis, as an `i32`. It is 0 if all are.
fn elements_before<'c>(at: &Cursor<'c>, extent: Value<'c>, start: Value<'c>, length: u64) -> Value<'c> {
    let zero = at.constant_like(start, 0);
    let distance = at.subtract(zero, start);
    let is_near = at.compare(LessThan, distance, at.constant_like(start, length), Unsigned);
    at.resize(at.select(at.and(is_near, is_outside(at, extent, start)), distance, zero), Number::I32, Unsigned)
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
