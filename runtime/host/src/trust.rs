//! The projects whose own skills and agents the user has agreed to load.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use plugpen_sandbox::real_path;
use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::{Error, IoContext, Result};
use crate::host::{Shared, Workspace};
use crate::stored::{self, Version};

#[derive(Default, Serialize, Deserialize)]
struct Trusted {
    version: Version,
    projects: BTreeSet<PathBuf>,
}

impl Workspace {
    /// The nearest folder with a `.git` that is below the user's home, or else the workspace.
    pub fn project(&self) -> &Path {
        let root = self.path.ancestors().find(|folder| folder.join(".git").exists());
        root.filter(|root| !Self::is_too_wide(root)).unwrap_or(&self.path)
    }
}

impl Shared {
    pub fn project(&self) -> &Path {
        self.workspace.project()
    }

    /// The project's root, if its skills and agents may be loaded.
    pub fn trusted_project(&self) -> Result<Option<&Path>> {
        let trusted: Option<Trusted> = stored::read(&self.home.trusted())?;
        Ok(trusted.and_then(|trusted| {
            Some(self.project()).filter(|root| trusted.projects.contains(*root))
        }))
    }

    /// Whether the project at `root` is trusted, wherever the workspace is.
    pub fn trusts(&self, root: &Path) -> Result<bool> {
        let trusted: Option<Trusted> = stored::read(&self.home.trusted())?;
        Ok(trusted.is_some_and(|trusted| trusted.projects.contains(root)))
    }
}

impl Host {
    /// Lets the workspace's project supply skills and agents. Returns its root.
    pub fn trust_project(&self) -> Result<PathBuf> {
        let root = self.0.project();
        if self.0.workspace.is_wide {
            return Err(Error::Invalid(format!(
                "{} is your home or above it, and not a project; name the project's folder",
                root.display()
            )));
        }
        self.change_trusted(|projects| Ok(projects.insert(root.to_owned())))?;
        Ok(root.to_owned())
    }

    /// Stops trusting the project that `folder` is in, which need not exist any more. Returns its root.
    pub fn distrust_project(&self, folder: &Path) -> Result<PathBuf> {
        let folder = real_path(&std::path::absolute(folder).doing("find", folder)?);
        self.change_trusted(|projects| {
            let root = folder.ancestors().find_map(|root| projects.take(root));
            root.ok_or_else(|| {
                Error::NotFound(format!("{} is not in a trusted project", folder.display()))
            })
        })
    }

    fn change_trusted<T>(
        &self,
        change: impl FnOnce(&mut BTreeSet<PathBuf>) -> Result<T>,
    ) -> Result<T> {
        let (_lock, file) = (self.0.home.lock()?, self.0.home.trusted());
        let mut trusted: Trusted = stored::read(&file)?.unwrap_or_default();
        let result = change(&mut trusted.projects)?;
        stored::write(&file, &trusted).map(|()| result)
    }
}
