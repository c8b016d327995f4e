use super::{
    Bytes, Result, Writer,
    format::{NUMBER_TAGS, TypeTag},
};
use crate::{
    cuda_tile::{Number, PaddingValue, PointerKind, types::*},
    ir::prelude::*,
};
use melior::ir::r#type::FunctionType;

impl<'c> Writer<'c> {
    /// The number of a type, which is higher than those of its parts.
    pub(super) fn any_type(&mut self, written: impl Into<Type<'c>>) -> Result<u64> {
        let written = written.into();
        if let Some(&known) = self.known_types.get(&written.id()) {
            return Ok(known);
        }
        let mut entry = Bytes::default();
        self.define_type(written, &mut entry)?;
        let number = self.types.number(&entry);
        self.known_types.insert(written.id(), number);
        Ok(number)
    }

    pub(super) fn type_list(&mut self, types: &[Type<'c>], out: &mut Bytes) -> Result {
        out.count(types.len());
        types.iter().try_for_each(|&item| self.any_type(item).map(|number| _ = out.varint(number)))
    }

    fn define_type(&mut self, written: Type<'c>, entry: &mut Bytes) -> Result {
        if let Some(&(tag, number, since)) = NUMBER_TAGS.iter().find(|known| Some(known.1) == Number::of(written)) {
            entry.varint(tag);
            self.require(since, number)
        } else if Token::of(written).is_some() {
            entry.varint(TypeTag::Token as u64);
            Ok(())
        } else if let Some(tile) = Tile::of(written) {
            entry.varint(TypeTag::Tile as u64).varint(self.any_type(tile.element())?).integers(tile.shape(), 8);
            Ok(())
        } else if let Some(pointer) = Pointer::of(written) {
            self.start_type(TypeTag::Pointer, 4, pointer.kind().is_some(), entry);
            entry.varint(self.any_type(pointer.pointee())?);
            self.pointer_kind(pointer.kind(), entry)
        } else if let Some(tensor) = TensorView::of(written) {
            self.start_type(TypeTag::TensorView, 4, tensor.kind().is_some(), entry);
            entry.varint(self.any_type(tensor.element())?).integers(tensor.shape(), 8).integers(tensor.strides(), 8);
            self.pointer_kind(tensor.kind(), entry)
        } else if let Some(view) = PartitionView::of(written) {
            self.start_type(TypeTag::PartitionView, 3, view.padding_value().is_some(), entry);
            entry.integers(&narrowed(view.tile_shape())?, 4).varint(self.any_type(view.tensor_view())?);
            entry.integers(&narrowed(view.dim_map())?, 4);
            if self.version < 3 {
                entry.varint(view.padding_value().is_some());
            }
            self.padding(view.padding_value(), entry)
        } else if let Some(view) = StridedView::of(written) {
            self.require(StridedView::SINCE, "strided_view")?;
            self.start_type(TypeTag::StridedView, 3, view.padding_value().is_some(), entry);
            entry.integers(&narrowed(view.tile_shape())?, 4).integers(&narrowed(view.traversal_strides())?, 4);
            entry.varint(self.any_type(view.tensor_view())?).integers(&narrowed(view.dim_map())?, 4);
            self.padding(view.padding_value(), entry)
        } else if let Some(view) = GatherScatterView::of(written) {
            self.require(GatherScatterView::SINCE, "gather_scatter_view")?;
            self.start_type(TypeTag::GatherScatterView, 3, view.padding_value().is_some(), entry);
            entry.integers(&narrowed(view.tile_shape())?, 4).varint(self.any_type(view.tensor_view())?);
            self.padding(view.padding_value(), entry.varint(view.sparse_dim() as u64))
        } else if let Ok(function) = FunctionType::try_from(written) {
            let inputs: Vec<_> = (0..function.input_count()).flat_map(|index| function.input(index)).collect();
            let results: Vec<_> = (0..function.result_count()).flat_map(|index| function.result(index)).collect();
            self.type_list(&inputs, entry.varint(TypeTag::Function as u64))?;
            self.type_list(&results, entry)
        } else {
            Err(format!("bytecode cannot hold the type {written}"))
        }
    }

    /// From version `flagged_since` on, a flag after the tag announces the type's optional parameter.
    fn start_type(&self, tag: TypeTag, flagged_since: u8, flag: bool, entry: &mut Bytes) {
        entry.varint(tag as u64);
        if self.version >= flagged_since {
            entry.varint(flag);
        }
    }

    fn pointer_kind(&self, kind: Option<PointerKind>, entry: &mut Bytes) -> Result {
        kind.map_or(Ok(()), |kind| self.case(PointerKind::schema(), kind as usize, entry))
    }

    fn padding(&self, value: Option<PaddingValue>, entry: &mut Bytes) -> Result {
        value.map_or(Ok(()), |value| self.case(PaddingValue::schema(), value as usize, entry))
    }
}

fn narrowed(sizes: &[i64]) -> Result<Vec<i32>> {
    let narrow = |&size| i32::try_from(size).map_err(|_| format!("a view's size {size} does not fit in 32 bits"));
    sizes.iter().map(narrow).collect()
}
