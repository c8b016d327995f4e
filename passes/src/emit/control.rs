//! Loops and branches. All threads of a block take the same way through them.

use super::{
    code::{Kind, Label, Order, Scalar},
    thread::{Thread, kind_of},
};
use crate::rewrite::is_loop;
use itertools::chain;
use tilec_dialect::{
    Error,
    cuda_tile::{Op, Signedness, ops},
    ir::prelude::*,
    tile_gpu::Shaped,
};

#[derive(Clone)]
pub struct Exit<'c> {
    /// The start of a loop's body.
    top: Option<Label<'c>>,
    after: Label<'c>,
}

/// Hoisting out of an outer loop would keep registers busy all through the inner ones.
fn is_innermost(looping: OpRef) -> bool {
    !looping.descendants().iter().any(is_loop)
}

impl<'c> Thread<'_, 'c> {
    fn flattened(&self, values: &[Value<'c>]) -> Vec<Scalar<'c>> {
        values.iter().flat_map(|&value| self.get(value).to_vec()).collect()
    }

    fn kinds(&self, value: Value<'c>) -> Vec<Kind> {
        Shaped::of_type(value.r#type())
            .map_or(Vec::new(), |_| vec![kind_of(value); self.block.layout(value).register_count()])
    }

    /// A block whose parameters are the registers of `values`.
    fn label_for(&self, values: &[Value<'c>]) -> Label<'c> {
        let label = self.code.label(values.iter().flat_map(|&value| self.kinds(value)));
        let mut parameters = label.parameters.iter().copied();
        values.iter().for_each(|&value| self.set(value, parameters.by_ref().take(self.kinds(value).len())));
        label
    }

    fn exit(&self, op: OpRef<'c>, top: Option<&Label<'c>>) -> Label<'c> {
        let after = self.label_for(&op.outputs());
        self.exits.borrow_mut().insert(op.id(), Exit { top: top.cloned(), after: after.clone() });
        after
    }

    /// The test is at the bottom, with another before the first trip.
    pub fn counted_loop(&self, op: ops::For<'c>) -> Result<(), Error> {
        let (code, body) = (&self.code, op.operation().bodies()[0]);
        let (before, top) = (code.label([]), self.label_for(&body.parameters()));
        let after = self.exit(op.operation(), Some(&top));
        let [first, end, step] = [op.lower_bound(), op.upper_bound(), op.step()].map(|bound| self.scalar(bound));
        let initial = self.flattened(&op.init_values());
        code.fork(code.compare(Order::Less(op.signedness()), first, end), (&before, &[]), (&after, &initial));

        let zeros = (first.possible_bits() | step.possible_bits()).trailing_zeros();
        let signs =
            if op.signedness() == Signedness::Signed && first.is_non_negative() { first.kind.sign_bit() } else { 0 };
        self.set(body.parameters()[0], [top.parameters[0].within(u64::MAX.checked_shl(zeros).unwrap_or(0) & !signs)]);
        let entering: Vec<_> = chain([first], initial).collect();
        code.arm(&before, || code.looping(&top, &entering, is_innermost(op.operation()), || self.emit_block(body)))?;
        code.enter(&after);
        Ok(())
    }

    pub fn open_loop(&self, op: ops::Loop<'c>) -> Result<(), Error> {
        let (body, initial) = (op.operation().bodies()[0], self.flattened(&op.init_values()));
        let top = self.label_for(&body.parameters());
        let after = self.exit(op.operation(), Some(&top));
        self.code.looping(&top, &initial, is_innermost(op.operation()), || self.emit_block(body))?;
        self.code.enter(&after);
        Ok(())
    }

    pub fn branch(&self, op: ops::If<'c>) -> Result<(), Error> {
        let (code, bodies) = (&self.code, op.operation().bodies());
        let arms: Vec<_> = bodies.iter().map(|_| code.label([])).collect();
        let after = self.exit(op.operation(), None);
        code.fork(self.scalar(op.condition()), (&arms[0], &[]), (arms.get(1).unwrap_or(&after), &[]));
        code.in_place(|| arms.iter().zip(bodies).try_for_each(|(arm, body)| code.arm(arm, || self.emit_block(body))))?;
        code.enter(&after);
        Ok(())
    }

    pub fn leave(&self, terminator: Op<'c>) {
        let (code, op) = (&self.code, terminator.operation());
        let values = self.flattened(&op.inputs());
        let owner = match terminator {
            Op::Return(_) => {
                self.release_slot();
                code.effect("llvm.return", "", &[], None);
                return;
            }
            Op::Yield(_) => op.ancestors().next(),
            _ => op.ancestors().find(is_loop),
        };
        let owner = owner.expect("a terminator is inside what it ends");
        let Exit { top, after } = self.exits.borrow()[&owner.id()].clone();
        match (top.filter(|_| matches!(terminator, Op::Continue(_))), ops::For::of(owner)) {
            (None, _) => _ = code.jump(&after, &values),
            (Some(top), None) => _ = code.jump(&top, &values),
            (Some(top), Some(counted)) => {
                let (counter, end, step) =
                    (top.parameters[0], self.scalar(counted.upper_bound()), self.scalar(counted.step()));
                let next = code.add(counter, step);
                // A larger step could wrap the counter, but not the distance to the end.
                let goes_on = match step.known() {
                    Some(1) => code.compare(Order::Less(counted.signedness()), next, end),
                    _ => code.compare(Order::Less(Signedness::Unsigned), step, code.subtract(end, counter)),
                };
                code.fork(goes_on, (&top, &chain([next], values.clone()).collect::<Vec<_>>()), (&after, &values));
            }
        }
    }
}
