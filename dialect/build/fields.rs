//! The operands, results and attributes of an op.

use crate::{Result, identifier, since};
use heck::ToSnakeCase;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use tblgen::record::Record;

pub struct Field<'a> {
    pub name: &'a str,
    constraint: Record<'a>,
    since: u8,
    allowed: Vec<&'a str>,
}

/// How generated code handles a field.
pub struct Handling {
    /// Its entry in the op's schema.
    pub schema: TokenStream,
    /// Its type as a parameter of `build`.
    pub taken: TokenStream,
    pub accessor: TokenStream,
}

impl<'a> Field<'a> {
    /// The fields in one of an op's dags.
    pub fn list(op: Record<'a>, dag: &str) -> Result<Vec<Self>> {
        let field = |(name, record): (Option<&'a str>, tblgen::TypedInit<'a>)| {
            let record: Record = record.try_into()?;
            Ok(Self {
                name: name.ok_or("a field has no name")?,
                constraint: if record.subclass_of("OpVariable") { record.def_value("constraint")? } else { record },
                since: since(record),
                allowed: if record.has_field("allowed") {
                    record.list_of_strings_value("allowed")?
                } else {
                    Vec::new()
                },
            })
        };
        op.dag_value(dag)?.args().map(field).collect()
    }

    pub fn identifier(&self) -> Ident {
        identifier(&self.name.to_snake_case())
    }

    pub fn is_attribute(&self) -> bool {
        self.constraint.subclass_of("Attr")
    }

    /// An operand or result at `position`, which `lookup` finds and `build` takes as `handle`s.
    pub fn as_values(&self, lookup: TokenStream, position: usize, handle: TokenStream) -> Handling {
        let (name, since, method) = (self.name, self.since, self.identifier());
        let (arity, taken, given, gather) = if self.constraint.subclass_of("Variadic") {
            (quote!(Many), quote!(&[#handle]), quote!(Vec<Value<'c>>), quote!(collect()))
        } else if self.constraint.subclass_of("Optional") {
            (quote!(Optional), quote!(Option<#handle>), quote!(Option<Value<'c>>), quote!(next()))
        } else {
            (quote!(One), handle, quote!(Value<'c>), quote!(next().expect("a verified op has each of its values")))
        };
        let single = self.constraint.def_value("baseType").ok().filter(|_| arity.to_string() != "One");
        let summary = single.unwrap_or(self.constraint).str_value("summary").unwrap_or_default();
        Handling {
            schema: quote!(ValueField { name: #name, summary: #summary, since: #since, arity: Arity::#arity }),
            taken,
            accessor: quote!(pub fn #method(self) -> #given { Self::schema().#lookup(self.0, #position).#gather }),
        }
    }

    pub fn as_attribute(&self) -> Result<Handling> {
        let (name, since, allowed, method) = (self.name, self.since, &self.allowed, self.identifier());
        let mut base = self.constraint;
        while base.subclass_of("OptionalAttr") || base.subclass_of("DefaultValuedAttr") {
            base = base.def_value("baseAttr")?;
        }
        let (kind, mut taken, mut given) = attribute_types(base)?;
        let (presence, fallback) = if self.constraint.subclass_of("OptionalAttr") {
            (taken, given) = (quote!(Option<#taken>), quote!(Option<#given>));
            (quote!(Optional), quote!())
        } else if base.name()? == "UnitAttr" {
            (quote!(Optional), quote!(.unwrap_or(false)))
        } else if self.constraint.subclass_of("DefaultValuedAttr") {
            let default: TokenStream = self.constraint.str_value("defaultValue")?.parse()?;
            (quote!(Default(#default as i64)), quote!(.unwrap_or(#default)))
        } else {
            (quote!(Required), quote!(.expect("a verified op has each of its attributes")))
        };
        Ok(Handling {
            schema: quote!(AttributeField {
                name: #name, since: #since, kind: Kind::#kind, presence: Presence::#presence, allowed: &[#(#allowed),*]
            }),
            taken,
            accessor: quote!(pub fn #method(self) -> #given { attribute(self.0, #name) #fallback }),
        })
    }
}

/// The `Kind` of an attribute, and its Rust type going in and coming out.
fn attribute_types(base: Record) -> Result<(TokenStream, TokenStream, TokenStream)> {
    let same = |kind, both: TokenStream| (kind, both.clone(), both);
    if base.subclass_of("IntegerEnum") || base.subclass_of("EnumAttr") {
        let name = identifier(base.def_value("enum").unwrap_or(base).str_value("className")?);
        return Ok(same(quote!(Enum(#name::schema())), quote!(#name)));
    }
    if base.subclass_of("TypeAttrOf") {
        return Ok(same(quote!(FunctionType), quote!(FunctionType<'c>)));
    }
    Ok(match base.name()? {
        "UnitAttr" => same(quote!(Unit), quote!(bool)),
        "BoolAttr" => same(quote!(Bool), quote!(bool)),
        "I32Attr" => same(quote!(I32), quote!(i64)),
        "I64Attr" => same(quote!(I64), quote!(i64)),
        "StrAttr" | "SymbolNameAttr" => (quote!(String), quote!(&str), quote!(&'c str)),
        "FlatSymbolRefAttr" => (quote!(Symbol), quote!(&str), quote!(&'c str)),
        "SymbolRefAttr" => same(quote!(Symbol), quote!(Attribute<'c>)),
        "DenseBoolArrayAttr" => (quote!(BoolArray), quote!(&[bool]), quote!(&'c [bool])),
        "DenseI32ArrayAttr" => (quote!(I32Array), quote!(&[i32]), quote!(&'c [i32])),
        "DenseI64ArrayAttr" => (quote!(I64Array), quote!(&[i64]), quote!(&'c [i64])),
        "ArrayAttr" | "DictArrayAttr" => (quote!(Array), quote!(&[Attribute<'c>]), quote!(Vec<Attribute<'c>>)),
        "DenseAttr" => same(quote!(Elements), quote!(Dense<'c>)),
        "AssumePredicate" => same(quote!(Predicate), quote!(Attribute<'c>)),
        "CudaTile_OptimizationHintsAttr" => same(quote!(Hints), quote!(attributes::OptimizationHints<'c>)),
        other => return Err(format!("the attribute {other} has no Rust type yet").into()),
    })
}
