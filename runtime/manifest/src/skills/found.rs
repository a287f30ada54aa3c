//! Finds and reads the skills and commands of one source.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Map;

use super::skill::{has_sub_skills, place};
use super::{Form, Skill};
use crate::flow::Flow;
use crate::frontmatter::Document;
use crate::kiki::InlineCommand;
use crate::scan::{Entry, MAX_DEPTH, Scanner, is_markdown, is_skill_file, slashed, stem};
use crate::{Declared, Dialect, Manifest, text};

/// What lies beside flat skills without being one.
const NOTES: [&str; 6] = ["readme", "license", "changelog", "contributing", "agents", "claude"];

/// The skills and commands of one plugin or folder, each with a name of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// In the order of their paths.
    pub skills: Vec<Skill>,
    /// Those in files, then those in the manifest.
    pub commands: Vec<Skill>,
    /// Each names a file, what is wrong with it, and what became of it.
    pub problems: Vec<String>,
}

impl Found {
    /// What `declared` names in the package at `root`.
    pub fn in_package(manifest: &Manifest, declared: &Declared, root: &Path) -> Self {
        Self::with_scanner(manifest, declared, &mut Scanner::new(root))
    }

    pub(crate) fn with_scanner(
        manifest: &Manifest,
        declared: &Declared,
        scanner: &mut Scanner,
    ) -> Self {
        let mut finder = Finder::new(scanner, declared.dialect, manifest.metadata.id.as_str());
        declared.skills.iter().for_each(|path| finder.add_skills(path.as_path()));
        declared.commands.iter().for_each(|path| finder.add_commands(path.as_path()));
        for command in manifest.kiki.iter().flat_map(|kiki| &kiki.commands) {
            finder.add(Ok(command.document()), Path::new(""), &command.name, Form::Inline, None);
        }
        let mut found = finder.found;
        let missing = declared.session_start.as_ref().and_then(|it| found.session_start(it).err());
        found.problems.extend(missing);
        found
    }

    /// The skills in `folder`, with no link followed out of `boundary`. Both are absolute.
    ///
    /// Also returns each folder and file that was looked at, whose change would change the answer.
    pub fn in_folder(folder: &Path, boundary: &Path, dialect: Dialect) -> (Self, Vec<PathBuf>) {
        let mut scanner = Scanner::new(boundary);
        let mut finder = Finder::new(&mut scanner, dialect, "");
        finder.add_skills(folder);
        let Finder { mut found, seen, .. } = finder;
        found.problems.extend(scanner.overflow().map(|rest| {
            format!("{}: has too many files, and {rest} are left out", folder.display())
        }));
        (found, seen)
    }

    /// The skill that a manifest's `sessionStart` names, or the problem.
    pub fn session_start(&self, name: &str) -> Result<&Skill, String> {
        let wanted = name.to_lowercase();
        self.skills.iter().find(|skill| skill.name.to_lowercase() == wanted).ok_or_else(|| {
            format!("sessionStart.skill: no skill of this plugin is called {name:?}, so a session starts without it; name one that loads")
        })
    }
}

impl InlineCommand {
    /// The file that it stands for.
    pub fn document(&self) -> Document {
        let mut texts = [&*self.description, self.prompt.trim()].map(str::to_owned);
        texts.iter_mut().for_each(text::strip_hidden);
        let [description, body] = texts;
        let keys = Map::from_iter([("description".to_owned(), description.into())]);
        Document { keys: Some(keys), body }
    }
}

struct Finder<'a, 'root> {
    scanner: &'a mut Scanner<'root>,
    dialect: Dialect,
    /// The name of a skill that has neither one nor a folder of its own.
    root_name: &'a str,
    found: Found,
    /// The file that has each name, among commands or among skills.
    names: HashMap<(bool, String), PathBuf>,
    seen: Vec<PathBuf>,
}

impl<'a, 'root> Finder<'a, 'root> {
    fn new(scanner: &'a mut Scanner<'root>, dialect: Dialect, root_name: &'a str) -> Self {
        let (found, names, seen) = Default::default();
        Self { scanner, dialect, root_name, found, names, seen }
    }

    fn add_skills(&mut self, path: &Path) {
        if is_skill_file(path) {
            self.add_folder_skill(path, None);
            return;
        }
        let entries = self.list(path);
        let own = skill_file(&entries);
        let parent = own.and_then(|file| self.add_folder_skill(file, None));
        self.add_folders(&entries, MAX_DEPTH, parent.as_deref());
        if self.dialect != Dialect::Kimi {
            return;
        }
        for Entry { path: file, .. } in entries.iter().filter(|entry| !entry.is_folder) {
            let name = stem(file);
            let is_taken = self.names.get(&(false, name.to_lowercase())).is_some_and(|other| {
                other.parent().is_some_and(|folder| folder == file.with_extension(""))
            });
            if !is_markdown(file) || is_skill_file(file) || name.starts_with('.') || is_taken {
                continue;
            }
            let document = self.read(file);
            let may_be_note = own.is_some() || NOTES.contains(&name.to_lowercase().as_str());
            if !may_be_note || document.as_ref().is_ok_and(|it| it.get("description").is_some()) {
                self.add(document, file, &name, Form::Flat, None);
            }
        }
    }

    fn add_folders(&mut self, entries: &[Entry], depth: usize, parent: Option<&str>) {
        for folder in entries.iter().filter(|entry| entry.is_folder) {
            let below = self.list(&folder.path);
            let parent = match skill_file(&below) {
                Some(file) => match self.add_folder_skill(file, parent) {
                    None => continue,
                    name => name,
                },
                None => parent.map(str::to_owned),
            };
            if depth > 0 && !folder.is_passed_over() {
                self.add_folders(&below, depth - 1, parent.as_deref());
            }
        }
    }

    /// Returns its name if it has sub-skills.
    fn add_folder_skill(&mut self, file: &Path, parent: Option<&str>) -> Option<String> {
        let folder = file.parent().and_then(Path::file_name);
        let name = folder.map_or(self.root_name.into(), |name| name.to_string_lossy());
        let document = self.read(file);
        let is_parent = document.as_ref().is_ok_and(has_sub_skills);
        self.add(document, file, &name, Form::Folder, parent).filter(|_| is_parent)
    }

    fn add_commands(&mut self, path: &Path) {
        for file in self.scanner.markdown(path) {
            let name = match file.strip_prefix(path) {
                Ok(below) if file != path => slashed(&below.with_extension("")),
                _ => stem(&file),
            };
            let document = self.read(&file);
            self.add(document, &file, &name, Form::Command, None);
        }
    }

    /// Returns its name, unless it is left out.
    fn add(
        &mut self,
        document: Result<Document, String>,
        file: &Path,
        name: &str,
        form: Form,
        parent: Option<&str>,
    ) -> Option<String> {
        let skill = document.and_then(|document| {
            file.to_str().ok_or("has a path that is not UTF-8; rename it")?;
            let mut skill = Skill::new(&document, file.into(), name, form, self.dialect)?;
            parent.iter().for_each(|parent| skill.adopt_by(parent));
            if skill.is_flow
                && let Err(problem) = Flow::parse(&document.body)
            {
                skill.is_flow = false;
                let problem = format!("{}: {problem}; it loads as an ordinary skill", place(file));
                self.found.problems.push(problem);
            }
            Ok(skill)
        });
        let skill = skill.map_err(|problem| self.leave_out(file, &problem)).ok()?;
        let (is_command, name) = (skill.is_command(), skill.name.clone());
        let key = (is_command, if is_command { name.clone() } else { name.to_lowercase() });
        if let Some(first) = self.names.get(&key) {
            // Two declared paths may overlap.
            if first != file {
                let problem =
                    format!("has the name {name:?}, as {} does; rename one", place(first));
                self.leave_out(file, &problem);
            }
            return None;
        }
        self.names.insert(key, file.into());
        if is_command { &mut self.found.commands } else { &mut self.found.skills }.push(skill);
        Some(name)
    }

    fn leave_out(&mut self, file: &Path, problem: &str) {
        self.found.problems.push(format!("{}: {problem}; it is left out", place(file)));
    }

    fn list(&mut self, folder: &Path) -> Vec<Entry> {
        self.seen.push(folder.into());
        self.scanner.list(folder)
    }

    fn read(&mut self, file: &Path) -> Result<Document, String> {
        self.seen.push(file.into());
        self.scanner.read(file)
    }
}

/// Capitals sort first, so `SKILL.md` is preferred to `skill.md`.
fn skill_file(entries: &[Entry]) -> Option<&Path> {
    let file = entries.iter().find(|entry| !entry.is_folder && is_skill_file(&entry.path))?;
    Some(&file.path)
}
