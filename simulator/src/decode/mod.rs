//! Turns an entry and its callees into a `Program`.
//!
//! Each family of instructions is a file with a `decode` function, listed in `FAMILIES`. A family that needs no more
//! of the machine than registers, as `matrix` does, is complete in that one file.

mod bits;
mod bulk;
mod compare;
mod control;
mod convert;
mod decoder;
mod float;
mod integer;
mod matrix;
mod memory;
mod ranks;
mod registers;
mod scales;
mod symbols;
mod warp;
mod warpgroup;
mod widened;

use crate::{
    Module, Report,
    program::{Action, Program},
    syntax::{self, Function, Statement},
};
use decoder::{Decoder, Problem};
use std::ops::Range;
use symbols::Symbols;

/// A family answers `Problem::OtherFamily`, before it takes any modifier or operand, for a name that is not its own.
type Family = fn(&mut Decoder) -> Result<Action, Problem>;

const FAMILIES: [Family; 11] = [
    float::decode,
    integer::decode,
    bits::decode,
    compare::decode,
    convert::decode,
    bulk::decode,
    memory::decode,
    matrix::decode,
    warp::decode,
    warpgroup::decode,
    control::decode,
];

pub fn link<'m>(module: &'m Module, entry: &'m Function) -> Result<Program<'m>, Report> {
    let mut symbols = Symbols::new(module, entry)?;
    let mut bodies: Vec<Range<usize>> = Vec::new();
    while bodies.len() < symbols.functions.len() {
        let start = symbols.program.code.len();
        decode_function(&mut symbols, bodies.len())?;
        bodies.push(start..symbols.program.code.len());
    }
    let mut program = symbols.program;
    ranks::assign(&mut program, &bodies)?;
    for instruction in &mut program.code {
        if let Action::Call(call) = &mut instruction.action {
            call.target = bodies[call.target].start;
        }
    }
    widened::mark_unused_elements(&mut program);
    registers::compact(&mut program);
    Ok(program)
}

fn decode_function(symbols: &mut Symbols, index: usize) -> Result<(), Report> {
    let mut statements = symbols.program.module.statements(symbols.functions[index].function);
    symbols.enter_function(index);
    loop {
        match statements.read()? {
            Statement::Open => symbols.open_scope(),
            Statement::Close => symbols.close_scope()?,
            Statement::Declaration(variables) => variables.iter().try_for_each(|variable| symbols.declare(variable))?,
            Statement::Label(name) => symbols.define_label(name),
            Statement::BranchTable(name, labels) => drop(symbols.branch_tables.insert(name, labels)),
            Statement::Instruction(instruction) => decode_instruction(symbols, &instruction)?,
        }
        if statements.is_finished() {
            decode_instruction(symbols, &statements.implied_return())?;
            return symbols.close_scope();
        }
    }
}

fn decode_instruction<'m>(symbols: &mut Symbols<'m>, written: &syntax::Instruction<'m>) -> Result<(), Report> {
    symbols.program.origins.push(written.origin);
    let mut decoder = Decoder::new(symbols, written);
    let mut answers = FAMILIES.iter().map(|family| family(&mut decoder));
    let action = answers.find(|answer| !matches!(answer, Err(Problem::OtherFamily))).unwrap_or(Err(Problem::Unknown));
    let (instruction, program) = (action.and_then(|action| decoder.finish(action)), &mut symbols.program);
    let (opcode, pc) = (written.origin.opcode, program.code.len());
    let instruction = instruction.map_err(|problem| match problem {
        Problem::Operand(reason) => Report(format!("{}: '{opcode}' {reason}", program.place_of(pc))),
        _ => Report(format!("{}: the simulator does not know the instruction '{opcode}'", program.place_of(pc))),
    })?;
    program.code.push(instruction);
    Ok(())
}
