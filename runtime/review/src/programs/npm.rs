//! The scripts of `package.json`, and what starts them.

use plugpen_manifest::text;

use super::call::Call;
use super::json::Node;
use super::language::Syntax;
use super::paths::{ROOT, folder_of, inner, joined};
use super::walk::{Place, Walk};
use super::{Start, rules};
use crate::finding::Lines;
use crate::tree::File;

pub(super) const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];
const LOCK_FILES: [&str; 6] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "bun.lockb",
];

impl Walk<'_> {
    /// `npm install` with no package named.
    pub fn install(&mut self, call: &Call, place: &Place) {
        // A plugin may copy its own list elsewhere first, but the agent works on the user's.
        let is_own = place.by == Start::Plugin || inner(&place.folder).is_some();
        let Some(file) = self.file("package.json", place).filter(|_| is_own) else { return };
        let is_locked =
            |name| self.tree.and_then(|it| it.get(&joined(folder_of(&file.path), name))).is_some();
        if !LOCK_FILES.into_iter().any(is_locked) {
            let message = format!("Installs the dependencies of {} with no lock file", file.path);
            self.note(&rules::UNPINNED, message, place);
        }
        if !call.has(&["--ignore-scripts"]) {
            self.package_scripts(file, &[&INSTALL_SCRIPTS[..], &["prepare"]].concat(), place);
        }
    }

    pub fn npm_script(&mut self, name: &str, place: &Place) {
        if let Some(file) =
            self.file("package.json", place).filter(|_| inner(&place.folder).is_some())
        {
            self.package_scripts(
                file,
                &[&format!("pre{name}"), name, &format!("post{name}")],
                place,
            );
        }
    }

    /// Checks the scripts of these names in a `package.json`.
    pub fn package_scripts(&mut self, file: &File, names: &[&str], from: &Place) {
        let mut names = names.to_vec();
        names.retain(|name| self.consulted.insert((file.path.clone(), (*name).into())));
        let content = names.first().and_then(|_| self.read(file, from)).unwrap_or_default();
        let Some(content) = text::decode(&content) else { return };
        let scripts = Node::parse(&content).ok().and_then(|top| top.get("scripts"));
        let mut lines = Lines::new(&*content);
        for (name, script) in scripts.map(Node::members).unwrap_or_default() {
            let Some(command) = script.text().filter(|_| names.contains(&&*name)) else { continue };
            let place = Place {
                is_hook: from.is_hook,
                folder: joined(ROOT, folder_of(&file.path)).into(),
                ..Place::new(&file.path, lines.at(script.offset_in(&content)), from.by)
            };
            let place = &place.showing(&command);
            if INSTALL_SCRIPTS.contains(&&*name) && from.by == Start::Plugin {
                self.note(&rules::INSTALL_SCRIPT, format!("Has a {name} script"), place);
            }
            self.inline(&command, Syntax::Shell, &place.input(), place);
        }
    }
}
