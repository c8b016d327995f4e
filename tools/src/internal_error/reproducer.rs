//! A folder that repeats this run anywhere: copies of its files, and a script with its command line.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, Permissions},
    io,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
    process::Command,
};
use tilec_codegen::toolkit;
use tilec_dialect::piped_input;

const SCRIPT: &str = "command";
const STANDARD_INPUT: &str = "stdin";

/// Gives the script's path.
pub fn save() -> io::Result<PathBuf> {
    // The files may be private, and the temporary folder is not.
    let path = tempfile::Builder::new()
        .prefix("tilec-reproducer-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()?
        .keep();
    let mut folder = Folder { path, files: Vec::new() };
    let mut words = env::args_os();
    let program = PathBuf::from(words.next().unwrap_or_default());
    let mut command = vec![program.file_name().unwrap_or_default().as_bytes().to_vec()];
    for word in words {
        command.push(folder.adopt(word.as_bytes())?);
    }
    let mut script =
        format!("# tilec {}\n{}cd \"$(dirname \"$0\")\" && ", crate::VERSION, ptxas_comment()).into_bytes();
    script.extend(shlex::bytes::try_join(command.iter().map(Vec::as_slice)).map_err(io::Error::other)?);
    if let Some(bytes) = piped_input(Path::new("-")) {
        fs::write(folder.path.join(STANDARD_INPUT), bytes)?;
        script.extend(format!(" < {STANDARD_INPUT}").bytes());
    }
    script.push(b'\n');
    fs::write(folder.path.join(SCRIPT), script).map(|()| folder.path.join(SCRIPT))
}

/// Its version decides what it refuses.
fn ptxas_comment() -> String {
    let version = || {
        let output = Command::new(toolkit::find_ptxas().ok()?).arg("--version").output().ok()?;
        let text = String::from_utf8_lossy(&output.stdout);
        Some(format!("# ptxas: {}\n", text.lines().find(|line| line.contains("release"))?))
    };
    version().unwrap_or_default()
}

struct Folder {
    path: PathBuf,
    /// Each path on the command line, and its name here.
    files: Vec<(PathBuf, OsString)>,
}

impl Folder {
    /// Copies the files that `word` names, and makes it name the copies. Outputs come here too, so that a repeat
    /// changes no file of the user's. Paths also stand in `--option=PATH` and `@IN:OUT`.
    fn adopt(&mut self, word: &[u8]) -> io::Result<Vec<u8>> {
        let path = Path::new(OsStr::from_bytes(word));
        let name = if let Some(bytes) = piped_input(path).filter(|_| path != "-") {
            let name = self.name_for(path);
            fs::write(self.path.join(&name), bytes).map(|()| name)?
        } else if path.is_file() {
            let name = self.name_for(path);
            io::copy(&mut fs::File::open(path)?, &mut fs::File::create(self.path.join(&name))?).map(|_| name)?
        } else if let Some(output) = word.strip_prefix(b"-o").filter(|output| output.contains(&b'/')) {
            return Ok([b"-o", &self.adopt(output)?[..]].concat());
        } else if let Some(at) = word.iter().position(|byte| b"=:@".contains(byte)) {
            return Ok([self.adopt(&word[..at])?, vec![word[at]], self.adopt(&word[at + 1..])?].concat());
        } else if !path.exists() && path.parent().is_some_and(Path::is_dir) {
            self.name_for(path)
        } else {
            path.into()
        };
        Ok(name.into_encoded_bytes())
    }

    fn name_for(&mut self, path: &Path) -> OsString {
        if let Some((_, name)) = self.files.iter().find(|file| file.0 == path) {
            return name.clone();
        }
        let mut name = OsString::from(format!("{}-", self.files.len()));
        name.push(path.file_name().unwrap_or_default());
        self.files.push((path.to_owned(), name.clone()));
        name
    }
}
