//! Writes output files whole or not at all.

use anyhow::{Result, anyhow};
use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// The file behind one of these may be a log that the shell appends to.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// Where an output will go. Making one changes nothing on disk.
#[derive(PartialEq)]
pub enum Destination {
    Stdout,
    /// A pipe, a device or an open descriptor, which cannot be replaced.
    Stream(PathBuf),
    /// Canonical, so that a symbolic link is written through and two names of one file are equal.
    File(PathBuf),
}

impl Destination {
    /// `-` is standard output.
    pub fn new(path: &Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::Stdout);
        }
        Self::resolve(path).map_err(|error| cannot_write(path, error))
    }

    fn resolve(path: &Path) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(file) if file.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Ok(file) if !file.is_file() || DESCRIPTORS.iter().any(|name| path.starts_with(name)) => {
                Ok(Self::Stream(path.to_owned()))
            }
            Ok(file) if file.permissions().readonly() => Err(ErrorKind::PermissionDenied.into()),
            Ok(_) => Ok(Self::File(path.canonicalize()?)),
            Err(error) if error.kind() != ErrorKind::NotFound || path.as_os_str().as_bytes().ends_with(b"/") => {
                Err(error)
            }
            Err(_) if path.is_symlink() => Self::resolve(&path.with_file_name(path.read_link()?)),
            Err(error) => {
                let path = std::path::absolute(path)?;
                let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
                Ok(Self::File(folder.canonicalize()?.join(name)))
            }
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        matches!(self, Self::File(file) if path.canonicalize().is_ok_and(|path| path == *file))
    }

    /// No file is replaced until all have been written beside their destinations.
    pub fn write_all(outputs: impl IntoIterator<Item = (Self, impl AsRef<[u8]>)>) -> Result<()> {
        let mut staged = Vec::new();
        for (destination, bytes) in outputs {
            let bytes = bytes.as_ref();
            match destination {
                Self::Stdout => (io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
                    .map_err(|error| cannot_write(Path::new("standard output"), error))?,
                Self::Stream(path) => {
                    (File::options().append(true).open(&path).and_then(|mut stream| stream.write_all(bytes)))
                        .map_err(|error| cannot_write(&path, error))?
                }
                Self::File(path) => {
                    staged.push((stage(&path, bytes).map_err(|error| cannot_write(&path, error))?, path))
                }
            }
        }
        for (file, path) in staged {
            file.persist(&path).map_err(|failure| cannot_write(&path, failure.error))?;
        }
        Ok(())
    }
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(path))?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    Ok(file)
}

fn cannot_write(path: &Path, error: io::Error) -> anyhow::Error {
    anyhow!("cannot write {}: {error}", path.display())
}
