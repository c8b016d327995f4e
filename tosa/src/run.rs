//! What a run leaves for the tool to write, since passes do no I/O.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

pub struct Run {
    /// The input and the output.
    pub model_files: Vec<PathBuf>,
    /// What to do about an input that does not parse.
    pub(crate) advice: Option<String>,
    reports: BTreeMap<PathBuf, Vec<Vec<u8>>>,
}

impl Run {
    const NEW: Self = Self { model_files: Vec::new(), advice: None, reports: BTreeMap::new() };

    pub(crate) fn current() -> MutexGuard<'static, Self> {
        static CURRENT: Mutex<Run> = Mutex::new(Run::NEW);
        CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add_report(path: PathBuf, json: Vec<u8>) {
        Self::current().reports.entry(path).or_default().push(json);
    }

    pub fn take() -> Self {
        std::mem::replace(&mut Self::current(), Self::NEW)
    }

    pub fn advice(&self) -> Option<&str> {
        self.advice.as_deref()
    }

    /// Several checks that name one file make an array in it.
    pub fn reports(&self) -> impl Iterator<Item = (&Path, Vec<u8>)> {
        self.reports.iter().map(|(path, reports)| match reports.as_slice() {
            [only] => (path.as_path(), [only, b"\n".as_slice()].concat()),
            several => (path.as_path(), [b"[\n".as_slice(), &several.join(b",\n".as_slice()), b"\n]\n"].concat()),
        })
    }
}
