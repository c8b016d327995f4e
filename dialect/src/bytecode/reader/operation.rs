//! Reads any op by its schema: `format.rs` has the rules.

use super::{
    Reader,
    format::{MAX_REGION_DEPTH, schema_of},
    stream::{Result, Stream},
};
use crate::{
    cuda_tile::types::Token,
    ir::prelude::*,
    ods::{Arity, Draft, OpSchema},
};
use melior::ir::{Block, Region};

impl<'c> Reader<'c, '_> {
    /// A region of one block, which `fill` fills while the parameters are in scope.
    pub(super) fn region_of(
        &mut self,
        parameters: &[Type<'c>],
        location: Location<'c>,
        fill: impl FnOnce(&mut Self, BlockRef<'c>) -> Result<()>,
    ) -> Result<Region<'c>> {
        let region = Region::new();
        let block: BlockRef = region.append_block(Block::new(&[]));
        let outer = self.values.len();
        self.values.extend(parameters.iter().map(|&parameter| block.add_argument(parameter, location)));
        fill(self, block)?;
        self.values.truncate(outer);
        Ok(region)
    }

    pub(super) fn operation(&mut self, block: BlockRef<'c>, stream: &mut Stream, depth: usize) -> Result<()> {
        let schema = self.opcode(stream)?;
        let location = self.next_location()?;
        let mut results = self.result_types(schema, stream)?;
        let numbered = results.len();
        // The only results that came later than their ops are tokens.
        results.extend(
            schema
                .results
                .iter()
                .filter(|field| field.since > self.version)
                .map(|_| Type::from(Token::new(self.context))),
        );
        let flags = match schema.flag_count(self.version) {
            0 => 0,
            count => stream.flags(count)?,
        };

        let mut draft = Draft::new(schema, location).results(&results);
        for field in schema.attributes {
            let is_present =
                field.since <= self.version && (!field.is_flagged() || flags & schema.flag(field.name) != 0);
            draft = draft.attribute(if is_present {
                self.field(field.kind, results.first().copied(), stream)?
            } else {
                None
            });
        }
        draft = self.operands(draft, schema, flags, stream)?;
        if schema.regions > 0 && stream.varint()? != schema.regions as u64 {
            return Err(stream.fault(format!("{} has {} regions", schema.name, schema.regions)));
        }
        for _ in 0..schema.regions {
            draft = draft.region(self.region(location, stream, depth + 1)?);
        }
        let op: OpRef = block.append_operation(draft.finish());
        self.values.extend(OperationLike::results(&op).take(numbered).map(Value::from));
        Ok(())
    }

    fn opcode(&self, stream: &mut Stream) -> Result<&'static OpSchema> {
        let opcode = stream.varint()?;
        let schema = schema_of(opcode).ok_or_else(|| stream.fault(format!("no op has the opcode {opcode}")))?;
        if schema.attributes.first().is_some_and(|field| field.name == "sym_name") {
            return Err(stream.fault(format!("{} cannot stand inside a function", schema.name)));
        }
        self.require(schema.since, schema.name, stream).map(|()| schema)
    }

    fn result_types(&mut self, schema: &OpSchema, stream: &mut Stream) -> Result<Vec<Type<'c>>> {
        let declared = schema.results.iter().filter(|field| field.since <= self.version).count();
        let count = if schema.counts_results() { stream.count()? } else { declared };
        if count != declared && schema.results.iter().all(|field| field.arity == Arity::One) {
            return Err(stream.fault(format!("{} has {declared} results, not {count}", schema.name)));
        }
        (0..count).map(|_| self.any_type(stream)).collect()
    }

    fn operands(&self, mut draft: Draft<'c>, schema: &OpSchema, flags: u64, stream: &mut Stream) -> Result<Draft<'c>> {
        let total = schema.counts_operands().then(|| stream.count()).transpose()?;
        let too_few = |stream: &Stream| stream.fault(format!("{} has too few operands", schema.name));
        for field in schema.operands {
            let count = match (field.arity, total) {
                (Arity::One, _) => 1,
                (Arity::Optional, _) => usize::from(flags & schema.flag(field.name) != 0),
                (Arity::Many, Some(total)) => {
                    total.checked_sub(schema.operands.len() - 1).ok_or_else(|| too_few(stream))?
                }
                (Arity::Many, None) => stream.count()?,
            };
            draft = match count {
                1 => draft.operands(&[self.value(stream)?]),
                _ => draft.operands(&(0..count).map(|_| self.value(stream)).collect::<Result<Vec<_>>>()?),
            };
        }
        Ok(draft)
    }

    fn value(&self, stream: &mut Stream) -> Result<Value<'c>> {
        let number = stream.varint()?;
        self.values
            .get(number as usize)
            .copied()
            .ok_or_else(|| stream.fault(format!("value {number} is not defined here")))
    }

    fn region(&mut self, location: Location<'c>, stream: &mut Stream, depth: usize) -> Result<Region<'c>> {
        match stream.varint()? {
            0 => Ok(Region::new()),
            1 if depth > MAX_REGION_DEPTH => {
                Err(stream.fault(format!("regions are nested more than {MAX_REGION_DEPTH} deep")))
            }
            1 => {
                let parameters = stream.list(|stream| self.any_type(stream))?;
                self.region_of(&parameters, location, |reader, block| {
                    (0..stream.count()?).try_for_each(|_| reader.operation(block, stream, depth))
                })
            }
            blocks => Err(stream.fault(format!("a region has one block, not {blocks}"))),
        }
    }
}
