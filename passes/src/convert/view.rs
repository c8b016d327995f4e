//! Views, as pointers and masks.

use super::{memory::Places, shape::along};
use crate::rewrite::{Build, Integers};
use tilec_dialect::{
    Error,
    cuda_tile::{
        ComparisonPredicate::LessThan,
        DYNAMIC, Number, PaddingValue,
        Signedness::{Signed, Unsigned},
        attributes, ops, types,
    },
    ir::prelude::*,
    tile_gpu::Shaped,
};

/// One axis of a tensor.
#[derive(Clone, Copy)]
struct Axis<'c> {
    extent: Value<'c>,
    /// In elements, as an `i64`.
    stride: Value<'c>,
}

/// How an index picks a tile's positions along one axis.
#[derive(Clone, Copy)]
enum Indexing {
    /// The tile starts at the index times this.
    Step(u64),
    /// The index is a tile of positions.
    Gather,
}

pub struct View<'c> {
    base: Value<'c>,
    tile_shape: &'c [i64],
    /// In the order of the tile's axes.
    axes: Vec<(Axis<'c>, Indexing)>,
    pub padding: Option<PaddingValue>,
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
    let fill = |fixed: &[i64], given: Vec<Value<'c>>| -> Vec<Value<'c>> {
        let mut given = given.into_iter();
        let value = |&fixed: &i64| match fixed {
            DYNAMIC => given.next().expect("each ? has an operand"),
            _ => at.scalar(if fixed > i32::MAX.into() { Number::I64 } else { Number::I32 }, fixed as u64),
        };
        fixed.iter().map(value).collect()
    };
    let (extents, strides) = (fill(tensor.shape(), op.dynamic_shape()), fill(tensor.strides(), op.dynamic_strides()));
    let axis = |(extent, stride)| Axis { extent, stride: at.resize(stride, Number::I64, Unsigned) };
    Ok((op.base(), extents.into_iter().zip(strides).map(axis).collect()))
}

pub fn tensor_shape<'c>(at: &Cursor<'c>, query: ops::GetTensorShape<'c>) -> Result<Vec<Value<'c>>, Error> {
    let (_, axes) = tensor(at, query.src())?;
    Ok(sized_like(at, axes.iter().map(|axis| axis.extent), query.operation()))
}

pub fn index_space<'c>(at: &Cursor<'c>, query: ops::GetIndexSpaceShape<'c>) -> Result<Vec<Value<'c>>, Error> {
    let counts = View::of(at, query.src())?.axes.into_iter().map(|(axis, indexing)| match indexing {
        Indexing::Step(step) => at.count_steps(at.resize(axis.extent, common_width(&[axis.extent]), Unsigned), step),
        Indexing::Gather => axis.extent,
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
            let indexing = |axis| if axis == view.sparse_dim() { Indexing::Gather } else { Indexing::Step(1) };
            (view.tile_shape(), axes.into_iter().zip((0..).map(indexing)).collect(), view.padding_value())
        };
        Ok(Self { base, tile_shape, axes, padding })
    }

    /// The pointers are a scalar that depends on the indices, plus offsets that a loop computes once.
    pub fn places(&self, at: &Cursor<'c>, indices: &[Value<'c>], inbounds: Option<&[bool]>) -> Places<'c> {
        let shape = self.tile_shape;
        let mut corner = at.scalar(Number::I64, 0);
        let mut offsets = at.splat(corner, shape);
        let mut masks = Vec::new();
        for (position, (&(axis, indexing), &index)) in self.axes.iter().zip(indices).enumerate() {
            let line = &shape[position..=position];
            let wide_index = at.resize(index, Number::I64, Unsigned);
            let (positions, mask) = match indexing {
                Indexing::Step(step) => {
                    corner = at.add(corner, at.multiply(wide_index, at.times(axis.stride, step)));
                    let positions = at.iota(Number::I32, line);
                    let inside = at.splat(elements_inside(at, axis.extent, index, step, line[0] as u64), line);
                    (at.resize(positions, Number::I64, Unsigned), at.compare(LessThan, positions, inside, Signed))
                }
                Indexing::Gather => {
                    let extent = at.splat(at.resize(axis.extent, Number::I64, Unsigned), line);
                    (wide_index, at.compare(LessThan, wide_index, extent, Unsigned))
                }
            };
            offsets = at.add(offsets, along(at, at.multiply(positions, at.splat(axis.stride, line)), position, shape));
            if !inbounds.is_some_and(|promised| promised.get(position) == Some(&true)) {
                masks.push(along(at, mask, position, shape));
            }
        }
        Places { pointer: at.advance(at.splat(at.advance(self.base, corner), shape), offsets), masks }
    }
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
