//! The module, its globals and its entries, which have sections of their own.

use super::{
    Bytes, Result, Writer,
    format::{AttributeTag, FUNCTION_HAS_HINTS, FUNCTION_IS_ENTRY, Section},
};
use crate::{
    cuda_tile::{Op, SymbolVisibility, ops},
    ir::prelude::*,
};

#[derive(Default)]
struct Symbols {
    count: usize,
    bytes: Bytes,
}

impl Symbols {
    fn next(&mut self) -> &mut Bytes {
        self.count += 1;
        &mut self.bytes
    }

    fn write(&self, section: Section, alignment: usize, file: &mut Bytes) {
        file.section(section, alignment, Bytes::default().count(self.count).raw(&self.bytes));
    }
}

impl<'c> Writer<'c> {
    pub(super) fn module(&mut self, module: ops::Module<'c>, file: &mut Bytes) -> Result {
        self.enter(module.operation())?;
        let (mut globals, mut entries) = (Symbols::default(), Symbols::default());
        for symbol in module.operation().bodies().into_iter().flat_map(BlockExt::ops) {
            match self.enter(symbol)?.0 {
                Op::Global(global) => self.global(global, globals.next())?,
                Op::Entry(entry) => self.entry(entry, entries.next())?,
                _ => return Err("bytecode holds only entries and globals in a module".to_owned()),
            }
        }
        entries.write(Section::Functions, 8, file);
        if globals.count > 0 {
            globals.write(Section::Globals, 1, file);
        }
        if let Some(producer) = module.producer() {
            file.section(Section::Producer, 1, Bytes::default().varint(self.string(producer)));
        }
        Ok(())
    }

    fn global(&mut self, global: ops::Global<'c>, out: &mut Bytes) -> Result {
        out.varint(self.string(global.sym_name())).varint(self.any_type(global.value().tile())?);
        out.varint(self.elements(global.value())).varint(global.alignment() as u64);
        if self.version >= 3 {
            self.case(SymbolVisibility::schema(), global.symbol_visibility() as usize, out)?;
            out.varint(global.constant());
        }
        Ok(())
    }

    fn entry(&mut self, entry: ops::Entry<'c>, out: &mut Bytes) -> Result {
        let hints = entry.optimization_hints();
        let is_flagged = hints.is_some() && self.version < 5;
        out.varint(self.string(entry.sym_name())).varint(self.any_type(entry.function_type())?);
        out.varint(FUNCTION_IS_ENTRY | if is_flagged { FUNCTION_HAS_HINTS } else { 0 });
        out.count(self.debug.start_function());
        match hints {
            Some(hints) => self.tagged(hints.into(), out, 0)?,
            None if self.version >= 5 => _ = out.varint(AttributeTag::Hints as u64).count(0),
            None => {}
        }
        if self.version >= 5 {
            self.array(&entry.arg_attrs().unwrap_or_default(), out.varint(AttributeTag::Array as u64), 1)?;
        }
        self.location(entry.location())?;
        let mut code = Bytes::default();
        self.block(entry.operation().bodies()[0], &mut code, 0)?;
        out.sized(&code);
        Ok(())
    }
}
