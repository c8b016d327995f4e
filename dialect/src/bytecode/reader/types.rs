use super::{
    Reader,
    format::{NUMBER_TAGS, TypeTag},
    stream::{Result, Stream},
};
use crate::{
    cuda_tile::{PaddingValue, PointerKind, types::*},
    ir::prelude::*,
    verify::check_type,
};
use melior::ir::{TypeLike, r#type::FunctionType};

/// No valid type is nested deeper than a function of views of tensors of numbers.
const MAX_DEPTH: usize = 4;

impl<'c> Reader<'c, '_> {
    /// The type whose number comes next.
    pub(super) fn any_type(&mut self, stream: &mut Stream) -> Result<Type<'c>> {
        self.type_at_depth(stream, 0)
    }

    fn type_at_depth(&mut self, stream: &mut Stream, depth: usize) -> Result<Type<'c>> {
        let number = stream.varint()?;
        let mut entry = self.types.get(number).ok_or_else(|| stream.fault(format!("there is no type {number}")))?;
        let known = match self.known_types[number as usize] {
            Some(known) => known,
            None if depth == MAX_DEPTH => return Err(entry.fault("a type contains itself")),
            None => {
                let start = entry;
                let defined = self.define_type(&mut entry, depth + 1)?;
                entry.expect_end("a type")?;
                check_type(defined).map_err(|fault| start.fault(fault))?;
                *self.known_types[number as usize].insert(defined)
            }
        };
        if depth > 0 && known.is_function() { Err(stream.fault("a type contains a function")) } else { Ok(known) }
    }

    fn define_type(&mut self, entry: &mut Stream, depth: usize) -> Result<Type<'c>> {
        let context = self.context;
        let tag = entry.varint()?;
        if let Some(&(_, number, since)) = NUMBER_TAGS.iter().find(|known| known.0 == tag) {
            return self.require(since, number, entry).map(|()| number.to_type(context));
        }
        Ok(match TypeTag::from_repr(tag as usize).ok_or_else(|| entry.fault(format!("no type has the tag {tag}")))? {
            TypeTag::Token => Token::new(context).into(),
            TypeTag::Tile => {
                let element = self.type_at_depth(entry, depth)?;
                Tile::new(context, &entry.i64s()?, element).into()
            }
            TypeTag::Pointer => {
                let has_kind = self.version >= 4 && entry.boolean()?;
                Pointer::new(context, self.type_at_depth(entry, depth)?, self.pointer_kind(has_kind, entry)?).into()
            }
            TypeTag::TensorView => {
                let has_kind = self.version >= 4 && entry.boolean()?;
                let (element, shape, strides) = (self.type_at_depth(entry, depth)?, entry.i64s()?, entry.i64s()?);
                TensorView::new(context, element, &shape, &strides, self.pointer_kind(has_kind, entry)?).into()
            }
            TypeTag::PartitionView => {
                let flag_first = self.version >= 3 && entry.boolean()?;
                let (tile, tensor, dim_map) = (extents(entry)?, self.tensor(entry, depth)?, extents(entry)?);
                let is_padded = flag_first || self.version < 3 && entry.boolean()?;
                PartitionView::new(context, &tile, tensor, &dim_map, self.padding(is_padded, entry)?).into()
            }
            TypeTag::StridedView => {
                self.require(StridedView::SINCE, "strided_view", entry)?;
                let (is_padded, tile, steps) = (entry.boolean()?, extents(entry)?, extents(entry)?);
                let (tensor, dim_map) = (self.tensor(entry, depth)?, extents(entry)?);
                StridedView::new(context, &tile, &steps, tensor, &dim_map, self.padding(is_padded, entry)?).into()
            }
            TypeTag::GatherScatterView => {
                self.require(GatherScatterView::SINCE, "gather_scatter_view", entry)?;
                let (is_padded, tile, tensor) = (entry.boolean()?, extents(entry)?, self.tensor(entry, depth)?);
                GatherScatterView::new(context, &tile, tensor, entry.varint()? as i64, self.padding(is_padded, entry)?)
                    .into()
            }
            TypeTag::Function => {
                let mut types = || entry.list(|entry| self.type_at_depth(entry, depth));
                FunctionType::new(context, &types()?, &types()?).into()
            }
        })
    }

    fn tensor(&mut self, entry: &mut Stream, depth: usize) -> Result<TensorView<'c>> {
        let tensor = self.type_at_depth(entry, depth)?;
        TensorView::of(tensor).ok_or_else(|| entry.fault(format!("a view is made of a tensor_view, not {tensor}")))
    }

    fn pointer_kind(&self, is_present: bool, entry: &mut Stream) -> Result<Option<PointerKind>> {
        is_present.then(|| Ok(PointerKind::ALL[self.case(PointerKind::schema(), entry)?])).transpose()
    }

    fn padding(&self, is_present: bool, entry: &mut Stream) -> Result<Option<PaddingValue>> {
        is_present.then(|| Ok(PaddingValue::ALL[self.case(PaddingValue::schema(), entry)?])).transpose()
    }
}

fn extents(entry: &mut Stream) -> Result<Vec<i64>> {
    Ok(entry.i32s()?.into_iter().map(i64::from).collect())
}
