use tilec_dialect::{ir::prelude::*, tile_gpu::Op, upstream};

/// Erases what nothing uses inside `root`, including weak loads and buffers that are only written.
pub fn erase_dead_ops(root: OpRef) {
    for op in root.descendants().into_iter().rev() {
        let is_unused = || !op.outputs().into_iter().any(ValueExt::is_used);
        let is_dead = match Op::of(op) {
            Some(Op::Write(write)) => write.buffer().uses().iter().all(|(user, _)| user.full_name() == op.full_name()),
            Some(Op::Alloc(_)) => is_unused(),
            Some(Op::Load(load)) if load.semantics().is_none() && !load.result().is_used() => {
                load.done().replace_uses(load.token());
                true
            }
            _ => upstream::is_trivially_dead(op),
        };
        if is_dead {
            op.erase();
        }
    }
}
