//! Shrinks the register file, so that a warp's stays in the host's cache.
//!
//! PTX gives nearly every value a register of its own. Those that live within a stretch of code that nothing jumps
//! into can take turns in a few.

use crate::program::{Action, Program, Register};

#[derive(Clone, Copy)]
struct Life {
    stretch: usize,
    last_mention: usize,
    /// Its first mention sets it in every lane that gets there, and the others are all in that stretch.
    is_temporary: bool,
}

pub fn compact(program: &mut Program) {
    let mut lives = find_lives(program);
    let mut slots: Vec<Option<Register>> = vec![None; program.register_count];
    let (mut free, mut count) = (Vec::new(), 0);
    for (pc, instruction) in program.code.iter_mut().enumerate() {
        let mut freed_here = Vec::new();
        let guard = instruction.guard.iter_mut().map(|(register, _)| register);
        for register in guard.chain(&mut instruction.operands).chain(&mut instruction.results) {
            let life = lives[*register as usize].as_mut().expect("it is mentioned here");
            *register = *slots[*register as usize].get_or_insert_with(|| {
                life.is_temporary.then(|| free.pop()).flatten().unwrap_or_else(|| {
                    count += 1;
                    count - 1
                })
            });
            if life.is_temporary && life.last_mention == pc {
                life.is_temporary = false;
                freed_here.push(*register);
            }
        }
        free.append(&mut freed_here);
    }
    program.presets.retain_mut(|(register, _)| slots[*register as usize].map(|slot| *register = slot).is_some());
    program.register_count = count as usize;
}

fn find_lives(program: &Program) -> Vec<Option<Life>> {
    let mut is_entered = vec![false; program.code.len() + 1];
    for (pc, instruction) in program.code.iter().enumerate() {
        instruction.action.targets().iter().for_each(|&target| is_entered[target] = true);
        if let Action::Call(call) = &instruction.action {
            (is_entered[call.target], is_entered[pc + 1]) = (true, true);
        }
    }
    let mut lives: Vec<Option<Life>> = vec![None; program.register_count];
    let mut stretch = 0;
    for (pc, instruction) in program.code.iter().enumerate() {
        stretch += usize::from(is_entered[pc]);
        let reads = instruction.guard.iter().map(|(register, _)| register).chain(&instruction.operands);
        let writes = instruction.results.iter().map(|register| (register, instruction.guard.is_none()));
        for (&register, is_temporary) in reads.map(|register| (register, false)).chain(writes) {
            let life = lives[register as usize].get_or_insert(Life { stretch, last_mention: pc, is_temporary });
            life.last_mention = pc;
            // A wgmma holds its registers beyond the instruction.
            life.is_temporary &= life.stretch == stretch && !matches!(instruction.action, Action::Warpgroup(_));
        }
    }
    lives
}
