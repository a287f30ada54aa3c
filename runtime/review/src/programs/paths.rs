//! Finds the file of the package that a command means.

use plugpen_manifest::shell::without_marks;

use super::language::Syntax;
use super::walk::{Place, Walk};
use super::{Start, rules};
use crate::tree::File;

/// Stands for the package's folder in a command's words.
pub(super) const ROOT: &str = "/@package";
/// Stands for a value that only running the code would give.
pub(super) const UNKNOWN: &str = "${_}";
/// Stands for a temporary folder that the code has made.
pub(super) const FRESH: &str = "${_fresh}";
pub(super) const MAX_PATH_BYTES: usize = 4096;
const TEMPORARY: [&str; 4] = ["/tmp/", "/var/tmp/", "/dev/shm/", "${TMPDIR}"];
const SYSTEM: [&str; 7] =
    ["/bin/", "/sbin/", "/usr/", "/opt/", "/dev/", "/System/", "/Applications/"];

/// `text` as a reviewer should read it.
pub(super) fn shown(text: &str) -> String {
    without_marks(text).replace(UNKNOWN, "…").replace(FRESH, "…").replace(ROOT, ".")
}

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `path` from `folder`, with no `.` or `..`.
pub(super) fn joined(folder: &str, path: &str) -> String {
    let start = if path.starts_with(['/', '~', '$', '\0']) { "" } else { folder };
    let mut names = Vec::new();
    for name in start.split('/').chain(path.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let is_absolute = path.starts_with('/') || start.starts_with('/');
    let path = format!("{}{}", if is_absolute { "/" } else { "" }, names.join("/"));
    if path.len() > MAX_PATH_BYTES { UNKNOWN.into() } else { path }
}

/// The part of `path` that is within the package.
pub(super) fn inner(path: &str) -> Option<&str> {
    let rest = path.strip_prefix(ROOT)?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(""))
}

/// Whether it is in the package or a temporary folder, where no shell or agent looks for its settings.
pub(super) fn is_passing(path: &str) -> bool {
    let mut folders = [ROOT, FRESH].into_iter().chain(TEMPORARY);
    folders.any(|folder| path.starts_with(folder)) && !path.contains("..")
}

/// One word for a shell, in which only plain variables are still expanded.
pub(super) fn quoted(word: &str) -> String {
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('`', r"\`");
    format!("\"{}\"", escaped.replace("$(", r"\$("))
}

impl<'a> Walk<'a> {
    /// The file that `word` names. Where its start is unknown, one whose path ends as it does.
    pub fn file(&self, word: &str, place: &Place) -> Option<&'a File> {
        let (tree, word) = (self.tree?, without_marks(word));
        if word.len() > MAX_PATH_BYTES {
            return None;
        }
        let known = word.rsplit_once('}').map_or(&*word, |(_, tail)| tail.trim_start_matches('/'));
        let known = known.strip_prefix("%~dp0").unwrap_or(known);
        let own = format!("{ROOT}/{}", folder_of(&place.file));
        let folders = [&*place.folder, &own, folder_of(&own), ROOT];
        folders.into_iter().find_map(|folder| tree.get(inner(&joined(folder, known))?))
    }

    /// Follows a command that runs `words[0]`. Returns whether that is a file of the package.
    pub fn run_file(&mut self, words: &[String], syntax: Option<Syntax>, place: &Place) -> bool {
        let Some((word, arguments)) = words.split_first() else { return false };
        let endings: &[_] = match syntax {
            Some(Syntax::JavaScript) => &["", ".js", "/index.js"],
            Some(Syntax::Python) => &["", "/__main__.py"],
            _ => &[""],
        };
        let Some(file) = endings.iter().find_map(|end| self.file(&format!("{word}{end}"), place))
        else {
            self.run_elsewhere(word, syntax, place);
            return false;
        };
        self.start(file, syntax, arguments, place);
        // A wrapper in any language may take the name of a script beside it.
        let beside = Place { file: file.path.as_str().into(), ..place.clone() };
        for argument in arguments.iter().filter(|word| !word.starts_with('-')) {
            let names = ["", ".sh", ".py", ".js", ".mjs"].map(|end| format!("{argument}{end}"));
            names.iter().for_each(|name| self.may_run(name, &beside));
        }
        true
    }

    /// Follows `word` if it is a script of the package, as an unknown program may run it.
    pub fn may_run(&mut self, word: &str, place: &Place) {
        if let Some(file) = self.file(word, place).filter(|file| is_script(file)) {
            self.start(file, None, &[], place);
        }
    }

    fn run_elsewhere(&mut self, word: &str, syntax: Option<Syntax>, place: &Place) {
        let (Some(tree), path) = (self.tree, joined(&place.folder, &without_marks(word))) else {
            return;
        };
        // A pattern or a variable picks among the scripts of a folder.
        if let Some((start, _)) = inner(&path).and_then(|path| path.split_once(['*', '$'])) {
            let end = path.rsplit(['*', '}']).next().unwrap_or_default();
            let fits = |file: &&File| {
                let middle = file.path.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
                middle.is_some_and(|middle| !middle.contains('/')) && is_script(file)
            };
            let files = tree.beneath(folder_of(start));
            if word.starts_with(ROOT)
                && self.consulted.insert((path.clone(), String::new()))
                && self.may_reread(files.len(), place)
            {
                files.iter().filter(fits).for_each(|file| self.start(file, syntax, &[], place));
            }
            return;
        }
        let starts = |folders: &[&str]| folders.iter().any(|folder| path.starts_with(folder));
        let is_path = word.starts_with(ROOT)
            || word.starts_with("./")
            || syntax.is_some() && Syntax::of_name(word).is_some();
        let problem = match inner(&path) {
            _ if place.by != Start::Plugin => return,
            Some(path) if !tree.beneath(path).is_empty() => return,
            Some(_) if place.is_declared && is_path => "is missing from the package",
            None if word.starts_with(ROOT) || place.is_declared && word.starts_with("../") => {
                "is above the package's folder"
            }
            None if starts(&TEMPORARY) => "is in a folder that anyone can write to",
            None if place.is_declared && starts(&["/", "~"]) && !starts(&SYSTEM) => {
                "is outside the package"
            }
            _ => return,
        };
        self.note(&rules::OUTSIDE, format!("Runs {word}, which {problem}"), place);
    }
}

pub(super) fn is_script(file: &File) -> bool {
    let has_ending = file.path.rsplit('/').next().is_some_and(|name| name.contains('.'));
    Syntax::of_name(&file.path).is_some() || file.is_executable && !has_ending
}
