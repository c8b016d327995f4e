//! LLVM joins neighbouring loads into one aligned vector even across gaps, and before PTX 8.3 no pragma says so.

use crate::program::{Action, Program};

/// Marks the elements that nothing reads, in loads that have other elements that something does.
pub fn mark_unused_elements(program: &mut Program) {
    let mut is_read = vec![false; program.register_count];
    program.code.iter().flat_map(|instruction| &instruction.operands).for_each(|&read| is_read[read as usize] = true);
    for instruction in &mut program.code {
        if let Action::Load(access) = &mut instruction.action
            && instruction.results.iter().any(|&result| is_read[result as usize])
        {
            let bytes = access.element.bytes();
            for (index, _) in instruction.results.iter().enumerate().filter(|&(_, &result)| !is_read[result as usize]) {
                access.unused_bytes |= ((1 << bytes) - 1) << (index * bytes);
            }
        }
    }
}
