//! Finds the two files of NVIDIA's CUDA toolkit that compiling needs.

use crate::Error;
use std::{
    env, iter,
    path::{Path, PathBuf},
};

const PTXAS_VARIABLE: &str = "TILEC_PTXAS";
const LIBDEVICE_VARIABLE: &str = "TILEC_LIBDEVICE";

pub fn find_ptxas() -> Result<PathBuf, Error> {
    find("ptxas", PTXAS_VARIABLE, ptxas_candidates())
}

/// Prefers the libdevice of the toolkit that ptxas comes from.
pub fn find_libdevice() -> Result<PathBuf, Error> {
    let root_of = |ptxas: PathBuf| Some(ptxas.canonicalize().ok()?.parent()?.parent()?.to_owned());
    let roots = variable(PTXAS_VARIABLE).into_iter().chain(ptxas_candidates()).filter_map(root_of).chain(roots());
    find("libdevice", LIBDEVICE_VARIABLE, roots.map(|root| root.join("nvvm/libdevice/libdevice.10.bc")))
}

fn find(
    name: &'static str,
    override_variable: &'static str,
    mut candidates: impl Iterator<Item = PathBuf>,
) -> Result<PathBuf, Error> {
    match variable(override_variable) {
        Some(path) if path.is_file() => Ok(std::path::absolute(&path).unwrap_or(path)),
        Some(path) => Err(Error::BadVariable { variable: override_variable, path }),
        None => candidates.find(|path| path.is_file()).ok_or(Error::NotInstalled { name, variable: override_variable }),
    }
}

fn ptxas_candidates() -> impl Iterator<Item = PathBuf> {
    let on_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    on_path.into_iter().chain(roots().map(|root| root.join("bin"))).map(|folder| folder.join("ptxas"))
}

/// Folders that may be laid out as a CUDA toolkit is, which includes NVIDIA's wheels.
fn roots() -> impl Iterator<Item = PathBuf> {
    // The tools are built into `target/release` of the checkout.
    let checkout_venv = iter::once_with(|| Some(env::current_exe().ok()?.ancestors().nth(3)?.join(".venv"))).flatten();
    let environments = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).chain(checkout_venv);
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable);
    toolkits.chain(environments.flat_map(|environment| wheel_roots(&environment)))
}

fn wheel_roots(environment: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let environment = glob::Pattern::escape(&environment.to_string_lossy());
    glob::glob(&format!("{environment}/lib/python3*/site-packages/nvidia/cu[0-9]*")).into_iter().flatten().flatten()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
