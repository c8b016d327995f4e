//! Takes an instruction apart. Whatever a family leaves untaken is an error, so no modifier is silently ignored.

use super::symbols::{SINK, Symbol, Symbols};
use crate::{
    Report,
    address::Space,
    lanes::{Lanes, Mask, WARP_SIZE},
    number::Type,
    program::{Action, Address, Instruction, Members, Preset, Register},
    syntax::{self, Literal, Operand},
};
use smallvec::SmallVec;
use std::slice;

pub enum Problem {
    OtherFamily,
    Unknown,
    /// Continues a sentence that starts with the opcode.
    Operand(String),
}

impl From<Report> for Problem {
    fn from(report: Report) -> Self {
        Self::Operand(format!("needs what is declared at {report}"))
    }
}

pub struct Decoder<'d, 'm> {
    pub symbols: &'d mut Symbols<'m>,
    /// The opcode up to its first dot.
    pub name: &'m str,
    pub modifiers: SmallVec<[&'m str; 12]>,
    pub results: SmallVec<[Register; 4]>,
    pub operands: SmallVec<[Register; 4]>,
    pub members: Members,
    /// The operands not yet taken.
    pub written: &'d [Operand<'m>],
    pub used_bytes: u32,
    guard: Option<&'d Operand<'m>>,
}

impl<'d, 'm> Decoder<'d, 'm> {
    pub fn new(symbols: &'d mut Symbols<'m>, instruction: &'d syntax::Instruction<'m>) -> Self {
        let mut words = instruction.origin.opcode.split('.');
        Self {
            symbols,
            name: words.next().unwrap_or_default(),
            modifiers: words.collect(),
            results: SmallVec::new(),
            operands: SmallVec::new(),
            members: Members::Any,
            written: &instruction.operands,
            used_bytes: instruction.used_bytes,
            guard: instruction.guard.as_ref(),
        }
    }

    pub fn finish(mut self, action: Action) -> Result<Instruction, Problem> {
        if !self.modifiers.is_empty() {
            return Err(Problem::Unknown);
        }
        if !self.written.is_empty() {
            return Err(Problem::Operand("has too many operands".to_owned()));
        }
        let guard = self.guard.map(|guard| self.resolve_predicate(guard)).transpose()?;
        Ok(Instruction {
            guard,
            results: self.results,
            operands: self.operands,
            members: self.members,
            action,
            rank: 0,
        })
    }

    /// Takes the first modifier that `meaning` knows.
    pub fn modifier<T>(&mut self, meaning: impl Fn(&'m str) -> Option<T>) -> Option<T> {
        let (index, value) =
            self.modifiers.iter().enumerate().find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub fn one_of(&mut self, words: &[&str]) -> Option<&'m str> {
        self.modifier(|word| words.contains(&word).then_some(word))
    }

    pub fn require(&mut self, words: &[&str]) -> Result<&'m str, Problem> {
        self.one_of(words).ok_or(Problem::Unknown)
    }

    pub fn require_all(&mut self, words: &[&str]) -> Result<(), Problem> {
        words.iter().try_for_each(|&word| self.require(&[word]).map(drop))
    }

    pub fn flag(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    pub fn next_type(&mut self) -> Result<Type, Problem> {
        self.modifier(Type::named).ok_or(Problem::Unknown)
    }

    pub fn next_operand(&mut self) -> Result<&'d Operand<'m>, Problem> {
        self.written.split_off_first().ok_or_else(|| Problem::Operand("has too few operands".to_owned()))
    }

    pub fn symbol(&mut self, name: &str) -> Result<Symbol, Problem> {
        let unknown = || format!("uses '{name}', which is not declared, nor a register that the simulator provides");
        self.symbols.find(name)?.ok_or_else(|| Problem::Operand(unknown()))
    }

    fn register(&mut self, name: &str, wanted: Type) -> Result<Register, Problem> {
        let wanted_bits = wanted.bits * wanted.count;
        match self.symbol(name)? {
            Symbol::Register { register, bits } if bits >= wanted_bits && (bits == 1) == (wanted_bits == 1) => {
                Ok(register)
            }
            _ if wanted_bits == 1 => Err(Problem::Operand(format!("needs a predicate in place of '{name}'"))),
            _ => Err(Problem::Operand(format!("needs a register of {wanted_bits} bits in place of '{name}'"))),
        }
    }

    pub fn constant(&mut self, bits: u64) -> Register {
        self.symbols.preset(Preset::Constant(bits))
    }

    fn resolve(&mut self, operand: &Operand, wanted: Type) -> Result<Register, Problem> {
        let preset = match *operand {
            Operand::Literal(literal) => Preset::Constant(literal.bits_as(wanted)),
            Operand::Name(name, offset) => match self.symbol(name)? {
                Symbol::Variable { address, .. } => Preset::Constant(address.wrapping_add(offset)),
                Symbol::DynamicShared => Preset::DynamicShared(offset),
                _ if offset != 0 => return Err(Problem::Operand(format!("cannot add an offset to '{name}'"))),
                Symbol::Special(preset) => preset,
                Symbol::Register { .. } => return self.register(name, wanted),
            },
            Operand::List(ref only) if only.len() == 1 => return self.resolve(&only[0], wanted),
            _ => return Err(Problem::Operand("needs a register or a number".to_owned())),
        };
        Ok(self.symbols.preset(preset))
    }

    fn resolve_predicate(&mut self, operand: &Operand) -> Result<(Register, bool), Problem> {
        match operand {
            Operand::Negated(name) => Ok((self.register(name, Type::PREDICATE)?, true)),
            _ => Ok((self.resolve(operand, Type::PREDICATE)?, false)),
        }
    }

    /// A list in braces, or a lone operand.
    fn vector(&mut self, count: usize) -> Result<&'d [Operand<'m>], Problem> {
        let items = match self.next_operand()? {
            Operand::List(items) => items,
            single => slice::from_ref(single),
        };
        if items.len() != count {
            return Err(Problem::Operand(format!("has a vector of {} where it needs {count}", items.len())));
        }
        Ok(items)
    }

    pub fn sources(&mut self, wanted: Type, count: usize) -> Result<(), Problem> {
        for item in self.vector(count)? {
            let register = self.resolve(item, wanted)?;
            self.operands.push(register);
        }
        Ok(())
    }

    pub fn source(&mut self, wanted: Type) -> Result<(), Problem> {
        self.sources(wanted, 1)
    }

    /// Returns whether it is negated.
    pub fn predicate(&mut self) -> Result<bool, Problem> {
        let operand = self.next_operand()?;
        let (register, negated) = self.resolve_predicate(operand)?;
        self.operands.push(register);
        Ok(negated)
    }

    pub fn next_is_predicate(&mut self) -> Result<bool, Problem> {
        Ok(match self.written.first() {
            Some(Operand::Name(name, _)) => matches!(self.symbol(name)?, Symbol::Register { bits: 1, .. }),
            other => matches!(other, Some(Operand::Negated(_))),
        })
    }

    pub fn immediate(&mut self) -> Result<u64, Problem> {
        match self.next_operand()? {
            Operand::Literal(Literal::Integer(value)) => Ok(*value),
            _ => Err(Problem::Operand("needs an integer constant".to_owned())),
        }
    }

    /// The last operand names the lanes that take part.
    pub fn member_mask(&mut self) -> Result<(), Problem> {
        self.members = Members::Named;
        self.source(Type::U32)
    }

    fn named_result(&mut self, name: &str, produced: Type) -> Result<(), Problem> {
        let register = if name == "_" { SINK } else { self.register(name, produced)? };
        self.results.push(register);
        Ok(())
    }

    pub fn results(&mut self, produced: Type, count: usize) -> Result<(), Problem> {
        self.vector(count)?.iter().try_for_each(|item| match item {
            Operand::Name(name, 0) => self.named_result(name, produced),
            _ => Err(Problem::Operand("needs a register for its result".to_owned())),
        })
    }

    pub fn result(&mut self, produced: Type) -> Result<(), Problem> {
        self.results(produced, 1)
    }

    /// `d|p`, or `d` alone, and then `p` goes to the sink.
    pub fn result_and_predicate(&mut self, produced: Type) -> Result<(), Problem> {
        let Some(Operand::Pair(first, second)) = self.written.first() else {
            return self.result(produced).and_then(|()| self.named_result("_", Type::PREDICATE));
        };
        self.next_operand()?;
        self.named_result(first, produced)?;
        self.named_result(second, Type::PREDICATE)
    }

    /// A variable's own space stands in for a generic one, and for `.param`, which `space` gives as `None`.
    pub fn address(&mut self, space: Option<Space>) -> Result<Address, Problem> {
        match self.next_operand()? {
            Operand::Address(parts) if parts.len() == 1 => self.address_at(&parts[0], space),
            _ => Err(Problem::Operand("needs an address in brackets".to_owned())),
        }
    }

    pub fn address_at(&mut self, base: &Operand, space: Option<Space>) -> Result<Address, Problem> {
        let mut address = Address { space: space.unwrap_or(self.symbols.parameter_space()), offset: 0, mask: u64::MAX };
        let mut home = None;
        if let Operand::Name(name, offset) = *base {
            match self.symbol(name)? {
                Symbol::Register { register, bits } => {
                    self.operands.push(register);
                    return Ok(Address { offset, mask: Type::unsigned(bits).mask(), ..address });
                }
                Symbol::Variable { space, .. } => home = Some(space),
                _ => home = Some(Space::Shared),
            }
        }
        match (space, home) {
            (None | Some(Space::Generic), Some(home)) => address.space = home,
            (Some(space), Some(home)) if space != home => {
                return Err(Problem::Operand(format!("names a variable in {home} memory")));
            }
            _ => {}
        }
        let register = self.resolve(base, Type::U64)?;
        self.operands.push(register);
        Ok(address)
    }

    /// An instruction with one result, which each lane computes from its own operands.
    pub fn compute<const N: usize>(
        &mut self,
        produced: Type,
        wanted: [Type; N],
        operation: impl Fn([u64; N]) -> u64 + 'static,
    ) -> Result<Action, Problem> {
        self.result(produced)?;
        wanted.into_iter().try_for_each(|wanted| self.source(wanted))?;
        Ok(each_lane(operation))
    }
}

/// For an instruction that has taken one result and `N` operands.
pub fn each_lane<const N: usize>(operation: impl Fn([u64; N]) -> u64 + 'static) -> Action {
    Action::Compute(Box::new(move |registers, operands, result| {
        let operands: [&Lanes; N] = std::array::from_fn(|index| &registers[operands[index] as usize]);
        for (lane, result) in result.iter_mut().enumerate() {
            *result = operation(std::array::from_fn(|index| operands[index][lane]));
        }
    }))
}

/// For an instruction that has taken `M` results and `N` operands.
pub fn each_lane_to_many<const N: usize, const M: usize>(operation: impl Fn([u64; N]) -> [u64; M] + 'static) -> Action {
    across_lanes(move |operands, _, results| {
        for lane in 0..WARP_SIZE {
            let values = operation(std::array::from_fn(|index| operands[index][lane]));
            results.iter_mut().zip(values).for_each(|(result, value)| result[lane] = value);
        }
    })
}

pub fn across_lanes(operation: impl Fn(&[&Lanes], Mask, &mut [Lanes]) + 'static) -> Action {
    Action::Combine(Box::new(operation))
}
