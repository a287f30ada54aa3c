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
    /// What cannot be removed now is left for the next time.
    pub(super) fn sweep(&self) -> Result<()> {
        let _lock = self.home.lock()?;
        let records = Records::read(&self.home)?;
        let installed: HashSet<_> = records
            .plugins
            .iter()
            .map(|record| self.home.packages().join(record.digest.as_str()))
            .collect();
        let mut components = HashSet::new();
        for copy in entries(&self.home.packages()) {
            let unused = (!installed.contains(&copy)).then(|| File::open(&copy).ok()).flatten();
            if let Some(_held) = unused.filter(|folder| folder.try_lock().is_ok()) {
                fs::remove_dir_all(&copy).ok();
            } else if let Ok(Some(ComponentFacts { digest, .. })) =
                stored::read(&copy.join(COMPONENT_FACTS))
            {
                components.insert(digest.to_string());
            }
        }
        for file in entries(&self.home.cache()) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !name.split_once('-').is_some_and(|(digest, _)| components.contains(digest)) {
                fs::remove_file(&file).ok();
            }
        }
        Ok(())
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
