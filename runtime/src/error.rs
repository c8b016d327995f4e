use crate::Parameter;
use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ir(#[from] tilec_dialect::Error),
    #[error(transparent)]
    Codegen(#[from] tilec_codegen::Error),
    #[error(transparent)]
    Simulator(#[from] tilec_simulator::Report),
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} {reason}", path.display())]
    Array { path: PathBuf, reason: String },
    #[error("the module has no entry to launch")]
    NoEntry,
    #[error("the module has several entries; choose one with --entry: {}", .0.join(", "))]
    SeveralEntries(Vec<String>),
    #[error("the module has no entry named '{name}'; it has {}", known.join(", "))]
    UnknownEntry { name: String, known: Vec<String> },
    #[error("'{entry}' takes {} arguments ({}), not {given}", types.len(), types.join(", "))]
    ArgumentCount { entry: String, types: Vec<String>, given: usize },
    #[error("argument {position} ({parameter}) is '{word}': {reason}")]
    Argument { position: usize, parameter: Parameter, word: String, reason: String },
    #[error("'{0}' does not state its block size; give it with --block")]
    NoBlockSize(String),
    #[error("{0}")]
    Assertion(String),
    #[error("cannot print: standard output is closed or full")]
    CannotPrint,
    #[error("cannot allocate {bytes} bytes")]
    NoMemory { bytes: usize },
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("no GPU can be used: {0}; --device=cpu and --device=sim need none")]
    NoGpu(String),
    #[error("code for {target} does not run on this GPU, which is {card}; leave out --gpu-name")]
    WrongGpu { target: &'static str, card: &'static str },
    #[error("the CUDA driver could not {action}: {reason}")]
    Driver { action: &'static str, reason: String },
}
