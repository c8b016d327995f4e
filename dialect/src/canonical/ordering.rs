//! Tokens that order nothing.

use super::{Rewriter, source};
use crate::{
    cuda_tile::{MemoryOrderingSemantics, Op, ops},
    ir::prelude::*,
};
use rustc_hash::FxHashSet;

pub fn simplify_join<'c>(rewriter: Rewriter<'c>, op: ops::JoinTokens<'c>) -> Option<()> {
    let (tokens, mut seen) = (op.tokens(), FxHashSet::default());
    let waits = |token: &Value| !matches!(source(*token), Some(Op::MakeToken(_))) && seen.insert(token.id());
    let needed: Vec<Value> = tokens.iter().copied().filter(waits).collect();
    match needed[..] {
        _ if needed.len() == tokens.len() => return None,
        [] => rewriter.replace(rewriter.op, &tokens[..1]),
        [_] => rewriter.replace(rewriter.op, &needed),
        _ => rewriter.set_inputs(rewriter.op, &needed),
    }
    Some(())
}

/// What waited for a weak load whose tile is unused waits for what that load waited for.
pub fn drop_load<'c>(rewriter: Rewriter<'c>, order: MemoryOrderingSemantics, token: Option<Value<'c>>) -> Option<()> {
    let [tile, done] = rewriter.op.outputs()[..] else { return None };
    (order == MemoryOrderingSemantics::Weak && !tile.is_used()).then(|| {
        let fresh = || rewriter.value(ops::MakeToken::build(rewriter.location, done.r#type()));
        rewriter.replace_uses(done, token.unwrap_or_else(fresh));
        rewriter.erase(rewriter.op);
    })
}
