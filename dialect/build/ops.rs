//! A view, a builder and a schema for each op, and the enum of all views.

use crate::{
    Result,
    fields::{Field, Handling},
    short_name, since,
};
use proc_macro2::TokenStream;
use quote::quote;
use tblgen::record::Record;

pub fn generate(records: &[Record], dialect: &str) -> Result<TokenStream> {
    let views: TokenStream = records.iter().map(|&record| view(record, dialect)).collect::<Result<_>>()?;
    let names: Vec<_> = records.iter().map(|&record| short_name(record, "Op")).collect::<Result<_>>()?;
    Ok(quote! {
        pub mod ops { use super::*; #views }

        pub static SCHEMAS: &[&OpSchema] = &[#(ops::#names::schema()),*];

        /// Any op of the dialect.
        #[derive(Clone, Copy, Debug)]
        pub enum Op<'c> { #(#names(ops::#names<'c>)),* }

        impl<'c> Op<'c> {
            pub fn of(op: OpRef<'c>) -> Option<Self> {
                Self::named(op.full_name(), op)
            }

            /// Views `op` as if it had this name, with or without the dialect's prefix.
            pub fn named(name: &str, op: OpRef<'c>) -> Option<Self> {
                match name.strip_prefix(concat!(#dialect, ".")).unwrap_or(name) {
                    #(ops::#names::MNEMONIC => Some(Self::#names(ops::#names(op))),)*
                    _ => None,
                }
            }

            pub fn operation(self) -> OpRef<'c> {
                match self { #(Self::#names(view) => view.0),* }
            }

            pub fn schema(self) -> &'static OpSchema {
                match self { #(Self::#names(_) => ops::#names::schema()),* }
            }
        }
    })
}

/// One of an op's lists of fields.
#[derive(Default)]
struct Part {
    schemas: Vec<TokenStream>,
    names: Vec<proc_macro2::Ident>,
}

fn view(record: Record, dialect: &str) -> Result<TokenStream> {
    let name = short_name(record, "Op")?;
    let (mnemonic, summary, since) = (record.str_value("opName")?, record.str_value("summary")?, since(record));
    let full_name = format!("{dialect}.{mnemonic}");
    let opcode = match record.int_value("opcode").ok().and_then(|opcode| u16::try_from(opcode).ok()) {
        Some(opcode) => quote!(Some(#opcode)),
        None => quote!(None),
    };
    let traits = record.list_of_defs_value("traits")?;
    let has_segments = traits.iter().any(|known| known.name().is_ok_and(|name| name == "AttrSizedOperandSegments"));

    let (mut parameters, mut accessors) = (Vec::new(), Vec::new());
    let mut add = |part: &mut Part, field: &Field, Handling { schema, taken, accessor }| {
        let name = field.identifier();
        parameters.push(quote!(#name: #taken));
        accessors.push(accessor);
        part.schemas.push(schema);
        part.names.push(name);
    };
    let [mut results, mut operands, mut attributes, mut regions] = <[Part; 4]>::default();
    for (position, field) in Field::list(record, "results")?.iter().enumerate() {
        add(&mut results, field, field.as_values(quote!(result_group), position, quote!(Type<'c>)));
    }
    for field in &Field::list(record, "arguments")? {
        if field.is_attribute() {
            add(&mut attributes, field, field.as_attribute()?);
        } else {
            let handling = field.as_values(quote!(operand_group), operands.names.len(), quote!(Value<'c>));
            add(&mut operands, field, handling);
        }
    }
    for (position, field) in Field::list(record, "regions")?.iter().enumerate() {
        let method = field.identifier();
        let accessor = quote!(pub fn #method(self) -> RegionRef<'c> { region(self.0, #position) });
        add(&mut regions, field, Handling { schema: quote!(), taken: quote!(Region<'c>), accessor });
    }

    let Part { schemas: result_fields, names: results } = results;
    let Part { schemas: operand_fields, names: operands } = operands;
    let Part { schemas: attribute_fields, names: attributes } = attributes;
    let (region_count, regions) = (regions.names.len(), regions.names);
    Ok(quote! {
        #[doc = #summary]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct #name<'c>(pub(super) OpRef<'c>);

        impl<'c> #name<'c> {
            pub const NAME: &'static str = #full_name;
            pub const MNEMONIC: &'static str = #mnemonic;

            pub const fn schema() -> &'static OpSchema {
                static SCHEMA: OpSchema = OpSchema {
                    name: #full_name,
                    summary: #summary,
                    opcode: #opcode,
                    since: #since,
                    results: &[#(#result_fields),*],
                    operands: &[#(#operand_fields),*],
                    attributes: &[#(#attribute_fields),*],
                    regions: #region_count,
                    has_segments: #has_segments,
                };
                &SCHEMA
            }

            pub fn of(op: OpRef<'c>) -> Option<Self> {
                (op.full_name() == Self::NAME).then_some(Self(op))
            }

            pub fn operation(self) -> OpRef<'c> {
                self.0
            }

            pub fn location(self) -> Location<'c> {
                self.0.location()
            }

            pub fn build(location: Location<'c>, #(#parameters),*) -> Operation<'c> {
                Draft::new(Self::schema(), location)
                    #(.results(#results.group()))*
                    #(.operands(#operands.group()))*
                    #(.attribute(#attributes))*
                    #(.region(#regions))*
                    .finish()
            }

            #(#accessors)*
        }
    })
}
