//! Views of types and attributes.

use crate::{Result, identifier, short_name, since};
use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use tblgen::{init::TypedInit, record::Record};

/// `handle` is `Type` or `Attribute`.
pub fn generate(records: &[Record], dialect: &str, handle: &str) -> Result<TokenStream> {
    let views: TokenStream = records.iter().map(|&record| view(record, dialect, handle)).collect::<Result<_>>()?;
    let names: Vec<_> = records.iter().map(|&record| short_name(record, &handle[..4])).collect::<Result<_>>()?;
    Ok(quote! {
        #views
        pub static SCHEMAS: &[DefinitionSchema] = &[#(#names::SCHEMA),*];
    })
}

fn view(record: Record, dialect: &str, handle: &str) -> Result<TokenStream> {
    let name = short_name(record, &handle[..4])?;
    let handle = identifier(handle);
    let (summary, since) = (record.str_value("summary")?, since(record));
    let mnemonic = record.str_value("mnemonic")?;
    let full_name = format!("{dialect}.{mnemonic}");

    let (mut names, mut taken, mut given) = (Vec::new(), Vec::new(), Vec::new());
    for (parameter, kind) in record.dag_value("parameters")?.args() {
        let cpp_type = match kind {
            TypedInit::Def(definition) => Record::from(definition).str_value("cppType")?,
            text => text.try_into()?,
        };
        names.push(identifier(&parameter.ok_or("a parameter has no name")?.to_snake_case()));
        given.push(rust_type(cpp_type));
        taken.push(if cpp_type.contains("ArrayRef") { quote!(&[i64]) } else { rust_type(cpp_type) });
    }
    let positions = 0..names.len();
    Ok(quote! {
        #[doc = #summary]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct #name<'c>(#handle<'c>);

        impl<'c> #name<'c> {
            /// The minor version of Tile IR 13 that brought it.
            pub const SINCE: u8 = #since;

            const SCHEMA: DefinitionSchema = DefinitionSchema {
                mnemonic: #mnemonic, summary: #summary, since: #since, parameters: &[#(stringify!(#names)),*]
            };

            fn definition() -> &'static Definition {
                static DEFINITION: Definition = Definition::named(#full_name);
                &DEFINITION
            }

            pub fn new(context: &'c Context, #(#names: #taken),*) -> Self {
                Self(Self::definition().make(context, &[#(#names.encode()),*]))
            }

            pub fn of(handle: #handle<'c>) -> Option<Self> {
                Self::definition().describes(handle).then_some(Self(handle))
            }

            #(pub fn #names(self) -> #given {
                Self::definition().parameter(self.0, #positions)
            })*
        }

        crate::ods::view!(#name, #handle);
    })
}

fn rust_type(cpp_type: &str) -> TokenStream {
    if let Some(inner) = cpp_type.strip_prefix("std::optional<") {
        let inner = rust_type(inner.trim_end_matches('>'));
        return quote!(Option<#inner>);
    }
    let view = |suffix| cpp_type.strip_suffix(suffix).map(identifier);
    match cpp_type {
        "int64_t" | "unsigned" => quote!(i64),
        "::llvm::ArrayRef<int64_t>" => quote!(&'c [i64]),
        "Type" => quote!(Type<'c>),
        "Attribute" => quote!(Attribute<'c>),
        "StringAttr" => quote!(StringAttribute<'c>),
        "DictionaryAttr" => quote!(DictionaryAttribute<'c>),
        "FileLineColLoc" => quote!(Location<'c>),
        _ => match view("Type").or(view("Attr")) {
            Some(view) => quote!(#view<'c>),
            None => identifier(cpp_type).into_token_stream(),
        },
    }
}
