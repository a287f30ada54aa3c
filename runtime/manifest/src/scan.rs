//! Lists the files of a package or a folder of skills, without leaving it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::declared::SKILL_FILE;
use crate::files::{has_ending, resolve};
use crate::frontmatter::Document;

/// Kimi's limit for skills.
pub(crate) const MAX_DEPTH: usize = 8;
/// Several times the files of the largest package, since skills' folders are listed twice.
const MAX_ENTRIES: usize = 100_000;

const SCRIPT_ENDINGS: [&str; 14] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ps1", "bat", "cmd"];

/// Every path here is relative to the root, or is absolute and within it.
pub(crate) struct Scanner<'a> {
    root: &'a Path,
    entries_left: usize,
}

pub(crate) struct Entry {
    pub path: PathBuf,
    pub is_folder: bool,
}

impl Entry {
    pub fn is_passed_over(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default();
        name == "node_modules" || name.as_encoded_bytes().starts_with(b".")
    }
}

/// The files beside and below a skill's `SKILL.md`, from its `folder`. No link leads out of that.
pub fn reference_files(folder: &Path) -> Vec<String> {
    let files =
        Scanner::new(folder).files(Path::new(""), MAX_DEPTH, &|entry| !entry.is_passed_over());
    files.iter().filter(|file| !is_skill_file(file)).map(|file| slashed(file)).collect()
}

impl<'a> Scanner<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, entries_left: MAX_ENTRIES }
    }

    /// What it has not seen, if it had to stop.
    pub fn overflow(&self) -> Option<String> {
        (self.entries_left == 0)
            .then(|| format!("any skills and commands past the first {MAX_ENTRIES} files"))
    }

    /// An error completes "the file …".
    pub fn read(&self, file: &Path) -> Result<Document, String> {
        Document::read(&resolve(self.root, file).ok_or("is a link that leads outside")?)
    }

    /// What an agent might run of the skill in `folder`.
    pub fn scripts(&mut self, folder: &Path) -> Vec<String> {
        let scripts = folder.join("scripts");
        // The rest of a package is not its own skill's.
        let searched = if folder.file_name().is_some() { folder } else { &scripts };
        let files =
            self.files(searched, MAX_DEPTH, &|entry| !entry.is_folder || !entry.is_passed_over());
        let is_script = |file: &&PathBuf| {
            has_ending(file, &SCRIPT_ENDINGS)
                || !is_markdown(file)
                    && (file.starts_with(&scripts) || is_executable(&self.root.join(file)))
        };
        files.iter().filter(is_script).map(|file| slashed(file)).collect()
    }

    /// The Markdown files at or below `path`.
    pub fn markdown(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut files = match self.root.join(path).is_file() {
            true => vec![path.into()],
            false => self.files(path, MAX_DEPTH, &|entry| !entry.is_passed_over()),
        };
        files.retain(|file| is_markdown(file));
        files
    }

    fn files(
        &mut self,
        folder: &Path,
        depth: usize,
        wanted: &dyn Fn(&Entry) -> bool,
    ) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in self.list(folder).into_iter().filter(wanted) {
            if !entry.is_folder {
                files.push(entry.path);
            } else if depth > 0 {
                files.extend(self.files(&entry.path, depth - 1, wanted));
            }
        }
        files
    }

    /// Sorted, and without links that leave the root or lead back to a folder above them.
    pub fn list(&mut self, folder: &Path) -> Vec<Entry> {
        let Some(real) = resolve(self.root, folder) else { return Vec::new() };
        let listing = fs::read_dir(&real).into_iter().flatten().flatten();
        let found: Vec<_> = listing.take(self.entries_left).collect();
        self.entries_left -= found.len();
        let entry = |found: fs::DirEntry| {
            let path = folder.join(found.file_name());
            let mut kind = found.file_type().ok()?;
            if kind.is_symlink() {
                let target =
                    resolve(self.root, &path).filter(|target| !real.starts_with(target))?;
                kind = fs::metadata(target).ok()?.file_type();
            }
            Some(Entry { path, is_folder: kind.is_dir() })
        };
        let mut entries: Vec<_> = found.into_iter().filter_map(entry).collect();
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries
    }
}

/// Whether `path` is the file that makes its folder a skill.
pub fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
}

pub(crate) fn is_markdown(path: &Path) -> bool {
    has_ending(path, &["md"])
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    has_ending(path, &["exe"])
}
