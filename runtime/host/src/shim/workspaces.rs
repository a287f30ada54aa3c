//! Kiki's list of workspaces, which entries read from its home to resolve a `workspaceId`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use crate::catalogue::Entry;
use crate::error::Result;
use crate::host::Shared;
use crate::stored::{self, Version};

#[derive(Default, Serialize, Deserialize)]
struct Listing {
    version: Version,
    workspaces: BTreeMap<String, Listed>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    root: PathBuf,
    name: String,
}

impl Shared {
    /// Adds this workspace, so that an entry knows only those in which it has been used.
    pub(super) fn list_workspace_for(&self, entry: &Entry) -> Result<()> {
        let is_listed = &entry.plugin.supervisor.knows_workspace;
        if is_listed.load(Relaxed) {
            return Ok(());
        }
        let (path, id) = (entry.kiki_home().join("workspaces.json"), self.workspace.id());
        let read = || stored::read::<Listing>(&path).map(Option::unwrap_or_default);
        if !read()?.workspaces.contains_key(id) {
            let (_lock, root) = (self.home.lock()?, self.workspace.path.clone());
            let name = root.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let mut listing = read()?;
            listing.workspaces.insert(id.to_owned(), Listed { root, name });
            stored::write(&path, &listing)?;
        }
        is_listed.store(true, Relaxed);
        Ok(())
    }
}
