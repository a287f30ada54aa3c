//! Starts one of the embedded runners in its interpreter.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::error::Result;
use crate::home::Home;
use crate::{shell, stored};

/// Moves the protocol to descriptors 3 and 4, and joins standard output to standard error.
const REDIRECTION: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;

/// A script that is part of this binary.
pub(crate) struct Runner {
    /// Each has a name and a text. The first is run, and may load the others.
    pub files: &'static [(&'static str, &'static str)],
}

impl Runner {
    /// `interpreter` running this script. The caller adds its arguments, folder and environment.
    pub fn command(&self, home: &Home, interpreter: &Path) -> Result<Command> {
        // Processes of several releases may share the home.
        let mut digest = blake3::Hasher::new();
        self.files.iter().for_each(|(_, source)| _ = digest.update(source.as_bytes()));
        let folder = home.runners().join(&digest.finalize().to_hex()[..16]);
        for (name, source) in self.files {
            let path = folder.join(name);
            if std::fs::read(&path).ok().is_none_or(|stored| stored != source.as_bytes()) {
                stored::write_bytes(&path, source.as_bytes())?;
            }
        }
        let mut command = shell::command(REDIRECTION);
        command.arg(interpreter).arg(folder.join(self.files[0].0));
        Ok(command)
    }
}

/// `name` as a shell finds it, but never in a folder that depends on the current one.
pub(crate) fn find_program(name: &Path) -> Option<PathBuf> {
    let in_home = name.strip_prefix("~").ok().zip(std::env::home_dir());
    let name = &in_home.map_or_else(|| name.to_owned(), |(inner, home)| home.join(inner));
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let on_path = std::env::split_paths(&path).map(|folder| folder.join(name));
    let is_program = |file: &PathBuf| {
        file.is_absolute()
            && file
                .metadata()
                .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    [name.to_owned()].into_iter().chain(on_path).find(is_program)
}
