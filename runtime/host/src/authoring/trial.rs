//! A home that is thrown away, where a plugin can be tried without touching the user's own.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use plugpen_manifest::{Manifest, PluginId};

use crate::catalogue::Entry;
use crate::error::{IoContext, Result};
use crate::home::{Home, create_private_folder};
use crate::install::Scratch;
use crate::{Host, Options, Preview, Scope, Usage};

/// An empty home. It is removed when this is dropped.
pub struct Trial {
    home: Home,
    _folder: Scratch,
}

impl Host {
    /// A home with this one's configuration and compiled code, and nothing else of it.
    pub fn trial(&self) -> Result<Trial> {
        let own = &self.0.home;
        let folder = Scratch::new(own)?;
        let home = Home::open(folder.path())?;
        create_private_folder(&home.cache())?;
        let compiled = fs::read_dir(own.cache()).into_iter().flatten().flatten();
        let compiled = compiled.map(|entry| (entry.path(), home.cache().join(entry.file_name())));
        for (from, to) in compiled.chain([(own.cache_key(), home.cache_key())]) {
            // What cannot be linked is compiled again.
            fs::hard_link(from, to).ok();
        }
        if own.config().exists() {
            fs::copy(own.config(), home.config()).doing("copy", &own.config())?;
        }
        Ok(Trial { home, _folder: folder })
    }

    /// The files of each installed plugin that `preview` depends on, directly or not.
    pub fn needed_packages(&self, preview: &Preview) -> Result<BTreeSet<PathBuf>> {
        let (catalogue, manifest) = (self.0.catalogue()?, Manifest::load(&preview.files())?);
        let installed = |id: &PluginId| catalogue.entry(id.as_str()).ok();
        let direct: Vec<_> = manifest.dependencies.keys().filter_map(installed).collect();
        let further = direct.iter().flat_map(|entry| catalogue.needed_copies(entry).into_keys());
        Ok(further.filter_map(installed).chain(direct.iter().copied()).map(Entry::root).collect())
    }
}

impl Trial {
    /// Opens it on `workspace`. Every request that a sandboxed plugin may make goes to the server at
    /// the Unix socket `stand_in`, as [`Route::stand_in`](plugpen_sandbox::Route::stand_in) says.
    pub fn open(&self, workspace: &Path, stand_in: &Path) -> Result<Host> {
        let mut options = Options::new(self.home.root(), workspace);
        (options.user_home, options.usage) = (None, Usage::OneCall);
        options.stand_in = Some(stand_in.into());
        Host::open(options)
    }

    /// Forgets what was recorded and logged.
    pub fn forget_records(&self) -> Result<()> {
        self.remove(&["audit", "logs"])
    }

    /// Leaves the plugin `id` as it was when it had just been installed.
    pub fn forget_state(&self, id: &str) -> Result<()> {
        let host = Host::open(Options::new(self.home.root(), self.home.root()))?;
        host.reset_rules(id, Scope::Global)?;
        self.remove(&["data", "history", "hooks", "flows", "media"])
    }

    fn remove(&self, names: &[&str]) -> Result<()> {
        let folders: Vec<PathBuf> = names.iter().map(|name| self.home.root().join(name)).collect();
        let mut present = folders.iter().filter(|folder| folder.exists());
        present.try_for_each(|folder| fs::remove_dir_all(folder).doing("remove", folder))
    }
}
