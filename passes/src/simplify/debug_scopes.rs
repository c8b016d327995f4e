use melior::ir::attribute::StringAttribute;
use tilec_dialect::{
    Position,
    cuda_tile::{Op, attributes::*},
    debug_scope,
    ir::prelude::*,
    set_location,
};

/// Makes a subprogram for each function that has none, and puts each position in a function into its subprogram.
/// An op without a position gets the function's.
pub fn synthesize<'c>(context: &'c Context, root: OpRef<'c>) {
    for function in std::iter::once(root).chain(root.descendants()) {
        let name = match Op::of(function) {
            Some(Op::Entry(entry)) => entry.sym_name(),
            Some(Op::TestingFunc(function)) => function.sym_name(),
            _ => continue,
        };
        let scope = debug_scope(function.location()).unwrap_or_else(|| add_subprogram(context, function, name));
        for op in function.descendants().into_iter().filter(|op| debug_scope(op.location()).is_none()) {
            let own = Position::of(op.location()).map(|position| scoped(context, &position, scope));
            set_location(op, own.unwrap_or(function.location()));
        }
    }
}

fn add_subprogram<'c>(context: &'c Context, function: OpRef<'c>, name: &str) -> Attribute<'c> {
    let position_of = |op: OpRef| {
        Position::of(op.location()).unwrap_or_else(|| Position { file: "<unknown>".to_owned(), line: 1, column: 1 })
    };
    let text = |text: &str| StringAttribute::new(context, text);
    let file = |position: &Position| {
        let (directory, name) = position.file.rsplit_once('/').unwrap_or(("", &position.file));
        let is_in_root = directory.is_empty() && position.file.starts_with('/');
        DIFile::new(context, text(name), text(if is_in_root { "/" } else { directory }))
    };
    let unit = DICompileUnit::new(context, file(&position_of(function.ancestors().next().unwrap_or(function))));
    let position = position_of(function);
    let line = position.line as i64;
    let subprogram = DISubprogram::new(context, file(&position), line, text(name), text(name), unit, line).into();
    set_location(function, scoped(context, &position, subprogram));
    subprogram
}

fn scoped<'c>(context: &'c Context, position: &Position, scope: Attribute<'c>) -> Location<'c> {
    Location::from_attribute(DILoc::new(context, position.to_location(context), scope).into())
}
