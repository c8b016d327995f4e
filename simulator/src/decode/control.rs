//! Branches, calls and barriers.

use super::{
    decoder::{Decoder, Problem},
    symbols::Symbol,
};
use crate::{
    address::Space,
    number::Type,
    program::{Action, Barrier, Call, Members, Reduction},
    syntax::Operand,
};
use std::ops::Range;

pub fn decode(decoder: &mut Decoder) -> Result<Action, Problem> {
    if matches!(decoder.name, "bra" | "brx" | "call" | "ret") {
        decoder.flag("uni");
    }
    match decoder.name {
        "bra" => {
            let label = name(decoder)?;
            decoder.symbols.jump_to(0, label);
            Ok(Action::Branch(0))
        }
        "brx" => {
            decoder.require(&["idx"])?;
            decoder.source(Type::U32)?;
            let table = name(decoder)?;
            let labels = decoder.symbols.branch_tables.get(table).cloned();
            let labels = labels.ok_or_else(|| Problem::Operand(format!("uses '{table}', which is not declared")))?;
            labels.iter().enumerate().for_each(|(index, label)| decoder.symbols.jump_to(index, label));
            Ok(Action::BranchTable(vec![0; labels.len()]))
        }
        "call" => call(decoder),
        "ret" if decoder.symbols.current_function != 0 => {
            decoder.operands.push(decoder.symbols.functions[decoder.symbols.current_function].return_register);
            Ok(Action::Return)
        }
        "ret" | "exit" => Ok(Action::Exit),
        // A launch runs alone, so any grid before it has finished.
        "griddepcontrol" => decoder.require(&["wait", "launch_dependents"]).map(|_| Action::Nothing),
        "setmaxnreg" => {
            decoder.whole_warp()?;
            decoder.require(&["inc", "dec"])?;
            decoder.require(&["u32"])?;
            decoder.immediate().map(|_| Action::Nothing)
        }
        "trap" | "brkpt" => Ok(Action::Trap),
        "nanosleep" => {
            let number = decoder.next_type()?;
            decoder.source(number).map(|()| Action::Sleep)
        }
        "bar" if decoder.modifiers.contains(&"warp") => {
            decoder.flag("warp");
            decoder.require(&["sync"])?;
            decoder.member_mask().map(|()| Action::WarpBarrier)
        }
        "bar" | "barrier" => barrier(decoder),
        _ => Err(Problem::OtherFamily),
    }
}

fn name<'m>(decoder: &mut Decoder<'_, 'm>) -> Result<&'m str, Problem> {
    match decoder.next_operand()? {
        Operand::Name(name, 0) => Ok(name),
        _ => Err(Problem::Operand("needs a name".to_owned())),
    }
}

/// The places of the parameters in parentheses, if those come next.
fn parameters(decoder: &mut Decoder) -> Result<Vec<Range<usize>>, Problem> {
    let Some(Operand::List(items)) = decoder.written.first() else { return Ok(Vec::new()) };
    decoder.next_operand()?;
    let place = |item: &Operand| {
        if let Operand::Name(name, 0) = item
            && let Symbol::Variable { space: Space::Local, address, bytes } = decoder.symbol(name)?
        {
            return Ok(address as usize..(address + bytes) as usize);
        }
        Err(Problem::Operand("can pass only '.param' variables in the simulator".to_owned()))
    };
    items.iter().map(place).collect()
}

fn call(decoder: &mut Decoder) -> Result<Action, Problem> {
    let (mut results, name, arguments) = (parameters(decoder)?, name(decoder)?, parameters(decoder)?);
    let sizes = |places: &[Range<usize>]| places.iter().map(Range::len).collect::<Vec<_>>();
    let Some(index) = decoder.symbols.callee(name)? else {
        return match (name, &sizes(&results)[..], &sizes(&arguments)[..]) {
            ("vprintf", [] | [4], [8, 8]) => Ok(Action::Print { arguments, result: results.pop() }),
            ("__assertfail", [], [8, 8, 4, 8, 4 | 8]) => Ok(Action::FailAssertion { arguments }),
            _ => Err(Problem::Operand(format!("names '{name}', which the module does not define"))),
        };
    };
    let callee = &decoder.symbols.functions[index];
    if sizes(&arguments) != sizes(&callee.parameters) || sizes(&results) != sizes(&callee.results) {
        return Err(Problem::Operand(format!("does not match the parameters of '{name}'")));
    }
    decoder.results.push(callee.return_register);
    let copies = |from: &[Range<usize>], to: &[Range<usize>]| {
        from.iter().zip(to).map(|(from, to)| (from.clone(), to.start)).collect()
    };
    // The target is a function's index until every function has its place.
    let (arguments, results) = (copies(&arguments, &callee.parameters), copies(&callee.results, &results));
    Ok(Action::Call(Box::new(Call { target: index, arguments, results })))
}

fn barrier(decoder: &mut Decoder) -> Result<Action, Problem> {
    decoder.members = Members::Warp;
    decoder.flag("cta");
    let (kind, aligned) =
        (decoder.require(&["sync", "arrive", "red"])?, decoder.flag("aligned") || decoder.name == "bar");
    let mut reduction = None;
    if kind == "red" {
        reduction = Some(match decoder.require(&["popc", "and", "or"])? {
            "popc" => Reduction::Count,
            "and" => Reduction::All,
            _ => Reduction::Any,
        });
        let produced = decoder.next_type()?;
        decoder.result(produced)?;
    }
    decoder.source(Type::U32)?;
    if decoder.written.len() > usize::from(reduction.is_some()) {
        decoder.source(Type::U32)?;
    } else {
        let whole_block = decoder.constant(0);
        decoder.operands.push(whole_block);
    }
    let reduction = reduction.map(|reduction| decoder.predicate().map(|negated| (reduction, negated))).transpose()?;
    Ok(Action::Barrier(Barrier { waits: kind != "arrive", aligned, reduction }))
}
