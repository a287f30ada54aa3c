//! Where a path leads, from its text alone. Links are not followed.

use crate::{Checked, DOWNLOADED, UNKNOWN};

/// Stands for whatever `mktemp` makes, which is the command's own to delete.
pub const TEMPORARY: &str = "/(temporary)";
/// Written lists of paths have a few dozen.
const MAX_ALTERNATIVES: usize = 1024;

#[derive(PartialEq)]
pub enum Place {
    Inside,
    /// The workspace itself, or a pattern for all that is in it.
    Workspace,
    History,
    Outside,
    Unknown,
}

pub struct Places {
    pub workspace: String,
    pub home: String,
    /// Where the command is by now.
    pub current: String,
}

impl Places {
    pub fn new(workspace: &str) -> Self {
        // A plugin is not told the user's home, but most workspaces are in it.
        let home = match workspace.split('/').collect::<Vec<_>>()[..] {
            ["", "root", ..] => "/root".into(),
            ["", top @ ("home" | "Users"), user, ..] => format!("/{top}/{user}"),
            _ => "/(home)".into(),
        };
        let mut places = Self { workspace: String::new(), home, current: String::new() };
        places.enter(workspace);
        places.workspace = places.current.clone();
        places
    }

    pub fn enter(&mut self, folder: &str) {
        self.current = self.resolve(folder);
    }

    /// What `pwd` prints.
    pub fn shown(&self) -> String {
        if self.current.is_empty() { "/".into() } else { self.current.clone() }
    }

    /// An absolute path with no `.` or `..`, where the root is the empty text.
    pub fn resolve(&self, path: &str) -> String {
        let base = if path.starts_with('/') { "" } else { &self.current };
        if path.starts_with([UNKNOWN, DOWNLOADED]) || base.starts_with(UNKNOWN) {
            return UNKNOWN.into();
        }
        let mut resolved = base.to_owned();
        for part in path.split('/') {
            match part {
                "" | "." => {}
                ".." => resolved.truncate(resolved.rfind('/').unwrap_or(0)),
                _ => resolved.extend(["/", part]),
            }
        }
        resolved
    }

    pub fn classify(&self, path: &str) -> Place {
        let path = self.resolve(path);
        // Nothing in a workspace as wide as the home is safe to take for a build's output.
        let is_wide = beneath(&self.home, &self.workspace).is_some();
        let first = beneath(&path, &self.workspace).filter(|_| !is_wide);
        match first.map(|rest| rest.split_once('/').unwrap_or((rest, ""))) {
            _ if beneath(&path, TEMPORARY).is_some() => Place::Inside,
            _ if path.starts_with(UNKNOWN) => Place::Unknown,
            None => Place::Outside,
            Some((".git", "" | "*" | "objects" | "refs")) => Place::History,
            Some((first, rest)) if is_anything(first) && is_anything(rest) => {
                if first.contains(UNKNOWN) { Place::Unknown } else { Place::Workspace }
            }
            Some(_) => Place::Inside,
        }
    }
}

fn beneath<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether `pattern` is empty, or picks no particular name.
fn is_anything(pattern: &str) -> bool {
    pattern.chars().all(|c| "*?./![]^@".contains(c) || c == UNKNOWN || c == DOWNLOADED)
}

/// The paths that one with `{a,b}` in it stands for.
pub fn alternatives(path: &str) -> Checked<Vec<String>> {
    let (mut pending, mut done) = (vec![path.to_owned()], Vec::new());
    for _ in 0..MAX_ALTERNATIVES {
        let Some(path) = pending.pop() else { return Ok(done) };
        let braces =
            path.rsplit_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
        match braces {
            Some((head, (list, tail))) => {
                let items = list.split(',').take(MAX_ALTERNATIVES);
                pending.extend(items.map(|item| [head, item, tail].concat()));
            }
            None => done.push(path),
        }
    }
    Err(format!("a path in it stands for over {MAX_ALTERNATIVES} others"))
}
