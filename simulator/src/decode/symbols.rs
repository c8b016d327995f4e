//! What each name stands for, and where each variable lives.

use crate::{
    Module, Report,
    address::{FIRST_OFFSET, FIRST_VARIABLE_REGION, Space, buffer_address, region_of},
    program::{Action, Global, MULTIPROCESSORS, Preset, Program, Register, Special},
    syntax::{Function, Initial, Storage, Variable},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Receives the results written `_`.
pub const SINK: Register = 0;
pub const CARRY: Register = 1;

const MOST_REGISTERS: usize = 1 << 24;
const MOST_LOCAL_BYTES: u64 = 1 << 20;
const MOST_CONSTANT_BYTES: u64 = 1 << 17;
/// Between local variables, so that running off one does not reach the next.
const LOCAL_GAP: u64 = 16;

#[derive(Clone, Copy)]
pub enum Symbol {
    Register { register: Register, bits: u32 },
    Variable { space: Space, address: u64, bytes: u64 },
    DynamicShared,
    Special(Preset),
}

pub struct Callee<'m> {
    pub function: &'m Function,
    pub parameters: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
    pub return_register: Register,
}

#[derive(Default)]
struct Scope<'m> {
    names: FxHashMap<String, Symbol>,
    /// By prefix: the registers, and their width.
    numbered: FxHashMap<String, (Range<Register>, u32)>,
    labels: FxHashMap<&'m str, usize>,
    /// Instruction, index among its targets, and label.
    jumps: Vec<(usize, usize, &'m str)>,
}

pub struct Symbols<'m> {
    pub program: Program<'m>,
    /// The entry, then each function that a call has named so far.
    pub functions: Vec<Callee<'m>>,
    pub current_function: usize,
    pub branch_tables: FxHashMap<&'m str, Vec<&'m str>>,
    /// The module's comes first.
    scopes: Vec<Scope<'m>>,
    presets: FxHashMap<Preset, Register>,
}

impl<'m> Symbols<'m> {
    pub fn new(module: &'m Module, entry: &'m Function) -> Result<Self, Report> {
        let program = Program {
            module,
            code: Vec::new(),
            origins: Vec::new(),
            register_count: 2,
            presets: Vec::new(),
            globals: Vec::new(),
            constants: vec![0; FIRST_OFFSET as usize],
            parameters: Vec::new(),
            local_bytes: Vec::new(),
            static_shared_end: FIRST_OFFSET,
        };
        let mut symbols = Self {
            program,
            functions: Vec::new(),
            current_function: 0,
            branch_tables: FxHashMap::default(),
            scopes: vec![Scope::default()],
            presets: FxHashMap::default(),
        };
        // Shared variables get a place when first named, since each kernel pays only for its own.
        let variables = module.variables.iter().filter(|variable| variable.storage != Storage::Shared);
        variables.clone().try_for_each(|variable| symbols.bind(variable))?;
        variables.clone().try_for_each(|variable| symbols.initialize(variable))?;
        symbols.add_function(entry)?;
        symbols.program.parameters.clone_from(&symbols.functions[0].parameters);
        Ok(symbols)
    }

    /// `None` if the module has no body for it.
    pub fn callee(&mut self, name: &str) -> Result<Option<usize>, Report> {
        let Some(function) = self.program.module.functions.iter().find(|function| function.name == name) else {
            return Ok(None);
        };
        let known = self.functions.iter().position(|callee| callee.function.name == name);
        known.map_or_else(|| self.add_function(function), Ok).map(Some)
    }

    fn add_function(&mut self, function: &'m Function) -> Result<usize, Report> {
        let space = if self.functions.is_empty() { Space::Constant } else { Space::Local };
        let mut place = |variables: &[Variable]| -> Result<Vec<_>, Report> {
            let range = |variable: &Variable| {
                self.allocate(variable, space).map(|start| start as usize..(start + variable.bytes) as usize)
            };
            variables.iter().map(range).collect()
        };
        let (parameters, results) = (place(&function.parameters)?, place(&function.results)?);
        let return_register = self.new_register();
        self.functions.push(Callee { function, parameters, results, return_register });
        Ok(self.functions.len() - 1)
    }

    /// Opens the scope of its parameters.
    pub fn enter_function(&mut self, index: usize) {
        self.current_function = index;
        let Callee { function, parameters, results, .. } = &self.functions[index];
        let space = self.parameter_space();
        let named = function.parameters.iter().zip(parameters).chain(function.results.iter().zip(results));
        let names = named.map(|(variable, place)| {
            (variable.name.clone(), Symbol::Variable { space, address: place.start as u64, bytes: variable.bytes })
        });
        self.scopes.push(Scope { names: names.collect(), ..Scope::default() });
    }

    pub fn parameter_space(&self) -> Space {
        if self.current_function == 0 { Space::Constant } else { Space::Local }
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn close_scope(&mut self) -> Result<(), Report> {
        let Scope { labels, jumps, .. } = self.scopes.pop().expect("the module's scope is never closed");
        for (pc, index, label) in jumps {
            match (labels.get(label), &mut self.program.code[pc].action) {
                (Some(&target), Action::BranchTable(targets)) => targets[index] = target,
                (Some(&target), action) => *action = Action::Branch(target),
                (None, _) if self.scopes.len() > 1 => self.innermost().jumps.push((pc, index, label)),
                (None, _) => return Err(Report(format!("{}: there is no label '{label}'", self.program.place_of(pc)))),
            }
        }
        Ok(())
    }

    fn innermost(&mut self) -> &mut Scope<'m> {
        self.scopes.last_mut().expect("the module's scope is never closed")
    }

    pub fn define_label(&mut self, name: &'m str) {
        let pc = self.program.code.len();
        self.innermost().labels.insert(name, pc);
    }

    /// The instruction being decoded gets its target once the label's scope closes.
    pub fn jump_to(&mut self, index: usize, label: &'m str) {
        let pc = self.program.code.len();
        self.innermost().jumps.push((pc, index, label));
    }

    pub fn declare(&mut self, variable: &Variable) -> Result<(), Report> {
        self.bind(variable)?;
        self.initialize(variable)
    }

    fn bind(&mut self, variable: &Variable) -> Result<(), Report> {
        if let (Storage::Register, Some(count)) = (variable.storage, variable.numbered) {
            let first = self.program.register_count as Register;
            self.program.register_count += count as usize;
            if self.program.register_count > MOST_REGISTERS {
                return Err(Report::at_line(variable.line, "the simulator allows a kernel 2^24 registers"));
            }
            let bits = variable.element.bits * variable.element.count;
            self.innermost().numbered.insert(variable.name.clone(), (first..first + count, bits));
        } else {
            let symbol = self.place(variable)?;
            self.innermost().names.insert(variable.name.clone(), symbol);
        }
        Ok(())
    }

    fn place(&mut self, variable: &Variable) -> Result<Symbol, Report> {
        let space = match variable.storage {
            Storage::Register => {
                let bits = variable.element.bits * variable.element.count;
                return Ok(Symbol::Register { register: self.new_register(), bits });
            }
            _ if variable.is_dynamic_shared() => return Ok(Symbol::DynamicShared),
            Storage::Shared => Space::Shared,
            Storage::Parameter | Storage::Local => Space::Local,
            Storage::Global => Space::Global,
            Storage::Constant => Space::Constant,
        };
        Ok(Symbol::Variable { space, address: self.allocate(variable, space)?, bytes: variable.bytes })
    }

    fn allocate(&mut self, variable: &Variable, space: Space) -> Result<u64, Report> {
        let program = &mut self.program;
        let fit = |used: u64, limit: u64| {
            let start = used.next_multiple_of(variable.alignment);
            let full = || Report::at_line(variable.line, format!("'{}' does not fit {space} memory", variable.name));
            (start + variable.bytes <= limit).then_some((start, (start + variable.bytes) as usize)).ok_or_else(full)
        };
        Ok(match space {
            Space::Shared => {
                let (start, end) = fit(program.static_shared_end, u32::MAX.into())?;
                program.static_shared_end = end as u64;
                start
            }
            Space::Local => {
                let (start, end) = fit(program.local_bytes.len() as u64 + LOCAL_GAP, MOST_LOCAL_BYTES)?;
                program.local_bytes.resize(start as usize, false);
                program.local_bytes.resize(end, true);
                start
            }
            Space::Constant => {
                let (start, end) = fit(program.constants.len() as u64, MOST_CONSTANT_BYTES)?;
                program.constants.resize(end, 0);
                start
            }
            Space::Global | Space::Generic => {
                let padding = buffer_address(0).next_multiple_of(variable.alignment.min(4096)) - buffer_address(0);
                let bytes = (padding + variable.bytes) as usize;
                program.globals.push(Global { name: variable.name.clone(), bytes, start: Vec::new() });
                buffer_address(FIRST_VARIABLE_REGION + program.globals.len() - 1) + padding
            }
        })
    }

    fn initialize(&mut self, variable: &Variable) -> Result<(), Report> {
        if variable.initializer.is_empty() {
            return Ok(());
        }
        let mut bytes = Vec::new();
        for initial in &variable.initializer {
            let bits = match initial {
                Initial::Literal(literal) => literal.bits_as(variable.element),
                Initial::Address { name, generic, offset, shift } => {
                    let Some(Symbol::Variable { space, address, .. }) = self.find(name)? else {
                        return Err(Report::at_line(variable.line, format!("'{name}' is not a variable")));
                    };
                    (address + if *generic { space.window() } else { 0 }).wrapping_add(*offset) >> shift
                }
            };
            bytes.extend(&bits.to_le_bytes()[..variable.element.bytes()]);
        }
        let memory = match self.find(&variable.name)? {
            Some(Symbol::Variable { space: Space::Constant, address, .. }) => {
                self.program.constants.get_mut(address as usize..)
            }
            Some(Symbol::Variable { space: Space::Global, address, .. }) => {
                region_of(address).map(|(region, start)| {
                    let global = &mut self.program.globals[region - FIRST_VARIABLE_REGION];
                    global.start.resize(global.bytes.min(start as usize + bytes.len()), 0);
                    &mut global.start[start as usize..]
                })
            }
            _ => None,
        };
        let refusal = || Report::at_line(variable.line, format!("'{}' cannot have an initializer", variable.name));
        memory.and_then(|memory| memory.get_mut(..bytes.len())).ok_or_else(refusal)?.copy_from_slice(&bytes);
        Ok(())
    }

    pub fn find(&mut self, name: &str) -> Result<Option<Symbol>, Report> {
        let prefix = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let number: Option<u32> = name[prefix.len()..].parse().ok();
        let declared = self.scopes.iter().rev().find_map(|scope| {
            let numbered = scope.numbered.get(prefix).zip(number).and_then(|((registers, bits), number)| {
                Some(Symbol::Register { register: registers.clone().nth(number as usize)?, bits: *bits })
            });
            numbered.or_else(|| scope.names.get(name).copied())
        });
        if let Some(symbol) = declared.or_else(|| special_register(name).map(Symbol::Special)) {
            return Ok(Some(symbol));
        }
        let Some(variable) = self.program.module.variables.iter().find(|variable| variable.name == name) else {
            return Ok(None);
        };
        let symbol = self.place(variable)?;
        self.scopes[0].names.insert(name.to_owned(), symbol);
        Ok(Some(symbol))
    }

    pub fn preset(&mut self, preset: Preset) -> Register {
        if let Some(&register) = self.presets.get(&preset) {
            return register;
        }
        let register = self.new_register();
        self.presets.insert(preset, register);
        self.program.presets.push((register, preset));
        register
    }

    fn new_register(&mut self) -> Register {
        self.program.register_count += 1;
        self.program.register_count as Register - 1
    }
}

fn special_register(name: &str) -> Option<Preset> {
    let (name, axis) = name.split_once('.').unwrap_or((name, ""));
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis);
    Some(Preset::Special(match name {
        "WARP_SZ" => return Some(Preset::Constant(32)),
        "%tid" => Special::Thread(axis?),
        "%ntid" => Special::BlockExtent(axis?),
        "%ctaid" => Special::Block(axis?),
        "%nctaid" => Special::GridExtent(axis?),
        "%laneid" => Special::Lane,
        "%warpid" => Special::Warp,
        "%smid" => Special::Multiprocessor,
        "%nsmid" => return Some(Preset::Constant(MULTIPROCESSORS)),
        "%lanemask_lt" => Special::LaneMask([true, false, false]),
        "%lanemask_le" => Special::LaneMask([true, true, false]),
        "%lanemask_eq" => Special::LaneMask([false, true, false]),
        "%lanemask_ge" => Special::LaneMask([false, true, true]),
        "%lanemask_gt" => Special::LaneMask([false, false, true]),
        "%dynamic_smem_size" => Special::DynamicSharedBytes,
        _ => return None,
    }))
}
