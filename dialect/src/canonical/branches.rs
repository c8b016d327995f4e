//! `if`. MLIR erases one whose results are unused and whose branches have no effects.

use super::{Rewriter, number, rewriter::only, splat};
use crate::{
    cuda_tile::{Op, ops, types::Tile},
    ir::prelude::*,
};
use melior::IrRewriter;

pub fn simplify<'c>(rewriter: Rewriter<'c>, op: ops::If<'c>) -> Option<()> {
    if let Some(condition) = splat(op.condition()) {
        inline_branch(rewriter, condition == 1);
        return Some(());
    }
    let branches = rewriter.op.bodies();
    let yields: Vec<OpRef> =
        branches.iter().filter_map(|branch| Some(ops::Yield::of(branch.terminator()?)?.operation())).collect();
    forward_results(rewriter, op, &yields).or_else(|| drop_unused_results(rewriter, &yields)).or_else(|| {
        let empty = *branches.get(1).filter(|_| rewriter.op.result_count() == 0)?;
        ops::Yield::of(empty.first_operation()?)?;
        rewriter.modify(rewriter.op, || rewriter.erase_block(empty));
        Some(())
    })
}

/// Puts the branch that `condition` chooses in the place of an `if`. If that branch leaves the block, the ops
/// after it are erased.
pub fn take_branch(context: &Context, op: ops::If, condition: bool) {
    inline_branch(Rewriter::new(context, IrRewriter::new(context).as_rewriter_base(), op.operation()), condition);
}

fn inline_branch(rewriter: Rewriter, condition: bool) {
    match rewriter.op.bodies().get(usize::from(!condition)) {
        None => rewriter.erase(rewriter.op),
        Some(&branch) if branch.terminator().and_then(ops::Yield::of).is_some() => {
            rewriter.replace_by_body(branch, &[]);
        }
        Some(&branch) => {
            rewriter.inline(branch, &[]);
            let unreachable: Vec<_> = std::iter::successors(Some(rewriter.op), OperationLike::next_in_block).collect();
            unreachable.into_iter().rev().for_each(|op| rewriter.erase(op));
        }
    }
}

/// A result that the branches take from outside needs no branch.
fn forward_results<'c>(rewriter: Rewriter<'c>, op: ops::If<'c>, yields: &[OpRef<'c>]) -> Option<()> {
    let yielded: Vec<Vec<Value>> = yields.iter().map(|exit| exit.inputs()).collect();
    let mut changed = None;
    for (position, result) in op.results().into_iter().enumerate().filter(|(_, result)| result.is_used()) {
        let choices: Vec<Value> = yielded.iter().map(|values| values[position]).collect();
        let forwarded = match choices[..] {
            _ if choices.iter().any(|&choice| rewriter.op.contains(choice)) => continue,
            [only] => only,
            [first, second] if first == second => first,
            [first, second] if can_select(op.condition(), result) => {
                rewriter.value(ops::Select::build(rewriter.location, result.r#type(), op.condition(), first, second))
            }
            _ => continue,
        };
        rewriter.replace_uses(result, forwarded);
        changed = Some(());
    }
    changed
}

/// A larger tile would take a select for each element, and a kernel that is being lowered takes none.
fn can_select(condition: Value, result: Value) -> bool {
    let is_scalar = Tile::of(result.r#type()).is_some_and(|tile| tile.shape().is_empty());
    let entry = || result.producer()?.ancestors().find(|&around| ops::Entry::of(around).is_some());
    let is_lowered = |entry: OpRef| entry.descendants().iter().any(|op| op.full_name().starts_with("tile_gpu."));
    // Lowering leaves none of these, so one spares the look at the whole kernel.
    let is_tile_ir =
        matches!(condition.producer().and_then(Op::of), Some(Op::CmpI(_) | Op::CmpF(_) | Op::AndI(_) | Op::OrI(_)));
    is_scalar
        && number(result).is_none_or(|number| number.bits() != 4)
        && (is_tile_ir || !entry().is_some_and(is_lowered))
}

fn drop_unused_results<'c>(rewriter: Rewriter<'c>, yields: &[OpRef<'c>]) -> Option<()> {
    let kept: Vec<bool> = rewriter.op.outputs().into_iter().map(ValueExt::is_used).collect();
    kept.contains(&false).then(|| {
        yields.iter().for_each(|&exit| rewriter.set_inputs(exit, &only(&kept, exit.inputs())));
        rewriter.keep_results(&rewriter.op.inputs(), &kept);
    })
}
