//! Removes the copies and compiled code that nothing refers to and no process is using.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::host::Shared;
use crate::package::{COMPONENT_FACTS, ComponentFacts};
use crate::records::Records;
use crate::stored;

impl Shared {
    /// Returns how many copies had to be left because they are still in use.
    pub(crate) fn sweep(&self) -> Result<usize> {
        let _lock = self.home.lock()?;
        // A list that has been moved aside to be mended does not mean that nothing is installed.
        let Some(records) = stored::read::<Records>(&self.home.records())? else { return Ok(0) };
        let copies = records
            .plugins
            .iter()
            .flat_map(|record| record.previous.iter().chain([&record.current]));
        let kept: HashSet<_> = copies.map(|copy| self.home.package(&copy.digest)).collect();
        let mut in_use = 0;
        for copy in entries(&self.home.packages()).filter(|copy| !kept.contains(copy)) {
            match File::open(&copy) {
                Ok(folder) if folder.try_lock().is_ok() => drop(fs::remove_dir_all(&copy)),
                Ok(_) => in_use += 1,
                Err(_) => {}
            }
        }
        // A writer that was killed leaves its temporary file. A living one would hold the lock.
        for file in entries(self.home.root())
            .filter(|file| name(file).starts_with(stored::TEMPORARY_PREFIX))
        {
            fs::remove_file(file).ok();
        }
        // An install in progress may have compiled code that no copy names yet.
        if in_use == 0 {
            let facts = kept.iter().filter_map(|copy| {
                stored::read::<ComponentFacts>(&copy.join(COMPONENT_FACTS)).ok()?
            });
            let components: HashSet<_> = facts.map(|facts| facts.digest.to_string()).collect();
            let is_needed = |file: &Path| {
                name(file).split_once('-').is_some_and(|(digest, _)| components.contains(digest))
            };
            for file in entries(&self.home.cache()).filter(|file| !is_needed(file)) {
                fs::remove_file(file).ok();
            }
        }
        Ok(in_use)
    }
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
