//! Checks, before a plugin is used, that what it depends on can be. Nothing is ever installed here.

use std::collections::{BTreeMap, HashSet};

use plugpen_manifest::PluginId;

use crate::catalogue::{Catalogue, Entry};
use crate::package::Digest;

impl Catalogue {
    /// Why `entry` cannot be used for want of another plugin, if so.
    pub fn unmet<'a>(&self, entry: &'a Entry) -> Option<&'a str> {
        entry
            .unmet
            .get_or_init(|| self.check(entry, &mut Vec::new(), &mut HashSet::new()).err())
            .as_deref()
    }

    fn check<'a>(
        &'a self,
        entry: &'a Entry,
        chain: &mut Vec<&'a PluginId>,
        sound: &mut HashSet<&'a PluginId>,
    ) -> Result<(), String> {
        let id = &entry.record.id;
        if chain.contains(&id) {
            let names: Vec<_> = chain.iter().chain([&id]).map(|id| id.as_str()).collect();
            return Err(format!(
                "its dependencies form a circle: {}; one of their authors must break it",
                names.join(" -> ")
            ));
        }
        let Some(package) = entry.plugin.package().ok().filter(|_| !sound.contains(id)) else {
            return Ok(());
        };
        chain.push(id);
        for (name, range) in &package.manifest.dependencies {
            let needs = |problem: &str| format!("{id} needs {name} {range}, {problem}");
            let needed = self
                .entry(name.as_str())
                .map_err(|_| needs("which is not installed; install it first"))?;
            let version = needed.record.current.version.as_deref().unwrap_or("no version");
            if needed.plugin.package().is_err() {
                return Err(needs(&format!("which is damaged; `plugpen info {name}` says how")));
            } else if !range.matches(version) {
                return Err(needs(&format!(
                    "but {version} is installed; install a version in that range"
                )));
            } else if !needed.position.is_on {
                return Err(needs(&format!("which is {}", needed.position.explain(name.as_str()))));
            }
            self.check(needed, chain, sound)?;
        }
        chain.pop();
        sound.insert(id);
        Ok(())
    }

    /// The copy of each plugin that `entry` depends on, directly or not.
    pub fn needed_copies<'a>(&'a self, entry: &'a Entry) -> BTreeMap<&'a PluginId, &'a Digest> {
        let (mut copies, mut waiting) = (BTreeMap::new(), vec![entry]);
        while let Some(entry) = waiting.pop() {
            let names =
                entry.plugin.package().into_iter().flat_map(|it| it.manifest.dependencies.keys());
            for needed in names.filter_map(|name| self.entry(name.as_str()).ok()) {
                if copies.insert(&needed.record.id, &needed.record.current.digest).is_none() {
                    waiting.push(needed);
                }
            }
        }
        copies
    }
}
