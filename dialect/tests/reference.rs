//! Makes `docs/ops.md` from TableGen's records. `UPDATE_EXPECT=1` rewrites it.

use expect_test::expect_file;
use tilec_dialect::{
    cuda_tile::{SCHEMAS, attributes, types},
    ods::{Arity, AttributeField, DefinitionSchema, Kind, OpSchema, Presence, ValueField},
};

const INTRODUCTION: &str = "# Tile IR reference

The types, attributes and ops of the `cuda_tile` dialect. [tile-opt](tile-opt.md#syntax) says how they are written.
A field's version is given where it is later than its op's.

This page is made from `dialect/tablegen` by `UPDATE_EXPECT=1 cargo test --release --test reference`.
";

#[test]
fn the_reference_is_current() {
    let mut ops: Vec<_> = SCHEMAS.iter().filter_map(|&schema| Some((schema, schema.opcode?))).collect();
    ops.sort_by_key(|(schema, _)| schema.name);
    let links: Vec<_> = ops.iter().map(|(schema, _)| format!("[{0}](#{0})", mnemonic(schema))).collect();
    let links: Vec<_> = links.chunks(4).map(|line| line.join(", ")).collect();
    let page = [
        INTRODUCTION.to_owned(),
        definitions("Types", types::SCHEMAS),
        definitions("Attributes", attributes::SCHEMAS),
        format!("## Ops\n\nThere are {}: {}.\n", ops.len(), links.join(",\n")),
    ];
    let page: Vec<_> = page.into_iter().chain(ops.into_iter().map(|(schema, opcode)| op(schema, opcode))).collect();
    expect_file!["../../docs/ops.md"].assert_eq(&page.join("\n"));
}

fn mnemonic(schema: &OpSchema) -> &str {
    schema.name.trim_start_matches("cuda_tile.")
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn definitions(title: &str, schemas: &[DefinitionSchema]) -> String {
    let row = |DefinitionSchema { mnemonic, summary, since, parameters }: &DefinitionSchema| {
        format!("| `{mnemonic}` | {summary} | {} | 13.{since} |\n", quoted(parameters.iter().copied()))
    };
    let rows: String = schemas.iter().map(row).collect();
    format!("## {title}\n\n| Name | What it is | Parameters | Since |\n|---|---|---|---|\n{rows}")
}

fn op(schema: &OpSchema, opcode: u16) -> String {
    let later = |since: u8| if since > schema.since { format!(" (13.{since})") } else { String::new() };
    let row = |name: &str, since, role: &str, what: &str| format!("| `{name}`{} | {role} | {what} |\n", later(since));
    let value_row = |field: &ValueField, role: &str| match field.arity {
        Arity::One => row(field.name, field.since, role, field.summary),
        Arity::Optional => row(field.name, field.since, &format!("optional {role}"), field.summary),
        Arity::Many => row(field.name, field.since, &format!("{role}s"), field.summary),
    };
    let attribute_row = |field: &AttributeField| {
        let role = if field.presence == Presence::Required { "attribute" } else { "optional attribute" };
        row(field.name, field.since, role, &values_of(field, later))
    };
    let rows: String = (schema.operands.iter().map(|field| value_row(field, "operand")))
        .chain(schema.attributes.iter().map(attribute_row))
        .chain(schema.results.iter().map(|field| value_row(field, "result")))
        .collect();
    let regions = ["", ", with one region", ", with two regions"][schema.regions];
    let heading = format!("### {}\n\n{}. Opcode {opcode}", mnemonic(schema), schema.summary);
    format!("{heading}, since 13.{}{regions}.\n\n| Field | Role | Values |\n|---|---|---|\n{rows}", schema.since)
}

fn values_of(field: &AttributeField, later: impl Fn(u8) -> String) -> String {
    let plain = match field.kind {
        Kind::Enum(schema) => {
            let cases = schema.cases.iter().zip(0..);
            let allowed = cases.filter(|(case, _)| field.allowed.is_empty() || field.allowed.contains(&case.keyword));
            let listed = allowed.map(|(case, position)| {
                let default = if field.presence == Presence::Default(position) { " (default)" } else { "" };
                format!("`{}`{}{default}", case.keyword, later(case.since))
            });
            return listed.collect::<Vec<_>>().join(", ");
        }
        Kind::Unit => "a flag",
        Kind::Bool => "`true` or `false`",
        Kind::I32 | Kind::I64 => "an integer",
        Kind::String => "a string",
        Kind::Symbol => "the name of a symbol",
        Kind::FunctionType => "a function type",
        Kind::Array => "a list of attributes",
        Kind::BoolArray => "a list of booleans",
        Kind::I32Array | Kind::I64Array => "a list of integers",
        Kind::Elements => "the elements of a tile",
        Kind::Predicate => "`div_by`, `same_elements` or `bounded`",
        Kind::Hints => "[hints](tile-opt.md#optimization-hints)",
    };
    plain.to_owned()
}
