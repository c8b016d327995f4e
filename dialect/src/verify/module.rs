//! What a module may hold, and the debug scopes of its ops. These run after every op's own rules.

use super::{Check, ensure};
use crate::{
    cuda_tile::{Op, attributes::*},
    debug_scope, ffi,
    ir::prelude::*,
};

/// An op, and the rule that it breaks.
type Finding<'c> = (OpRef<'c>, String);

pub fn check_contents(module: OpRef<'_>) -> Result<(), Finding<'_>> {
    for symbol in module.bodies().into_iter().flat_map(BlockExt::ops) {
        if ffi::attribute(symbol, "sym_name").and_then(ffi::text).is_some_and(|name| name.contains('\0')) {
            return Err((symbol, "cannot have a zero byte in its name".to_owned()));
        }
        let name = match Op::of(symbol) {
            Some(Op::Entry(entry)) => entry.sym_name(),
            Some(Op::TestingFunc(function)) => function.sym_name(),
            Some(Op::Global(_)) if debug_scope(symbol.location()).is_none() => continue,
            Some(Op::Global(_)) => return Err((symbol, "cannot have a debug scope".to_owned())),
            _ => return Err((symbol, "cannot stand directly in a module, which holds entries and globals".to_owned())),
        };
        let own = function_scope(symbol.location(), name).map_err(|fault| (symbol, fault))?;
        symbol.descendants().into_iter().try_for_each(|op| in_function(op, own).map_err(|fault| (op, fault)))?;
    }
    Ok(())
}

fn function_scope<'c>(location: Location<'c>, name: &str) -> Result<Option<DISubprogram<'c>>, String> {
    let Some(scope) = debug_scope(location) else { return Ok(None) };
    let subprogram = DISubprogram::of(scope).ok_or("needs a subprogram as its debug scope")?;
    let linkage_name = ffi::text(subprogram.linkage_name().into()).unwrap_or_default();
    ensure!(linkage_name == name, "is called {name:?}, but its debug scope says {linkage_name:?}");
    Ok(Some(subprogram))
}

fn in_function(op: OpRef, function: Option<DISubprogram>) -> Check {
    let name = op.full_name();
    let is_symbol = matches!(Op::of(op), Some(Op::Module(_) | Op::Entry(_) | Op::TestingFunc(_) | Op::Global(_)));
    ensure!(
        !is_symbol && (name.starts_with("cuda_tile.") || name.starts_with("tile_gpu.")),
        "cannot stand inside an entry"
    );
    let scopes = std::iter::successors(debug_scope(op.location()), |&scope| {
        DILexicalBlock::of(scope).map(DILexicalBlock::scope)
    });
    let is_in_function = |outermost| function.map(Attribute::from) == Some(outermost);
    ensure!(scopes.last().is_none_or(is_in_function), "has a debug scope that is not within that of its entry");
    Ok(())
}
