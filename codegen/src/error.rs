use std::{ffi::OsString, io, path::PathBuf};

const INSTALL: &str = "`pip install nvidia-cuda-nvcc nvidia-nvvm` in the active virtual environment";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ir(#[from] tilec_dialect::Error),
    #[error("the input holds no cuda_tile.module")]
    NoModule,
    #[error("'{entry}' has a parameter of type {name}, which no number or array can stand for")]
    ParameterType { entry: String, name: String },
    #[error("LLVM failed: {0}")]
    Llvm(String),
    #[error("{0}")]
    Machine(String),
    #[error("{0}")]
    Export(String),
    #[error("a kernel is so long that it needs over {} MiB of stack; use a loop", crate::host::MAX_FRAME_BYTES >> 20)]
    FrameTooLarge,
    #[error("cannot find {name}: run {INSTALL}, or set CUDA_HOME to a CUDA toolkit or {variable} to the file")]
    NotInstalled { name: &'static str, variable: &'static str },
    #[error("{variable} names {}, which is not a file", path.display())]
    BadVariable { variable: &'static str, path: PathBuf },
    #[error("{variable} must be a whole number from 1 to 4294967295, not {text:?}")]
    BadAllowance { variable: &'static str, text: OsString },
    #[error("ptxas needs over {amount} for {subject}; use smaller tiles or a loop, try -O0, or raise {setting}")]
    TooCostly { amount: String, subject: String, setting: &'static str },
    #[error("ptxas was killed, as when it passes a hard limit on CPU time or the machine has no memory left")]
    PtxasKilled,
    #[error("{} is not a usable libdevice: {reason}", path.display())]
    BadLibdevice { path: PathBuf, reason: String },
    #[error("cannot run {}: {source}", path.display())]
    CannotRunPtxas { path: PathBuf, source: io::Error },
    #[error("{} failed: {reason}", path.display())]
    Ptxas { path: PathBuf, reason: String },
}

impl Error {
    pub(crate) fn llvm(message: impl ToString) -> Self {
        Self::Llvm(message.to_string())
    }
}
