//! Goes from the roots through all that they import, nearest first.

use std::collections::HashSet;
use std::path::Path;

use super::Power;
use super::parsers::{self, Parsers};
use super::resolve::{Lost, Resolver};
use super::scan::{Note, Noted};
use crate::tree::{File, Tree};

/// So much is parsed at a time, which bounds the notes that wait in memory.
const BATCH_BYTES: u64 = 6 << 20;
/// Of `createRequire` in one file. Each is tried for each of its imports.
const MAX_BASES: usize = 4;

pub(super) struct Followed<'t> {
    pub path: &'t str,
    pub notes: Vec<Noted>,
    /// For an import among the notes, by its index.
    pub lost: Vec<(usize, Lost)>,
}

pub(super) fn follow<'t>(
    roots: &[String],
    tree: &'t Tree,
    parser: Option<&Path>,
    mut report: impl FnMut(Followed<'t>),
) {
    let (mut parsers, mut resolver) = (Parsers::new(parser), Resolver::new(tree));
    let mut seen = HashSet::new();
    let roots = roots.iter().filter_map(|root| tree.get(root));
    let mut waiting: Vec<_> = roots.filter(|file| seen.insert(&file.path)).collect();
    let mut done = 0;
    while let Some(batch) = parsers::take(&mut &waiting[done..], BATCH_BYTES, 2) {
        done += batch.len();
        for (file, notes) in parsers.parse(batch) {
            let mut followed = Followed { path: &file.path, notes, lost: Vec::new() };
            let imported = followed.imports(&mut resolver);
            waiting.extend(imported.into_iter().filter(|file| seen.insert(&file.path)));
            report(followed);
        }
    }
}

impl<'t> Followed<'t> {
    /// The code that it imports.
    fn imports(&mut self, resolver: &mut Resolver<'t>) -> Vec<&'t File> {
        let mut bases = vec![self.path];
        bases.extend(self.notes.iter().filter_map(|noted| match &noted.note {
            Note::RequiresFrom(base) => {
                Some(base.trim_start_matches('/')).filter(|&it| it != self.path)
            }
            _ => None,
        }));
        let (mut code, mut more) = (Vec::new(), Vec::new());
        if bases.len() > MAX_BASES {
            bases.truncate(MAX_BASES);
            more.push(Noted::unread(format!(
                "it imports from over {MAX_BASES} places with createRequire"
            )));
        }
        for (index, noted) in self.notes.iter().enumerate() {
            let results = match &noted.note {
                Note::Import { name, is_in_package: true } => vec![resolver.path("", name)],
                Note::Import { name, .. } => {
                    bases.iter().map(|it| resolver.specifier(name, it)).collect()
                }
                Note::ImportEnding(ending) => {
                    let nearest = resolver.nearest(ending, self.path);
                    self.lost.extend(nearest.is_ok().then_some((index, Lost::Assumed)));
                    vec![nearest]
                }
                Note::ComputedImport => vec![Err(Lost::Computed)],
                _ => continue,
            };
            if let Some(&Err(lost)) = results.first().filter(|_| results.iter().all(Result::is_err))
            {
                self.lost.push((index, lost));
            }
            let mut files: Vec<_> = results.into_iter().flatten().flatten().collect();
            files.dedup_by_key(|file| &file.path);
            for file in files {
                let through = match file.path.rsplit_once('.').map(|(_, extension)| extension) {
                    Some("json") => continue,
                    Some("node") => "a native addon",
                    Some("wasm") => "a WebAssembly module",
                    _ => {
                        code.push(file);
                        continue;
                    }
                };
                let (through, target) = (through.into(), Some(file.path.clone()));
                let note = Note::Use { power: Power::Eval, through, target };
                more.push(Noted { note, evidence: noted.evidence.clone(), ..*noted });
            }
        }
        self.notes.append(&mut more);
        code
    }
}
