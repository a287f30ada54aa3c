//! The projects whose own skills and agents the user has agreed to load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::{Error, Result};
use crate::host::{Shared, Workspace};
use crate::stored::{self, Version};

#[derive(Default, Serialize, Deserialize)]
struct Trusted {
    version: Version,
    projects: BTreeSet<PathBuf>,
}

impl Shared {
    /// The nearest folder with a `.git` that is below the user's home, or else the workspace.
    pub fn project(&self) -> &Path {
        let path = &self.workspace.path;
        let root = path.ancestors().find(|folder| folder.join(".git").exists());
        root.filter(|root| !Workspace::is_too_wide(root)).unwrap_or(path)
    }

    /// The project's root, if its skills and agents may be loaded.
    pub fn trusted_project(&self) -> Result<Option<&Path>> {
        let trusted: Option<Trusted> = stored::read(&self.home.trusted())?;
        Ok(trusted.and_then(|trusted| {
            Some(self.project()).filter(|root| trusted.projects.contains(*root))
        }))
    }
}

impl Host {
    /// Lets the workspace's project supply skills and agents, or stops it. Returns its root.
    pub fn trust_project(&self, is_trusted: bool) -> Result<PathBuf> {
        let (root, file) = (self.0.project(), self.0.home.trusted());
        if is_trusted && self.0.workspace.is_wide {
            return Err(Error::Invalid(format!(
                "{} is your home or above it, and not a project; name the project's folder",
                root.display()
            )));
        }
        let _lock = self.0.home.lock()?;
        let mut trusted: Trusted = stored::read(&file)?.unwrap_or_default();
        if is_trusted {
            trusted.projects.insert(root.to_owned());
        } else {
            trusted.projects.remove(root);
        }
        stored::write(&file, &trusted)?;
        Ok(root.to_owned())
    }
}
