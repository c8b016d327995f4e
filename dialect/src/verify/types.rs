use super::{Check, ensure};
use crate::{
    cuda_tile::{DYNAMIC, Number, PaddingValue, types::*},
    ir::prelude::*,
};

const MAX_ELEMENTS: i64 = 1 << 24;

/// Checks a type's own parameters. Those of the types in it were checked when they were made.
pub fn check_type(checked: Type) -> Check {
    if let Some(tile) = Tile::of(checked) {
        tile_of(tile.shape(), tile.element())
    } else if let Some(pointer) = Pointer::of(checked) {
        in_memory(pointer.pointee())
    } else if let Some(tensor) = TensorView::of(checked) {
        let (shape, strides) = (tensor.shape(), tensor.strides());
        ensure!(shape.len() == strides.len(), "a tensor of rank {} cannot have {} strides", shape.len(), strides.len());
        let is_valid = |&size: &i64| size > 0 || size == DYNAMIC;
        ensure!(shape.iter().chain(strides).all(is_valid), "a tensor's extents and strides are positive or ?");
        in_memory(tensor.element())
    } else if let Some(view) = PartitionView::of(checked) {
        tiling(view.tile_shape(), view.tensor_view(), view.padding_value())?;
        dim_map(view.dim_map(), view.tile_shape().len())
    } else if let Some(view) = StridedView::of(checked) {
        tiling(view.tile_shape(), view.tensor_view(), view.padding_value())?;
        let (steps, rank) = (view.traversal_strides(), view.tile_shape().len());
        let is_valid = |&step: &i64| step > 0 && step <= i32::MAX.into();
        ensure!(
            steps.len() == rank && steps.iter().all(is_valid),
            "the view needs {rank} positive 32-bit traversal strides"
        );
        dim_map(view.dim_map(), rank)
    } else if let Some(view) = GatherScatterView::of(checked) {
        let (axis, rank) = (view.sparse_dim(), view.tile_shape().len());
        ensure!((0..rank as i64).contains(&axis), "a view of rank {rank} has no sparse_dim {axis}");
        tiling(view.tile_shape(), view.tensor_view(), view.padding_value())
    } else {
        super::tile_gpu::check_type(checked)
    }
}

pub fn tile_of(shape: &[i64], element: Type) -> Check {
    ensure!(Number::of(element).is_some() || Pointer::of(element).is_some(), "a tile cannot hold {element}");
    let is_power_of_two = |&extent: &i64| extent > 0 && extent.count_ones() == 1;
    ensure!(shape.iter().all(is_power_of_two), "a tile's extents are powers of two, unlike {shape:?}");
    let elements = shape.iter().fold(1i64, |product, &extent| product.saturating_mul(extent));
    ensure!(elements <= MAX_ELEMENTS, "a tile holds at most {MAX_ELEMENTS} elements, unlike {shape:?}");
    Ok(())
}

fn in_memory(element: Type) -> Check {
    ensure!(Number::of(element).is_some_and(|number| number != Number::I4), "memory cannot hold {element}");
    Ok(())
}

fn tiling(shape: &[i64], tensor: TensorView, padding: Option<PaddingValue>) -> Check {
    let (rank, element) = (tensor.shape().len(), tensor.element());
    ensure!(shape.len() == rank, "a tensor of rank {rank} has no tiles of rank {}", shape.len());
    ensure!(rank > 0, "a tensor of rank 0 cannot be cut into tiles");
    if let Some(padding) = padding.filter(|&padding| padding != PaddingValue::Zero) {
        ensure!(Number::of(element).is_some_and(Number::is_float), "{element} has no value {padding} to pad with");
    }
    tile_of(shape, element)
}

fn dim_map(axes: &[i64], rank: usize) -> Check {
    ensure!(is_permutation(axes, rank), "the dim_map {axes:?} does not name each of {rank} axes once");
    Ok(())
}

pub fn is_permutation(axes: &[impl Copy + Into<i64>], rank: usize) -> bool {
    let mut sorted: Vec<i64> = axes.iter().map(|&axis| axis.into()).collect();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..rank as i64)
}
