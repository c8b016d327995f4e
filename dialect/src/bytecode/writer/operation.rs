//! Writes any op by its schema: `format.rs` has the rules.

use super::{Bytes, Result, Writer, format::MAX_REGION_DEPTH};
use crate::{
    cuda_tile::Op,
    ffi,
    ir::prelude::*,
    ods::{Arity, AttributeField, FromAttribute, Kind, OpSchema, Presence, attribute},
};

/// Whether an op means the same without this attribute.
fn is_implied(field: &AttributeField, value: Attribute) -> bool {
    match (field.kind, field.presence) {
        (Kind::BoolArray, _) => ffi::bools(value).is_some_and(|flags| !flags.contains(&true)),
        (Kind::Enum(cases), Presence::Default(default)) => cases.value(value) == Some(default as usize),
        (_, Presence::Default(default)) => i64::from_attribute(value) == Some(default),
        _ => false,
    }
}

impl<'c> Writer<'c> {
    /// Makes `op` the current one, and checks that the version has it and each of its attributes.
    pub(super) fn enter(&mut self, op: OpRef<'c>) -> Result<(Op<'c>, u16)> {
        self.current = op;
        let known = Op::of(op).and_then(|view| Some((view, view.schema().opcode?)));
        let (view, opcode) = known.ok_or("bytecode cannot hold this op")?;
        self.require(view.schema().since, "this op")?;
        if let Some((name, _)) =
            (0..op.discardable_attribute_count()).find_map(|index| op.discardable_attribute_at(index).ok())
        {
            return Err(format!("bytecode cannot hold the attribute {}", name.as_string_ref().as_str().unwrap_or("?")));
        }
        for field in view.schema().attributes.iter().filter(|field| field.since > self.version) {
            if ffi::attribute(op, field.name).is_some_and(|value| !is_implied(field, value)) {
                self.require(field.since, field.name)?;
            }
        }
        Ok((view, opcode))
    }

    /// The ops of a block, while its parameters are in scope.
    pub(super) fn block(&mut self, block: BlockRef<'c>, out: &mut Bytes, depth: usize) -> Result {
        let outer = self.values_in_scope;
        self.define(&block.parameters());
        block.ops().into_iter().try_for_each(|op| self.operation(op, out, depth))?;
        self.values_in_scope = outer;
        Ok(())
    }

    fn define(&mut self, values: &[Value]) {
        self.values.extend(values.iter().map(Value::id).zip(self.values_in_scope..));
        self.values_in_scope += values.len() as u64;
    }

    fn operation(&mut self, op: OpRef<'c>, out: &mut Bytes, depth: usize) -> Result {
        let (view, opcode) = self.enter(op)?;
        let schema = view.schema();
        self.location(op.location())?;
        let results = self.results(schema, op, out.varint(opcode))?;
        let operands: Vec<Vec<Value>> =
            (0..schema.operands.len()).map(|field| schema.operand_group(op, field).collect()).collect();
        self.flags(schema, op, &operands, out)?;
        self.attributes(schema, op, out)?;

        if schema.counts_operands() {
            out.count(op.operand_count());
        }
        for (field, values) in schema.operands.iter().zip(operands) {
            if field.arity == Arity::Many && !schema.counts_operands() {
                out.count(values.len());
            }
            values.iter().fold(&mut *out, |out, value| out.varint(self.values[&value.id()]));
        }

        if schema.regions > 0 {
            out.count(schema.regions);
        }
        OperationLike::regions(&op).try_for_each(|region| self.region(region, out, depth + 1))?;
        self.define(&results);
        Ok(())
    }

    /// Writes the types of the results that the version has, and gives those results.
    fn results(&mut self, schema: &OpSchema, op: OpRef<'c>, out: &mut Bytes) -> Result<Vec<Value<'c>>> {
        let mut results = Vec::new();
        for (position, field) in schema.results.iter().enumerate() {
            if field.since <= self.version {
                results.extend(schema.result_group(op, position));
            } else if schema.result_group(op, position).any(ValueExt::is_used) {
                self.require(field.since, format_args!("using its {}", field.name))?;
            }
        }
        if schema.counts_results() {
            out.count(results.len());
        }
        for result in &results {
            out.varint(self.any_type(result.r#type())?);
        }
        Ok(results)
    }

    fn flags(&self, schema: &OpSchema, op: OpRef, operands: &[Vec<Value>], out: &mut Bytes) -> Result {
        let mut flags = 0;
        for field in schema.attributes.iter().filter(|field| field.is_flagged()) {
            if ffi::attribute(op, field.name).is_some() {
                flags |= schema.flag(field.name);
            }
        }
        for (field, values) in schema.operands.iter().zip(operands) {
            if field.arity == Arity::Optional && !values.is_empty() {
                self.require(field.since, field.name)?;
                flags |= schema.flag(field.name);
            }
        }
        if schema.flag_count(self.version) > 0 {
            out.varint(flags);
        }
        Ok(())
    }

    fn attributes(&mut self, schema: &OpSchema, op: OpRef<'c>, out: &mut Bytes) -> Result {
        let version = self.version;
        for field in schema.attributes.iter().filter(|field| field.since <= version) {
            match (attribute(op, field.name), field.kind, field.presence) {
                (Some(value), kind, _) => self.field(kind, value, out)?,
                (None, _, Presence::Default(default)) => _ = out.varint(default as u64),
                // The only such list is `inbounds`, which has a flag for each index.
                (None, Kind::BoolArray, _) => {
                    let indices = schema.operands.iter().position(|field| field.arity == Arity::Many);
                    out.sized(&vec![0; indices.map_or(0, |field| schema.operand_group(op, field).count())]);
                }
                (None, ..) => {}
            }
        }
        Ok(())
    }

    fn region(&mut self, region: RegionRef<'c>, out: &mut Bytes, depth: usize) -> Result {
        if depth > MAX_REGION_DEPTH {
            return Err(format!("regions are nested more than {MAX_REGION_DEPTH} deep"));
        }
        out.varint(region.first_block().is_some());
        let Some(block) = region.first_block() else { return Ok(()) };
        self.type_list(&block.parameters().iter().map(ValueLike::r#type).collect::<Vec<_>>(), out)?;
        self.block(block, out.count(block.ops().len()), depth)
    }
}
