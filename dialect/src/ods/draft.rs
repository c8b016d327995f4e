use super::{OpSchema, ToAttribute};
use crate::{ffi, ir::prelude::*};
use melior::ir::{Identifier, Operation, Region, attribute::DenseI32ArrayAttribute, operation::OperationBuilder};

/// An op that is being built, one field after another in the schema's order.
pub struct Draft<'c> {
    schema: &'static OpSchema,
    location: Location<'c>,
    builder: OperationBuilder<'c>,
    segments: Vec<i32>,
    next_attribute: usize,
}

impl<'c> Draft<'c> {
    pub fn new(schema: &'static OpSchema, location: Location<'c>) -> Self {
        let builder = OperationBuilder::new(schema.name, location);
        Self { schema, location, builder, segments: Vec::new(), next_attribute: 0 }
    }

    pub fn results(mut self, types: &[Type<'c>]) -> Self {
        self.builder = self.builder.add_results(types);
        self
    }

    pub fn operands(mut self, values: &[Value<'c>]) -> Self {
        self.builder = self.builder.add_operands(values);
        if self.schema.has_segments {
            self.segments.push(values.len() as i32);
        }
        self
    }

    pub fn attribute(mut self, value: impl ToAttribute<'c>) -> Self {
        let field = &self.schema.attributes[self.next_attribute];
        self.next_attribute += 1;
        self.named(field.name, |context| value.to_attribute(context, field.kind))
    }

    pub fn region(mut self, region: Region<'c>) -> Self {
        self.builder = self.builder.add_regions([region]);
        self
    }

    pub fn finish(mut self) -> Operation<'c> {
        if self.schema.has_segments {
            let sizes = std::mem::take(&mut self.segments);
            self = self.named(OpSchema::SEGMENTS, |context| Some(DenseI32ArrayAttribute::new(context, &sizes).into()));
        }
        self.builder.build().expect("an op without type inference is always built")
    }

    fn named(mut self, name: &str, make: impl FnOnce(&'c Context) -> Option<Attribute<'c>>) -> Self {
        let named = |context| make(context).map(|value| (Identifier::new(context, name), value));
        self.builder = self.builder.add_attributes(ffi::with_context(self.location.context(), named).as_slice());
        self
    }
}

/// The values or types of one field.
pub trait Group<T> {
    fn group(&self) -> &[T];
}

macro_rules! groups {
    ($($handle:ident),*) => {$(
        impl<'c> Group<$handle<'c>> for $handle<'c> {
            fn group(&self) -> &[Self] {
                std::slice::from_ref(self)
            }
        }

        impl<'c> Group<$handle<'c>> for Option<$handle<'c>> {
            fn group(&self) -> &[$handle<'c>] {
                self.as_slice()
            }
        }

        impl<'c> Group<$handle<'c>> for [$handle<'c>] {
            fn group(&self) -> &[$handle<'c>] {
                self
            }
        }
    )*};
}

groups!(Type, Value);
