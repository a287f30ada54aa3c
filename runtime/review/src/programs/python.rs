//! How Python finds its modules and its dependencies.

use std::collections::HashSet;

use plugpen_manifest::text;

use super::language::Syntax;
use super::packages::Registry;
use super::paths::{MAX_PATH_BYTES, folder_of, inner, joined};
use super::walk::{Place, Walk};
use crate::finding::Lines;
use crate::tree::Tree;

impl Walk<'_> {
    /// Follows a Python module, and the packages that it is in, from each folder that may hold it.
    pub fn import(&mut self, module: &str, place: &Place) {
        let Some(tree) = self.tree.filter(|_| module.len() < MAX_PATH_BYTES) else { return };
        let path = module.trim_start_matches('.').replace('.', "/");
        // Most imports are of Python's own modules, or of names within a module.
        let name = path.rsplit('/').next().unwrap_or_default();
        if !self.modules.get_or_insert_with(|| module_names(tree)).contains(name) {
            return;
        }
        let own = folder_of(&place.file);
        let above = own.rmatch_indices('/').map(|(at, _)| &own[..at]);
        let folders = [own].into_iter().chain(above).chain([""]).chain(inner(&place.folder));
        for folder in folders.flat_map(|it| ["", "src", "lib", "scripts"].map(|to| joined(it, to)))
        {
            let base = joined(&folder, &path);
            let own = [".py", "/__init__.py", "/__main__.py"].map(|end| format!("{base}{end}"));
            let found: Vec<_> = own.iter().filter_map(|path| tree.get(path)).collect();
            if !found.is_empty() {
                let packages = base.match_indices('/').filter(|(at, _)| *at > folder.len());
                let packages = packages
                    .filter_map(|(at, _)| tree.get(&format!("{}/__init__.py", &base[..at])));
                for file in packages.chain(found) {
                    self.start(file, Some(Syntax::Python), &[], place);
                }
                return;
            }
        }
    }

    /// Follows what `uv run NAME` starts: a module, or a script that `pyproject.toml` names.
    pub fn entry_point(&mut self, name: &str, place: &Place) {
        self.import(name, place);
        let Some(file) = self.file("pyproject.toml", place) else { return };
        if self.consulted.insert((file.path.clone(), name.into()))
            && let Some(content) = self.read(file, place)
        {
            let place = &Place { file: file.path.as_str().into(), ..place.clone() };
            for line in String::from_utf8_lossy(&content).lines() {
                if let Some((key, target)) = line.replace([' ', '"', '\''], "").split_once('=')
                    && let Some((module, _)) = target.split_once(':').filter(|_| key == name)
                {
                    self.import(module, place);
                }
            }
        }
    }

    /// Checks the list that `pip install -r` is given.
    pub fn requirements(&mut self, path: &str, place: &Place) {
        let Some(file) = self.file(path, place) else { return };
        if self.consulted.insert((file.path.clone(), String::new()))
            && let Some(content) = self.read(file, place)
        {
            let content = String::from_utf8_lossy(&content);
            let lines = content.lines().filter_map(|line| line.split(['#', ';', '\\']).next());
            let is_loose = |line: &&str| {
                line.starts_with(char::is_alphabetic)
                    && !Registry::Python.is_pinned(&line.replace(' ', ""))
            };
            self.unpinned(&lines.map(str::trim).filter(is_loose).collect::<Vec<_>>(), place);
        }
    }

    /// Checks the list of dependencies that `uv run` reads from a script's own comments.
    pub fn script_dependencies(&mut self, code: &str, place: &Place) {
        let Some((_, after)) = code.split_once("# /// script") else { return };
        let block = after.split("# ///").next().unwrap_or_default();
        let list = block.split_once("dependencies").map_or("", |(_, list)| list);
        let pieces: Vec<_> = list.split('"').collect();
        let pairs = pieces.chunks_exact(2).take_while(|pair| !pair[0].contains(']'));
        let loose: Vec<_> =
            pairs.map(|pair| pair[1]).filter(|it| !Registry::Python.is_pinned(it)).collect();
        let offset = code.len() - after.len() + block.find("dependencies").unwrap_or_default();
        let mut here = place.within(code, offset, Lines::new(code).at(offset));
        if place.evidence.is_none() {
            here = here.showing(&format!("# dependencies = {loose:?}"));
        }
        self.unpinned(&loose, &here);
    }
}

fn module_names(tree: &Tree) -> HashSet<&str> {
    let paths = tree.files.iter().filter_map(|file| file.path.strip_suffix(".py"));
    paths.flat_map(|path| path.rsplit('/').take(2)).collect()
}

/// The modules that Python code may import.
pub(super) fn imports(code: &str) -> impl Iterator<Item = String> {
    code.split(['\n', ';']).flat_map(|statement| {
        let statement = statement.trim_start();
        let from = statement.strip_prefix("from ").and_then(|rest| rest.split_once(" import "));
        let plain = statement.strip_prefix("import ").map(|names| ("", names));
        from.or(plain).into_iter().flat_map(|(package, names)| {
            let names = names
                .split(',')
                .filter_map(|name| name.trim_matches([' ', '(', ')']).split_whitespace().next());
            let package = text::head(package.trim(), 256);
            let own = Some(package.to_owned()).filter(|it| !it.trim_matches('.').is_empty());
            own.into_iter().chain(names.map(move |name| format!("{package}.{name}")))
        })
    })
}
