//! Whether installed copies still are what their user approved.

use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::host::Shared;
use crate::install::Contents;
use crate::package::{COMPONENT_FACTS, ComponentFacts, Digest, FILES, Package, component_path};
use crate::records::Copy;
use crate::{Host, cache, stored};

/// Enough to see what happened.
const MOST_NAMED: usize = 20;

/// The state of one managed copy.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verified {
    /// The plugin's name.
    pub id: String,
    /// The copy's version.
    pub version: Option<String>,
    /// The digest that was approved.
    pub digest: String,
    /// Otherwise it is the copy that `rollback` returns to.
    pub current: bool,
    /// Whether it has no `problems`.
    pub ok: bool,
    /// How it differs from what was approved.
    pub problems: Vec<String>,
    /// How many files Python has added in `__pycache__` folders, which are not held against it.
    pub python_caches: usize,
}

impl Host {
    /// Reads every file of each installed plugin, or of `id`, and of the version before it.
    pub async fn verify(&self, id: Option<&str>) -> Result<Vec<Verified>> {
        let catalogue = self.0.catalogue()?;
        let entries = match id {
            Some(id) => vec![catalogue.entry(id)?],
            None => catalogue.entries.iter().collect(),
        };
        let mut all = Vec::new();
        for record in entries.into_iter().map(|entry| &entry.record) {
            let earlier = record.previous.iter().map(|copy| (copy, false));
            for (Copy { version, digest, .. }, current) in
                [(&record.current, true)].into_iter().chain(earlier)
            {
                let (problems, python_caches) = self.0.check_copy(digest).await;
                all.push(Verified {
                    id: record.id.to_string(),
                    version: version.clone(),
                    digest: digest.to_string(),
                    current,
                    ok: problems.is_empty(),
                    problems,
                    python_caches,
                });
            }
        }
        Ok(all)
    }
}

impl Shared {
    /// Its problems, and how many caches Python has added.
    pub(super) async fn check_copy(&self, digest: &Digest) -> (Vec<String>, usize) {
        let copy = self.home.package(digest);
        let mut contents = match Contents::of(&copy.join(FILES)) {
            Ok(contents) => contents,
            Err(error) => return (vec![error.to_string()], 0),
        };
        let caches = contents.forget_added(&copy, is_python_cache);
        if contents.digest() == *digest {
            let problem =
                self.check_facts(&copy).await.unwrap_or_else(|error| Some(error.to_string()));
            return (problem.into_iter().collect(), caches);
        }
        let mut problems = contents.differences(&copy);
        match problems.len().checked_sub(MOST_NAMED) {
            _ if problems.is_empty() => problems.push("its files have another digest".into()),
            Some(more @ 1..) => {
                problems.truncate(MOST_NAMED);
                problems.push(format!("{more} more files differ"));
            }
            _ => {}
        }
        (problems, caches)
    }

    /// The digest does not cover what compiling found out, which holds a plain component's tools.
    async fn check_facts(&self, copy: &Path) -> Result<Option<String>> {
        let package = Package::load(copy)?;
        let facts: Option<ComponentFacts> = stored::read(&copy.join(COMPONENT_FACTS))?;
        let (Some(extension), Some(facts)) = (package.extension(), facts) else { return Ok(None) };
        let path = component_path(copy, extension);
        let is_right = Digest::of(&cache::read_component(&path)?) == facts.digest
            && self.examine(&facts.digest, &path).await? == facts.exports;
        Ok((!is_right).then(|| format!("{COMPONENT_FACTS} no longer describes its component")))
    }
}

/// Python writes these whenever an agent runs a skill's script, and plugpen cannot stop that.
fn is_python_cache(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "pyc")
        && path.parent().is_some_and(|folder| folder.ends_with("__pycache__"))
}
