//! One entry of a module, as PTX that is ready to launch.

use crate::{Entry, Error, Parameter};
use melior::ir::Module;
use tilec_codegen::{
    Options,
    entry::{members, required_block},
};
use tilec_dialect::{cuda_tile::ops, ir::prelude::*};
use tilec_passes::Target;

pub struct Kernel {
    /// The whole module's.
    pub ptx: String,
    pub entry: Entry,
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    /// For ptxas.
    pub opt_level: u8,
}

impl Kernel {
    /// `entry` may be left out if the module has only one.
    pub fn compile(source: &[u8], file_name: &str, entry: Option<&str>, target: Target) -> Result<Self, Error> {
        Self::compile_at(3, source, file_name, entry, target)
    }

    pub fn compile_at(
        opt_level: u8,
        source: &[u8],
        file_name: &str,
        entry: Option<&str>,
        target: Target,
    ) -> Result<Self, Error> {
        let context = tilec_dialect::context();
        let module = tilec_dialect::read(&context, source, file_name)?;
        let entry = choose_entry(&module, entry)?;
        // Reports from the simulator and from NVIDIA's sanitizer then name source lines.
        let options = Options { target, line_info: true, opt_level };
        tilec_codegen::lower(&context, &module, &options, false)?;
        let ptx = tilec_codegen::emit_ptx(&context, &module, &options)?;
        let block = required_block(&module, &entry.name).ok_or_else(|| Error::NoBlockSize(entry.name.clone()))?;
        Ok(Self { ptx, entry, block, dynamic_shared_bytes: 0, opt_level })
    }

    /// `block` may be left out if the entry has `.reqntid`.
    pub fn from_ptx(
        ptx: String,
        entry: Option<&str>,
        block: Option<[u32; 3]>,
        dynamic_shared_bytes: usize,
    ) -> Result<Self, Error> {
        let module = tilec_simulator::Module::parse(&ptx)?;
        let entry = choose(module.entries().map(|entry| (entry.name.as_str(), entry)).collect(), entry)?;
        let block = block.or(entry.required_block).ok_or_else(|| Error::NoBlockSize(entry.name.clone()))?;
        let parameters = entry.parameter_sizes.iter().map(|&bytes| Parameter::Untyped { bytes }).collect();
        Ok(Self {
            entry: Entry { name: entry.name.clone(), parameters, only_loaded: Vec::new() },
            ptx,
            block,
            dynamic_shared_bytes,
            opt_level: 3,
        })
    }
}

pub fn choose_entry(module: &Module, wanted: Option<&str>) -> Result<Entry, Error> {
    let entries = members(module).into_iter().filter_map(ops::Entry::of);
    Ok(Entry::of(choose(entries.map(|entry| (entry.sym_name(), entry)).collect(), wanted)?)?)
}

pub fn erase_other_entries(module: &Module, kept: &str) {
    let is_other = |member: &OpRef| ops::Entry::of(*member).is_some_and(|entry| entry.sym_name() != kept);
    members(module).into_iter().filter(is_other).for_each(OperationExt::erase);
}

fn choose<T: Copy>(entries: Vec<(&str, T)>, wanted: Option<&str>) -> Result<T, Error> {
    let known = entries.iter().map(|&(name, _)| name.to_owned()).collect();
    match (wanted, &entries[..]) {
        (_, []) => Err(Error::NoEntry),
        (None, &[(_, only)]) => Ok(only),
        (None, _) => Err(Error::SeveralEntries(known)),
        (Some(wanted), _) => (entries.iter().find(|&&(name, _)| name == wanted).map(|&(_, entry)| entry))
            .ok_or(Error::UnknownEntry { name: wanted.to_owned(), known }),
    }
}
