use super::constant_bits;
use tilec_dialect::{
    cuda_tile::{Op, ops::For},
    ir::prelude::*,
    tile_gpu::Shaped,
};

/// Control flow hands `sources` to `targets`, one for one.
pub struct Flow<'c> {
    /// The position of the first source among the op's operands.
    pub first_operand: usize,
    pub sources: Vec<Value<'c>>,
    pub targets: Vec<Value<'c>>,
}

impl<'c> Flow<'c> {
    /// Where the operand at `position` goes. A loop's bounds go nowhere.
    pub fn target_of(&self, position: usize) -> Option<Value<'c>> {
        Some(self.targets[position.checked_sub(self.first_operand)?])
    }
}

pub fn is_loop(op: &OpRef) -> bool {
    matches!(Op::of(*op), Some(Op::For(_) | Op::Loop(_)))
}

pub fn loop_depth(op: OpRef) -> usize {
    op.ancestors().filter(is_loop).count()
}

/// Whether `op` holds an exit that skips the ops after it.
pub fn may_leave(op: OpRef) -> bool {
    op.descendants().into_iter().any(|inner| match Op::of(inner) {
        Some(Op::Continue(_) | Op::Break(_)) => {
            !inner.ancestors().take_while(|&outer| outer != op).chain([op]).any(|outer| is_loop(&outer))
        }
        other => matches!(other, Some(Op::Return(_))),
    })
}

/// Where `op`'s operands can go, if it starts a loop or ends a region.
pub fn flows(op: OpRef) -> Vec<Flow> {
    fn next_trip(looping: OpRef) -> Vec<Vec<Value>> {
        let parameters = looping.bodies()[0].parameters();
        match Op::of(looping) {
            Some(Op::For(_)) => vec![parameters[1..].to_vec(), looping.outputs()],
            _ => vec![parameters],
        }
    }
    let innermost_loop = || op.ancestors().find(is_loop).into_iter();
    let (first_operand, targets) = match Op::of(op) {
        Some(Op::For(_)) => (3, next_trip(op)),
        Some(Op::Loop(_)) => (0, next_trip(op)),
        Some(Op::Continue(_)) => (0, innermost_loop().flat_map(next_trip).collect()),
        Some(Op::Break(_)) => (0, innermost_loop().map(OperationExt::outputs).collect()),
        Some(Op::Yield(_)) => (0, op.ancestors().take(1).map(OperationExt::outputs).collect()),
        _ => return Vec::new(),
    };
    let flow = |targets| Flow { first_operand, sources: op.inputs()[first_operand..].to_vec(), targets };
    targets.into_iter().map(flow).collect()
}

/// How many trips a loop makes, if its bounds are constants that are not negative.
pub fn known_trips(looping: For) -> Option<u64> {
    let size = |bound| constant_bits(bound).filter(|bits| bits >> (Shaped::of(bound).element().bits() - 1) == 0);
    match [looping.lower_bound(), looping.upper_bound(), looping.step()].map(size) {
        [Some(first), Some(end), Some(step @ 1..)] => Some(end.saturating_sub(first).div_ceil(step)),
        _ => None,
    }
}
