//! The module, its globals and its entries, which have sections of their own.

use super::{
    Reader,
    format::{FUNCTION_HAS_HINTS, FUNCTION_IS_ENTRY, Section},
    sections::Sections,
    stream::{Result, Stream},
};
use crate::{
    cuda_tile::{SymbolVisibility, attributes::OptimizationHints, ops},
    ir::prelude::*,
    ods::FromAttribute,
};
use melior::ir::{Operation, r#type::FunctionType};

/// Bytecode holds no name for its module.
const MODULE_NAME: &str = "kernels";

impl<'c> Reader<'c, '_> {
    pub(super) fn module(&mut self, sections: &Sections) -> Result<Operation<'c>> {
        let location = Location::unknown(self.context);
        let producer = sections.get(Section::Producer).map(|mut stream| self.string(&mut stream)).transpose()?;
        let body = self.region_of(&[], location, |reader, block| {
            reader.symbols(sections.get(Section::Globals), block, Self::global)?;
            reader.symbols(sections.get(Section::Functions), block, Self::entry)
        })?;
        Ok(ops::Module::build(location, MODULE_NAME, producer, body))
    }

    fn symbols(
        &mut self,
        section: Option<Stream>,
        block: BlockRef<'c>,
        read: fn(&mut Self, &mut Stream) -> Result<Operation<'c>>,
    ) -> Result<()> {
        let Some(mut stream) = section else { return Ok(()) };
        for _ in 0..stream.count()? {
            block.append_operation(read(self, &mut stream)?);
        }
        stream.expect_end("the last symbol of a section")
    }

    fn global(&mut self, stream: &mut Stream) -> Result<Operation<'c>> {
        let (name, tile) = (self.string(stream)?, self.any_type(stream)?);
        let (value, alignment) = (self.elements(tile, stream)?, stream.varint()? as i64);
        let (visibility, is_constant) = match self.version >= 3 {
            true => (SymbolVisibility::ALL[self.case(SymbolVisibility::schema(), stream)?], stream.boolean()?),
            false => (SymbolVisibility::Public, false),
        };
        Ok(ops::Global::build(Location::unknown(self.context), name, value, alignment, is_constant, visibility))
    }

    fn entry(&mut self, stream: &mut Stream) -> Result<Operation<'c>> {
        let (name, signature) = (self.string(stream)?, self.any_type(stream)?);
        let signature =
            FunctionType::try_from(signature).map_err(|_| stream.fault(format!("{name:?} has no function type")))?;
        let flags = stream.flags(3)?;
        if flags & FUNCTION_IS_ENTRY == 0 {
            return Err(stream.fault(format!("{name:?} is a device function, and tilec reads only entries")));
        }
        self.debug.enter_function(stream)?;
        let has_hints = self.version >= 5 || flags & FUNCTION_HAS_HINTS != 0;
        let hints: Option<OptimizationHints> = has_hints.then(|| self.expected("hints", stream)).transpose()?;
        let attributes: Vec<Attribute> =
            if self.version >= 5 { self.expected("parameter attributes", stream)? } else { Vec::new() };

        let location = self.next_location()?;
        let parameters: Vec<Type> = (0..signature.input_count()).flat_map(|index| signature.input(index)).collect();
        let mut code = stream.sized()?;
        let body = self.region_of(&parameters, location, |reader, block| {
            while !code.is_empty() {
                reader.operation(block, &mut code, 0)?;
            }
            Ok(())
        })?;
        let attributes = (!attributes.is_empty()).then_some(&attributes[..]);
        Ok(ops::Entry::build(location, name, signature, attributes, None, hints, body))
    }

    fn expected<T: FromAttribute<'c>>(&mut self, what: &str, stream: &mut Stream) -> Result<T> {
        T::from_attribute(self.tagged(stream, 0)?)
            .ok_or_else(|| stream.fault(format!("an entry's {what} are malformed")))
    }
}
