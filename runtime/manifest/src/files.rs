//! Looks at the files that a manifest names. No message shows where the package is.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::diagnostic::Report;
use crate::package::MAX_MANIFEST_BYTES;
use crate::{InnerPath, text};

/// A package's files. With no root, every declared path is taken on trust and nothing else exists.
#[derive(Clone, Copy)]
pub(crate) struct Files<'a>(pub Option<&'a Path>);

/// What a declared path must lead to.
#[derive(Clone, Copy)]
pub(crate) enum Expect {
    Folder,
    FolderOrMarkdown,
    /// A file of at most this many bytes.
    File(u64),
}

impl Files<'_> {
    pub fn has_file(self, name: &str) -> bool {
        self.0.is_some_and(|root| root.join(name).is_file())
    }

    /// The path `name`, if the package has something there.
    pub fn find(self, name: &str) -> Option<InnerPath> {
        self.0?.join(name).exists().then(|| InnerPath::try_from(name.to_owned()).ok())?
    }

    /// Whether `path` leads to what is expected, without leaving the package through a link.
    pub fn check(self, path: &InnerPath, expect: Expect) -> Result<(), String> {
        let Some(root) = self.0 else { return Ok(()) };
        let found = resolve(root, path.as_path()).and_then(|real| fs::metadata(real).ok());
        let found = found.ok_or_else(|| format!("{path} is not in the package"))?;
        let is_markdown = found.is_file() && has_ending(path.as_path(), &["md"]);
        match expect {
            Expect::Folder if !found.is_dir() => Err(format!("{path} is not a folder")),
            Expect::FolderOrMarkdown if !found.is_dir() && !is_markdown => {
                Err(format!("{path} is neither a folder nor a .md file"))
            }
            Expect::File(_) if !found.is_file() => Err(format!("{path} is not a file")),
            Expect::File(limit) if found.len() > limit => {
                Err(format!("{path} is over the limit of {} KiB", limit >> 10))
            }
            _ => Ok(()),
        }
    }

    /// Like [`check`](Self::check), for a file whose name must have one of `endings`.
    pub fn check_file(self, path: &InnerPath, endings: &[&str], limit: u64) -> Result<(), String> {
        if !has_ending(path.as_path(), endings) {
            return Err(format!("{path} must end in .{}", endings.join(" or .")));
        }
        self.check(path, Expect::File(limit))
    }

    /// Hands the JSON in `path` to `read`, with a report that names that file.
    pub fn with_json(
        self,
        path: &InnerPath,
        key: &str,
        report: &mut Report,
        read: impl FnOnce(&Value, &mut Report),
    ) {
        let Some(root) = self.0 else { return };
        match self.json(root, path) {
            Ok(value) => {
                let mut inner = Report { file: &path.as_path().to_string_lossy(), items: vec![] };
                read(&value, &mut inner);
                report.items.append(&mut inner.items);
            }
            Err(problem) => report.left_out(key, problem),
        }
    }

    fn json(self, root: &Path, path: &InnerPath) -> Result<Value, String> {
        self.check_file(path, &["json"], MAX_MANIFEST_BYTES)?;
        let bytes = read_json_bytes(&root.join(path.as_path()))
            .map_err(|error| format!("{path} cannot be read: {error}"))?;
        let content = text::decode(&bytes).ok_or_else(|| format!("{path} is not UTF-8"))?;
        serde_json::from_str(&content).map_err(|error| format!("{path} is not valid JSON: {error}"))
    }
}

/// Stops one byte past the limit, so that the caller can tell that it was passed.
pub(crate) fn read_json_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path)?.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Where `path` really is, if that is within `root`.
pub(crate) fn resolve(root: &Path, path: &Path) -> Option<PathBuf> {
    let real = root.join(path).canonicalize().ok()?;
    real.starts_with(root.canonicalize().ok()?).then_some(real)
}

pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}
