//! Loops and branches. A whole block takes one way through them.

use super::code::{Code, Label, Order, Scalar};
use crate::rewrite::{flows, is_loop};
use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use tilec_dialect::{
    Error,
    cuda_tile::{Op, Signedness, ops},
    ir::prelude::*,
};

#[derive(Clone)]
pub struct Exit<'c> {
    /// The start of a loop's body.
    top: Option<Label<'c>>,
    after: Label<'c>,
}

/// For each loop and branch, where its terminators go.
pub type Exits<'c> = RefCell<FxHashMap<Id, Exit<'c>>>;

/// A walk over a kernel, which knows where each value is kept.
pub trait Walk<'c> {
    /// Whether what an innermost loop does not change is computed before it.
    const HOISTS: bool;

    fn code(&self) -> &Code<'_, 'c>;
    fn exits(&self) -> &Exits<'c>;
    /// Of a tile that has only one.
    fn element(&self, value: Value<'c>) -> Scalar<'c>;
    fn set_element(&self, value: Value<'c>, element: Scalar<'c>);
    /// A block in which `values` are defined.
    fn label_for(&self, values: &[Value<'c>]) -> Label<'c>;
    /// The arguments of a jump to the label for `targets`.
    fn hand_over(&self, sources: &[Value<'c>], targets: &[Value<'c>]) -> Vec<Scalar<'c>>;
    fn emit_block(&self, block: BlockRef<'c>) -> Result<(), Error>;
}

/// Hoisting out of an outer loop would keep registers busy all through the inner ones.
fn hoists<'c, W: Walk<'c>>(_: &W, looping: OpRef) -> bool {
    W::HOISTS && !looping.descendants().iter().any(is_loop)
}

fn passed<'c>(walk: &impl Walk<'c>, op: OpRef<'c>) -> Vec<Scalar<'c>> {
    flows(op).first().map_or(Vec::new(), |flow| walk.hand_over(&flow.sources, &flow.targets))
}

fn exit<'c>(walk: &impl Walk<'c>, op: OpRef<'c>, top: Option<&Label<'c>>) -> Label<'c> {
    let after = walk.label_for(&op.outputs());
    walk.exits().borrow_mut().insert(op.id(), Exit { top: top.cloned(), after: after.clone() });
    after
}

/// The test is at the bottom, with another before the first trip.
pub fn counted_loop<'c>(walk: &impl Walk<'c>, op: ops::For<'c>) -> Result<(), Error> {
    let (code, body) = (walk.code(), op.operation().bodies()[0]);
    let (before, top) = (code.label([]), walk.label_for(&body.parameters()));
    let after = exit(walk, op.operation(), Some(&top));
    let [first, end, step] = [op.lower_bound(), op.upper_bound(), op.step()].map(|bound| walk.element(bound));
    let initial = passed(walk, op.operation());
    code.fork(code.compare(Order::Less(op.signedness()), first, end), (&before, &[]), (&after, &initial));

    let zeros = (first.possible_bits() | step.possible_bits()).trailing_zeros();
    let signs =
        if op.signedness() == Signedness::Signed && first.is_non_negative() { first.kind.sign_bit() } else { 0 };
    walk.set_element(body.parameters()[0], top.parameters[0].within(u64::MAX.checked_shl(zeros).unwrap_or(0) & !signs));
    let entering = chain([first], initial).collect_vec();
    code.arm(&before, || code.looping(&top, &entering, hoists(walk, op.operation()), || walk.emit_block(body)))?;
    code.enter(&after);
    Ok(())
}

pub fn open_loop<'c>(walk: &impl Walk<'c>, op: ops::Loop<'c>) -> Result<(), Error> {
    let (body, initial) = (op.operation().bodies()[0], passed(walk, op.operation()));
    let top = walk.label_for(&body.parameters());
    let after = exit(walk, op.operation(), Some(&top));
    walk.code().looping(&top, &initial, hoists(walk, op.operation()), || walk.emit_block(body))?;
    walk.code().enter(&after);
    Ok(())
}

pub fn branch<'c>(walk: &impl Walk<'c>, op: ops::If<'c>) -> Result<(), Error> {
    let (code, bodies) = (walk.code(), op.operation().bodies());
    let arms = bodies.iter().map(|_| code.label([])).collect_vec();
    let after = exit(walk, op.operation(), None);
    code.fork(walk.element(op.condition()), (&arms[0], &[]), (arms.get(1).unwrap_or(&after), &[]));
    code.in_place(|| arms.iter().zip(bodies).try_for_each(|(arm, body)| code.arm(arm, || walk.emit_block(body))))?;
    code.enter(&after);
    Ok(())
}

/// `yield`, `continue` or `break`.
pub fn leave<'c>(walk: &impl Walk<'c>, terminator: Op<'c>) {
    let (code, op) = (walk.code(), terminator.operation());
    let values = passed(walk, op);
    let owner = op.ancestors().find(|owner| matches!(terminator, Op::Yield(_)) || is_loop(owner));
    let owner = owner.expect("a terminator is inside what it ends");
    let Exit { top, after } = walk.exits().borrow()[&owner.id()].clone();
    match (top.filter(|_| matches!(terminator, Op::Continue(_))), ops::For::of(owner)) {
        (None, _) => _ = code.jump(&after, &values),
        (Some(top), None) => _ = code.jump(&top, &values),
        (Some(top), Some(counted)) => {
            let (counter, end, step) =
                (top.parameters[0], walk.element(counted.upper_bound()), walk.element(counted.step()));
            let next = code.add(counter, step);
            // A larger step could wrap the counter, but not the distance to the end.
            let goes_on = match step.known() {
                Some(1) => code.compare(Order::Less(counted.signedness()), next, end),
                _ => code.compare(Order::Less(Signedness::Unsigned), step, code.subtract(end, counter)),
            };
            code.fork(goes_on, (&top, &chain([next], values.clone()).collect_vec()), (&after, &values));
        }
    }
}

/// Runs the body of a reduction or scan on one element of each input, and on one from further along the axis.
pub fn combine<'c>(
    walk: &impl Walk<'c>,
    op: OpRef<'c>,
    earlier: &[Scalar<'c>],
    later: &[Scalar<'c>],
) -> Result<Vec<Scalar<'c>>, Error> {
    let body = op.bodies()[0];
    for (parameter, &argument) in body.parameters().into_iter().zip(later.iter().interleave(earlier)) {
        walk.set_element(parameter, argument);
    }
    walk.emit_block(body)?;
    Ok(body.terminator().into_iter().flat_map(OperationExt::inputs).map(|result| walk.element(result)).collect())
}
