//! Builds the C++ glue, and turns the records of `tablegen/` into the tables of `src/rules.rs`.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::{env, error::Error, fs, path::Path};
use tblgen::{RecordKeeper, TableGenParser, record::Record};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for input in ["CMakeLists.txt", "glue", "tablegen", "../dialect/glue/OptExtension.h"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let prefix = env::var("MLIR_SYS_220_PREFIX").map_err(|_| "set MLIR_SYS_220_PREFIX to the folder of LLVM 22")?;
    let records = TableGenParser::new()
        .add_include_directory(&format!("{prefix}/include"))
        .add_include_directory("tablegen")
        .add_source("include \"Ops.td\"")?
        .parse()?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("tables.rs"), tables(&records)?.to_string())?;

    let mut glue = cmake::Config::new(".");
    glue.generator("Ninja").profile("None").no_default_flags(true).define("CMAKE_INSTALL_LIBDIR", "lib");
    println!("cargo::rustc-link-search={}/lib", glue.define("MLIR_PREFIX", &prefix).build().display());
    println!("cargo::rustc-link-lib=static=tilec-tosa-glue");
    Ok(())
}

fn tables(records: &RecordKeeper) -> Result<TokenStream> {
    let all = |class| -> Vec<Record> { records.all_derived_definitions_if_defined(class).collect() };
    let in_order = |class| {
        let mut cases = all(class);
        cases.sort_by_key(|case| case.int_value("value").ok());
        cases
    };
    let keyword = |case: Record| Ok(case.str_value("str").map(|keyword| quote!(#keyword))?);
    let elements = all("Element");
    let (versions, levels) = (each(in_order("Version"), keyword)?, each(in_order("Level"), keyword)?);
    let features = each(in_order("Feature"), |feature| {
        let (name, since) = (feature.str_value("str")?, since(feature)?);
        let extends = set(feature, "extends")?;
        Ok(quote!(Feature { name: #name, since: #since, extends: #extends }))
    })?;
    let element_table = each(elements.clone(), |element| {
        let (spelling, bytes) = (element.str_value("spelling")?, element.int_value("bytes")?);
        let block_scaled = element.bit_value("blockScaled")?;
        Ok(quote!(Element { spelling: #spelling, bytes: #bytes, block_scaled: #block_scaled }))
    })?;
    let mut constants = TokenStream::new();
    for bound in all("Bound") {
        let (name, most) = (format_ident!("{}", bound.name()?.to_shouty_snake_case()), bound.int_value("most")?);
        constants.extend(quote!(pub const #name: i64 = #most;));
    }
    for name in ["ProInt", "ProFp", "Dynamic", "Int64", "Shapes"] {
        let position = records.def(name)?.int_value("value")? as u32;
        let name = format_ident!("{}", name.to_shouty_snake_case());
        constants.extend(quote!(pub const #name: u32 = 1 << #position;));
    }
    let rules = each(all("Rule"), |record| rule(record, &elements))?;
    Ok(quote! {
        #constants
        pub static VERSIONS: &[&str] = #versions;
        pub static LEVELS: &[&str] = #levels;
        pub static FEATURES: &[Feature] = #features;
        pub static ELEMENTS: &[Element] = #element_table;
        pub static RULES: &[Rule] = #rules;
    })
}

fn each<'a>(records: Vec<Record<'a>>, item: impl Fn(Record<'a>) -> Result<TokenStream>) -> Result<TokenStream> {
    let items = records.into_iter().map(item).collect::<Result<Vec<_>>>()?;
    Ok(quote!(&[#(#items),*]))
}

fn since(record: Record) -> Result<u8> {
    Ok(record.def_value("since")?.int_value("value")? as u8)
}

/// A list of features as one bit for each.
fn set(record: Record, field: &str) -> Result<u32> {
    record.list_of_defs_value(field)?.iter().try_fold(0, |bits, feature| Ok(bits | 1 << feature.int_value("value")?))
}

fn rule(record: Record, elements: &[Record]) -> Result<TokenStream> {
    let name = format!("tosa.{}", record.str_value("mnemonic")?);
    let (operands, results) = (ports(record, "operands")?, ports(record, "results")?);
    let type_attributes = ports(record, "typeAttributes")?;
    let (tabled, widened, first) = (record.bit_value("tabled")?, record.bit_value("widened")?, since(record)?);
    let rows = record.list_of_defs_value("rows")?;

    let mut mentioned = Vec::new();
    for row in rows.iter().filter(|row| row.bit_value("tabled").is_ok_and(|tabled| tabled)) {
        for feature in row.list_of_defs_value("needs")? {
            let position = feature.int_value("value")? as usize;
            if !mentioned.contains(&position) {
                mentioned.push(position);
            }
        }
    }
    let rows = each(rows, |row| {
        let position = |element: &Record| elements.iter().position(|known| known == element).map(|at| at as u8);
        let types: Vec<u8> = row.list_of_defs_value("types")?.iter().filter_map(position).collect();
        let (features, since) = (set(row, "needs")?, since(row)?.max(first));
        Ok(quote!(Row { types: &[#(#types),*], needs: Target::of(#features, #since) }))
    })?;
    let limits = each(record.list_of_defs_value("limits")?, |limit| {
        let (subject, factors) = (limit.str_value("subject")?, limit.str_value("factors")?);
        let most = format_ident!("{}", limit.def_value("bound")?.name()?.to_shouty_snake_case());
        let axes = limit.list_init_value("axes")?.iter().map(i64::try_from);
        let axes = axes.map(|axis| Ok(axis? as usize)).collect::<Result<Vec<_>>>()?;
        Ok(quote!(Limit { subject: #subject, most: #most, axes: &[#(#axes),*], factors: #factors }))
    })?;
    let settings = each(record.list_of_defs_value("settings")?, |setting| {
        let (attribute, value) = (setting.str_value("attribute")?, setting.str_value("value")?);
        let (features, since) = (set(setting, "needs")?, since(setting)?);
        Ok(quote!(Setting { attribute: #attribute, value: #value, needs: Target::of(#features, #since) }))
    })?;
    Ok(quote!(Rule {
        name: #name, operands: #operands, results: #results, type_attributes: #type_attributes, rows: #rows,
        limits: #limits, settings: #settings, mentions: &[#(#mentioned),*], tabled: #tabled, widened: #widened
    }))
}

fn ports(record: Record, field: &str) -> Result<TokenStream> {
    let mut ports = Vec::new();
    for (name, port) in record.dag_value(field)?.args() {
        let (name, port) = (name.ok_or("a port has no name")?, Record::try_from(port)?);
        let variable = usize::try_from(port.int_value("variable")?).map_or(quote!(None), |index| quote!(Some(#index)));
        let (constant, zero_point) = (port.bit_value("constant")?, port.bit_value("zeroPoint")?);
        let variadic = port.bit_value("variadic")?;
        ports.push(quote!(Port {
            name: #name, variable: #variable, constant: #constant, zero_point: #zero_point, variadic: #variadic
        }));
    }
    Ok(quote!(&[#(#ports),*]))
}
