//! Globals, views, and accesses through pointers and views.

use super::{Check, check_type, either, ensure, same_shape, shape::elements, tile};
use crate::{
    cuda_tile::{Number::*, types::*, *},
    ir::prelude::*,
    ods::attribute,
};

pub fn check(op: Op) -> Check {
    match op {
        Op::JoinTokens(op) => {
            ensure!(op.tokens().len() >= 2, "joins two or more tokens");
            Ok(())
        }
        Op::Global(op) => global(op),
        Op::GetGlobal(op) => get_global(op),
        Op::Alloca(op) => alloca(op),
        Op::LoadPtrTko(op) => {
            let is_like_result = |padding: Value| padding.r#type() == op.result().r#type();
            ensure!(
                op.padding_value().is_none_or(is_like_result),
                "needs a padding value that is a {}",
                tile(op.result())
            );
            pointer_access(op.operation(), op.source(), op.result(), op.mask()).map(drop)
        }
        Op::StorePtrTko(op) => pointer_access(op.operation(), op.destination(), op.value(), op.mask()).map(drop),
        Op::AtomicCASTko(op) => updates(
            "compare",
            &[I32, I64, F32, F64],
            pointer_access(op.operation(), op.pointers(), op.val(), op.mask())?,
        ),
        Op::AtomicRMWTko(op) => {
            combines(op.mode(), pointer_access(op.operation(), op.pointers(), op.arg(), op.mask())?)
        }
        Op::MakeTensorView(op) => tensor_view(op),
        Op::MakePartitionView(op) => tiling(op.tensor_view(), op.result()),
        Op::MakeStridedView(op) => tiling(op.tensor_view(), op.result()),
        Op::MakeGatherScatterView(op) => tiling(op.tensor_view(), op.result()),
        Op::GetTensorShape(op) => extents(&op.result(), tensor(op.src()).shape().len()),
        Op::GetIndexSpaceShape(op) => extents(&op.result(), View::of(op.src()).shape.len()),
        Op::LoadViewTko(op) => View::of(op.view()).access(op.operation(), &op.index(), op.tile()),
        Op::StoreViewTko(op) => View::of(op.view()).access(op.operation(), &op.index(), op.tile()),
        Op::AtomicRedViewTko(op) => {
            let view = View::of(op.view());
            ensure!(view.sparse_axis.is_none(), "cannot go through a gather_scatter_view");
            view.access(op.operation(), &op.index(), op.value())?;
            combines(op.mode(), super::number(op.value()))
        }
        Op::MultimemLoadReduceViewTko(op) => {
            View::multicast(op.view())?.access(op.operation(), &op.index(), op.reduced_values())
        }
        Op::MultimemReduceViewTko(op) => View::multicast(op.view())?.access(op.operation(), &op.index(), op.tile()),
        Op::MultimemStoreViewTko(op) => View::multicast(op.view())?.access(op.operation(), &op.index(), op.tile()),
        _ => Ok(()),
    }
}

fn pointee(pointers: Value) -> Number {
    let pointer = Pointer::of(tile(pointers).element());
    pointer.and_then(|pointer| Number::of(pointer.pointee())).expect("the tile holds pointers to numbers")
}

fn tensor(value: Value<'_>) -> TensorView<'_> {
    TensorView::of(value.r#type()).expect("the value is a tensor_view")
}

fn global(op: ops::Global) -> Check {
    let (held, alignment) = (elements(op.operation())?.tile(), op.alignment());
    check_type(held.into())?;
    ensure!(held.shape().len() == 1, "holds a 1-D tile, not {held}");
    ensure!(alignment >= 0 && alignment.count_ones() <= 1, "needs a power of two as its alignment, not {alignment}");
    Ok(())
}

fn get_global(op: ops::GetGlobal) -> Check {
    let name = op.name();
    let symbols = op.operation().ancestors().find_map(ops::Module::of).and_then(|module| module.body().first_block());
    let is_named = |symbol: &OpRef| ops::Global::of(*symbol).is_some() && attribute(*symbol, "sym_name") == Some(name);
    let global = symbols.and_then(|symbols| symbols.ops().into_iter().find(is_named));
    let held = elements(global.ok_or_else(|| format!("finds no global @{}", name.escape_debug()))?)?.tile().element();
    let pointee = pointee(op.result());
    ensure!(Number::of(held) == Some(pointee.in_attributes()), "points to {pointee}, but @{name} holds {held}");
    Ok(())
}

fn alloca(op: ops::Alloca) -> Check {
    let (alignment, size) = (op.alignment(), i64::from(pointee(op.result()).bits().div_ceil(8)));
    ensure!(op.num_elem() >= 0, "cannot allocate {} elements", op.num_elem());
    let is_valid = alignment >= size && alignment.count_ones() == 1;
    ensure!(is_valid, "needs a power of two from {size} up as its alignment, not {alignment}");
    Ok(())
}

fn ordering(op: OpRef) -> Check {
    let semantics = attribute(op, "memory_ordering_semantics").unwrap_or(MemoryOrderingSemantics::Weak);
    match (semantics, attribute::<MemoryScope>(op, "memory_scope")) {
        (MemoryOrderingSemantics::Weak, Some(scope)) => Err(format!("is weak, so it cannot have the scope {scope}")),
        (MemoryOrderingSemantics::Weak, None) | (_, Some(_)) => Ok(()),
        (_, None) => Err(format!("is {semantics}, so it needs a scope")),
    }
}

/// Gives the type in memory.
fn pointer_access(op: OpRef, pointers: Value, data: Value, mask: Option<Value>) -> Result<Number, String> {
    let (pointee, element) = (pointee(pointers), tile(data).element());
    ensure!(Number::of(element) == Some(pointee), "cannot reach {element} through pointers to {pointee}");
    mask.into_iter().chain([data]).try_for_each(|other| same_shape(pointers, other))?;
    ordering(op).map(|()| pointee)
}

fn updates(update: &str, numbers: &[Number], number: Number) -> Check {
    ensure!(numbers.contains(&number), "can {update} {}, but not {number}", either(numbers));
    Ok(())
}

fn combines(mode: AtomicRMWMode, number: Number) -> Check {
    let numbers: &[Number] = match mode {
        AtomicRMWMode::Addf => &[F16, BF16, F32, F64],
        AtomicRMWMode::Xchg => &[I32, I64, F32, F64],
        _ => &[I32, I64],
    };
    updates(mode.keyword(), numbers, number)
}

fn one_type(values: &[Value], what: &str) -> Check {
    ensure!(values.iter().all(|value| value.r#type() == values[0].r#type()), "needs one type for all {what}");
    Ok(())
}

fn tensor_view(op: ops::MakeTensorView) -> Check {
    let (view, pointee) = (tensor(op.result()), pointee(op.base()));
    ensure!(Number::of(view.element()) == Some(pointee), "cannot view {pointee} as {}", view.element());
    for (what, stated, given) in
        [("extents", view.shape(), op.dynamic_shape()), ("strides", view.strides(), op.dynamic_strides())]
    {
        let unknown = stated.iter().filter(|&&size| size == DYNAMIC).count();
        ensure!(given.len() == unknown, "has {} operands for {unknown} unknown {what}", given.len());
    }
    one_type(&op.operation().inputs()[1..], "extents and strides")
}

fn tiling(source: Value, view: Value) -> Check {
    let (given, stated) = (tensor(source), View::of(view).tensor);
    ensure!(given == stated, "takes {given} but gives a view of {stated}");
    Ok(())
}

fn extents(results: &[Value], rank: usize) -> Check {
    ensure!(results.len() == rank, "gives a result for each of {rank} axes, not {}", results.len());
    Ok(())
}

/// What the three views of tiles have in common.
struct View<'c> {
    shape: &'c [i64],
    tensor: TensorView<'c>,
    sparse_axis: Option<usize>,
}

impl<'c> View<'c> {
    fn of(value: Value<'c>) -> Self {
        let new = |shape, tensor| Self { shape, tensor, sparse_axis: None };
        if let Some(view) = PartitionView::of(value.r#type()) {
            new(view.tile_shape(), view.tensor_view())
        } else if let Some(view) = StridedView::of(value.r#type()) {
            new(view.tile_shape(), view.tensor_view())
        } else {
            let view = GatherScatterView::of(value.r#type()).expect("the value is a view of tiles");
            Self { sparse_axis: Some(view.sparse_dim() as usize), ..new(view.tile_shape(), view.tensor_view()) }
        }
    }

    fn multicast(value: Value<'c>) -> Result<Self, String> {
        let view = Self::of(value);
        ensure!(view.tensor.kind() == Some(PointerKind::Multicast), "needs a view of a multicast tensor");
        Ok(view)
    }

    fn access(&self, op: OpRef, indices: &[Value], data: Value) -> Check {
        let (rank, data, element) = (self.shape.len(), tile(data), self.tensor.element());
        let fits = data.shape() == self.shape && data.element() == element;
        ensure!(fits, "cannot reach {data} through a view of {:?} tiles of {element}", self.shape);
        ensure!(indices.len() == rank, "takes an index for each of {rank} axes, not {}", indices.len());
        for (axis, &index) in indices.iter().enumerate() {
            let expected = if self.sparse_axis == Some(axis) { &self.shape[axis..=axis] } else { &[] };
            ensure!(
                tile(index).shape() == expected,
                "needs an index of shape {expected:?} for axis {axis}, not {}",
                tile(index)
            );
        }
        if self.sparse_axis.is_none() {
            one_type(indices, "indices")?;
        }
        let promises = attribute::<&[bool]>(op, "inbounds").map_or(rank, <[bool]>::len);
        ensure!(promises == rank, "says of {promises} axes whether they are in bounds, but has {rank}");
        ordering(op)
    }
}
