use tilec_dialect::{ir::prelude::*, tile_gpu::Op};

/// The first ops that do more with `value` than rearrange or cast its elements, each with its operand's position.
pub fn real_uses(value: Value) -> Vec<(OpRef, usize)> {
    let (mut pending, mut found) = (vec![value], Vec::new());
    while let Some(value) = pending.pop() {
        for (user, position) in value.uses() {
            match Op::of(user) {
                Some(Op::Rearrange(_) | Op::Map(_)) if user.operand_count() == 1 => pending.push(user.output()),
                _ => found.push((user, position)),
            }
        }
    }
    found
}
