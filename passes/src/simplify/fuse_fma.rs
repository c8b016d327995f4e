use tilec_dialect::{
    cuda_tile::{Op, ops},
    ir::prelude::*,
};

pub fn fuse<'c>(context: &'c Context, root: OpRef<'c>) {
    // A product comes before its sum, so the walk has passed it by the time it is erased.
    for op in root.descendants() {
        fuse_sum(Cursor::before(context, op), op);
    }
}

fn fuse_sum<'c>(at: Cursor<'c>, sum: OpRef<'c>) -> Option<()> {
    let (lhs, rhs, rounding, flushes, subtracts) = match Op::of(sum)? {
        Op::AddF(op) => (op.lhs(), op.rhs(), op.rounding_mode(), op.flush_to_zero(), false),
        Op::SubF(op) => (op.lhs(), op.rhs(), op.rounding_mode(), op.flush_to_zero(), true),
        _ => return None,
    };
    let fusable = |term: Value<'c>| {
        let product = ops::MulF::of(term.producer()?)?;
        let is_alike = (product.rounding_mode(), product.flush_to_zero()) == (rounding, flushes);
        (is_alike && term.uses().len() == 1 && term.home() == sum.home()).then_some(product)
    };
    let tile = lhs.r#type();
    let signed = |term| if subtracts { at.value(ops::NegF::build(at.location, tile, term)) } else { term };
    let (product, factor, addend) = match fusable(lhs) {
        Some(product) => (product, product.lhs(), signed(rhs)),
        None => fusable(rhs).map(|product| (product, signed(product.lhs()), lhs))?,
    };
    sum.replace_with(&[at.value(ops::Fma::build(at.location, tile, factor, product.rhs(), addend, rounding, flushes))]);
    product.operation().erase();
    Some(())
}
