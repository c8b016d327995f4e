//! How a pass written in Rust describes itself to MLIR.

use crate::{Error, ffi, ir::prelude::*};

#[derive(Clone, Copy)]
pub struct PassDefinition {
    pub name: &'static str,
    pub description: &'static str,
    pub options: &'static [PassOption],
    pub run: for<'c> fn(&'c Context, OpRef<'c>, &Options) -> Result<(), Error>,
}

pub struct PassOption {
    pub name: &'static str,
    pub description: &'static str,
    pub default: &'static str,
}

/// Lets pass pipelines name `passes`, which is allowed once in a process. `defaults` replaces the default of every
/// option of a name.
pub fn register(passes: &'static [PassDefinition], defaults: &[(&str, &'static str)]) {
    let default_of =
        |name: &str, declared| defaults.iter().find(|known| known.0 == name).map_or(declared, |known| known.1);
    passes.iter().for_each(|pass| ffi::register_pass(pass, default_of));
}

/// The value of each option of a pass.
pub struct Options(Vec<(&'static str, String)>);

impl Options {
    pub fn new(values: impl IntoIterator<Item = (&'static str, String)>) -> Self {
        Self(values.into_iter().collect())
    }

    /// The value of an option, which is empty if the pass declares none of that name.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value)
    }
}
