//! Finds skills, their scripts, commands and agents in a package's folders, by name alone.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Dialect;
use crate::declared::SKILL_FILE;
use crate::files::{has_ending, resolve};

/// Kimi's limit for skills and agents.
const MAX_DEPTH: usize = 8;
/// Several times the files of the largest package, since skills' folders are listed twice.
pub(crate) const MAX_ENTRIES: usize = 100_000;

const SCRIPT_ENDINGS: [&str; 14] =
    ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "ps1", "bat", "cmd"];

/// Every path here is relative to the package.
pub(crate) struct Scanner<'a> {
    root: &'a Path,
    entries_left: usize,
}

pub(crate) struct Skill {
    /// `None` for the package's own `SKILL.md`.
    pub name: Option<String>,
    pub scripts: Vec<String>,
}

struct Entry {
    path: PathBuf,
    is_folder: bool,
}

impl Entry {
    fn is_passed_over(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default();
        name == "node_modules" || name.as_encoded_bytes().starts_with(b".")
    }
}

impl<'a> Scanner<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, entries_left: MAX_ENTRIES }
    }

    pub fn is_exhausted(&self) -> bool {
        self.entries_left == 0
    }

    pub fn skills(&mut self, path: &Path, dialect: Dialect) -> Vec<Skill> {
        if path == Path::new(SKILL_FILE) {
            return vec![self.skill(Path::new(""))];
        }
        let mut skills = Vec::new();
        let is_skill = self.is_skill(path);
        if is_skill {
            skills.push(self.skill(path));
        }
        let entries = self.list(path);
        self.skills_among(&entries, MAX_DEPTH, &mut skills);
        if dialect == Dialect::Kimi {
            let flat = entries.iter().filter(|entry| {
                !entry.is_folder && is_markdown(&entry.path) && !entry.path.ends_with(SKILL_FILE)
            });
            skills.extend(flat.map(|file| Skill { name: Some(stem(&file.path)), scripts: vec![] }));
        }
        skills
    }

    /// Named by their path below `path`.
    pub fn commands(&mut self, path: &Path) -> Vec<String> {
        let files = self.markdown(path, &|_| true);
        let name = |file: &PathBuf| match file.strip_prefix(path) {
            Ok(below) if file != path => slashed(&below.with_extension("")),
            _ => stem(file),
        };
        files.iter().map(name).collect()
    }

    pub fn agents(&mut self, path: &Path) -> Vec<String> {
        self.markdown(path, &|entry| !entry.is_passed_over())
            .iter()
            .map(|file| stem(file))
            .collect()
    }

    fn skills_among(&mut self, entries: &[Entry], depth: usize, skills: &mut Vec<Skill>) {
        for folder in entries.iter().filter(|entry| entry.is_folder) {
            if self.is_skill(&folder.path) {
                skills.push(self.skill(&folder.path));
            } else if depth > 0 && !folder.is_passed_over() {
                let below = self.list(&folder.path);
                self.skills_among(&below, depth - 1, skills);
            }
        }
    }

    fn is_skill(&self, folder: &Path) -> bool {
        self.root.join(folder).join(SKILL_FILE).is_file()
    }

    fn skill(&mut self, folder: &Path) -> Skill {
        let name = folder.file_name().map(|name| name.to_string_lossy().into_owned());
        let scripts = folder.join("scripts");
        // The rest of a package is not its own skill's.
        let searched = if name.is_some() { folder } else { &scripts };
        let files =
            self.files(searched, MAX_DEPTH, &|entry| !entry.is_folder || !entry.is_passed_over());
        let is_script = |file: &&PathBuf| {
            has_ending(file, &SCRIPT_ENDINGS)
                || !is_markdown(file)
                    && (file.starts_with(&scripts) || is_executable(&self.root.join(file)))
        };
        Skill { name, scripts: files.iter().filter(is_script).map(|file| slashed(file)).collect() }
    }

    fn markdown(&mut self, path: &Path, wanted: &dyn Fn(&Entry) -> bool) -> Vec<PathBuf> {
        let is_file = self.root.join(path).is_file();
        let mut files =
            if is_file { vec![path.into()] } else { self.files(path, MAX_DEPTH, wanted) };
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

    /// Sorted, and without links that leave the package or lead back to a folder above them.
    fn list(&mut self, folder: &Path) -> Vec<Entry> {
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

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "md")
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn slashed(path: &Path) -> String {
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
