use crate::{Result, identifier, since};
use proc_macro2::TokenStream;
use quote::quote;
use tblgen::{RecordKeeper, record::Record};

pub fn generate(records: &RecordKeeper, dialect: &str) -> Result<TokenStream> {
    let holders: Vec<Record> = records.all_derived_definitions_if_defined("TileEnumAttr").collect();
    let generate_one = |record: Record| {
        let holder = holders.iter().find(|holder| holder.def_value("enum").is_ok_and(|held| held == record));
        let definition = match holder {
            Some(holder) => {
                let name = format!("{dialect}.{}", holder.str_value("mnemonic")?);
                quote!(Some(Definition::named(#name)))
            }
            None => quote!(None),
        };
        enumeration(record, definition)
    };
    records.all_derived_definitions_if_defined("IntegerEnum").map(generate_one).collect()
}

fn enumeration(record: Record, definition: TokenStream) -> Result<TokenStream> {
    let name = identifier(record.str_value("className")?);
    let summary = record.str_value("summary")?;
    let (mut variants, mut cases) = (Vec::new(), Vec::new());
    for (position, case) in record.list_of_defs_value("enumerants")?.into_iter().enumerate() {
        assert_eq!(case.int_value("value")?, position as i64, "the cases of {name} count from 0");
        let (keyword, since) = (case.str_value("str")?, since(case));
        variants.push(identifier(case.str_value("symbol")?));
        cases.push(quote!(Case { keyword: #keyword, since: #since }));
    }
    Ok(quote! {
        #[doc = #summary]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum #name { #(#variants),* }

        impl #name {
            pub const ALL: &[Self] = &[#(Self::#variants),*];

            pub const fn schema() -> &'static EnumSchema {
                static SCHEMA: EnumSchema = EnumSchema { cases: &[#(#cases),*], definition: #definition };
                &SCHEMA
            }

            pub fn keyword(self) -> &'static str {
                Self::schema().cases[self as usize].keyword
            }

            pub fn from_keyword(keyword: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|case| case.keyword() == keyword)
            }
        }

        crate::ods::enumeration!(#name);
    })
}
