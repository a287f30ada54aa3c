//! `plugpen.lock`: the plugins that a project proposes. It installs, enables and grants nothing.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use plugpen_manifest::{AccessLevel, PluginId};
use serde::{Deserialize, Serialize};

use crate::catalogue::Entry;
use crate::error::{Error, IoContext, Result};
use crate::install::asks;
use crate::package::{Digest, Package};
use crate::stored::{self, Version};
use crate::{Ask, Consent, Host, Preview, Wanted};

pub(crate) const LOCK_FILE: &str = "plugpen.lock";
/// Thousands of plugins.
const MAX_LOCK_BYTES: u64 = 4 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LockFile {
    version: Version,
    plugins: Vec<Locked>,
}

/// One plugin of a lock file.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Locked {
    /// Its name.
    pub id: PluginId,
    /// For people. The digest decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Where exactly these files are. A relative path starts at the project.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sha256: Option<String>,
    digest: Digest,
    access: AccessLevel,
    /// The most that it may ask for.
    permissions: Vec<String>,
}

/// How this home differs from a lock file's entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Drift {
    /// It is not installed, or its copy is damaged.
    Missing,
    /// Other files are installed under its name.
    Different,
    /// It is the version before the last update.
    Previous,
    /// It is installed, but not on here.
    Off,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Missing => "is not installed",
            Self::Different => "is installed with another digest",
            Self::Previous => "has been updated since",
            Self::Off => "is off in this workspace",
        })
    }
}

impl Locked {
    /// Whether previewing it contacts a server, which the project chose.
    pub fn is_remote(&self) -> bool {
        self.source.contains("://")
    }

    fn check_ceiling(&self, access: AccessLevel, asks: &[Ask]) -> Result<()> {
        let level = (access > self.access).then(|| format!("{access} access"));
        let beyond: Vec<_> = level
            .into_iter()
            .chain(asks.iter().map(Ask::key).filter(|key| !self.permissions.contains(key)))
            .collect();
        beyond.is_empty().then_some(()).ok_or_else(|| {
            Error::Invalid(format!("{} asks for more than {LOCK_FILE} allows: {beyond:?}; add that there if the team agrees", self.id))
        })
    }
}

impl Host {
    /// The consent that putting `locked` in place needs. The project chose it, so whatever the user
    /// agreed to before does not count, and even a plugin that asks for nothing needs a yes.
    pub fn consent_for(&self, locked: &Locked) -> Result<Consent> {
        let catalogue = self.0.catalogue()?;
        let is_trusted =
            catalogue.entry(locked.id.as_str()).is_ok_and(|entry| entry.record.trusted);
        Ok(if is_trusted || locked.access == AccessLevel::Full {
            Consent::Trusted
        } else {
            Consent::Given
        })
    }

    fn lock_path(&self) -> PathBuf {
        self.workspace().join(LOCK_FILE)
    }

    /// The entries of the workspace's lock file.
    pub fn read_lock(&self) -> Result<Vec<Locked>> {
        let path = self.lock_path();
        let missing = || {
            Error::NotFound(format!(
                "there is no {}; `plugpen sync --write` makes one",
                path.display()
            ))
        };
        let found = path.symlink_metadata().map_err(|_| missing())?;
        if !found.is_file() || found.len() > MAX_LOCK_BYTES {
            return Err(stored::damaged(
                &path,
                format_args!("it is a link, or not a file of at most {} MiB", MAX_LOCK_BYTES >> 20),
            ));
        }
        let LockFile { plugins, .. } = stored::read(&path)?.ok_or_else(missing)?;
        let mut ids = HashSet::new();
        match plugins.iter().find(|locked| !ids.insert(&locked.id)) {
            Some(repeated) => {
                Err(stored::damaged(&path, format_args!("it lists {} twice", repeated.id)))
            }
            None => Ok(plugins),
        }
    }

    /// Writes the workspace's lock file from the plugins that are on here.
    pub fn write_lock(&self) -> Result<Vec<Locked>> {
        let mut plugins = Vec::new();
        for entry in self.0.catalogue()?.entries.iter().filter(|entry| entry.position.is_on) {
            let copy = entry.record.current.clone();
            let location = copy.provenance.location();
            let Wanted { source, sha256, .. } = copy.provenance.pinned;
            if location != source {
                return Err(Error::Invalid(format!(
                    "{} comes from {location}, whose query may be a credential; install it from an address with none, or turn it off here",
                    entry.record.id
                )));
            }
            let inner = Path::new(&source)
                .strip_prefix(self.workspace())
                .ok()
                .map(|inner| format!("./{}", inner.display()));
            plugins.push(Locked {
                id: entry.record.id.clone(),
                version: copy.version,
                source: inner.unwrap_or(source),
                sha256,
                digest: copy.digest,
                access: copy.access,
                permissions: asks(&entry.plugin.package()?.manifest).iter().map(Ask::key).collect(),
            });
        }
        plugins.sort_by(|first, second| first.id.cmp(&second.id));
        let (path, file) = (self.lock_path(), LockFile { version: Version, plugins });
        let json = serde_json::to_string_pretty(&file).doing("write", &path)?;
        stored::replace_project_file(&path, (json + "\n").as_bytes())?;
        Ok(file.plugins)
    }

    /// What would have to change to match `locked`. It fails if what is installed passes the ceiling.
    pub fn drift(&self, locked: &Locked) -> Result<Option<Drift>> {
        let catalogue = self.0.catalogue()?;
        let Ok(Entry { record, plugin, position, .. }) = catalogue.entry(locked.id.as_str()) else {
            return Ok(Some(Drift::Missing));
        };
        // Before anything is changed, as it could not then be turned on.
        record.switches.check_master(locked.id.as_str())?;
        let check = |package: &Package| {
            locked.check_ceiling(package.manifest.access(), &asks(&package.manifest))
        };
        if record.current.digest == locked.digest {
            let Ok(package) = plugin.package() else { return Ok(Some(Drift::Missing)) };
            return check(package).map(|()| (!position.is_on).then_some(Drift::Off));
        }
        let previous = record.previous.as_ref().filter(|copy| copy.digest == locked.digest);
        match previous.and_then(|copy| Package::load(&self.0.home.package(&copy.digest)).ok()) {
            Some(package) => check(&package).map(|()| Some(Drift::Previous)),
            None => Ok(Some(Drift::Different)),
        }
    }

    /// Previews the source of `locked`, and fails unless it holds exactly what the entry says.
    pub async fn preview_locked(&self, locked: &Locked) -> Result<Preview> {
        let Locked { id, source, sha256, digest, .. } = locked;
        // An id would be looked up in whichever marketplace each member of the team has configured.
        if plugpen_sources::Source::parse(source, self.workspace())?.is_none() {
            return Err(Error::NotFound(format!(
                "{LOCK_FILE} gives {source:?} for {id}, which is no path or address"
            )));
        }
        let wanted = Wanted { source: source.clone(), sha256: sha256.clone(), marketplace: None };
        let mut preview = self.preview_from(wanted, self.workspace()).await?;
        if preview.digest != digest.as_str() || preview.metadata.id != *id {
            return Err(Error::Invalid(format!(
                "{source} holds {} with the digest {}, but {LOCK_FILE} names {id} with {digest}; if that change \
                 is meant, install it and run `plugpen sync --write`",
                preview.metadata.id, preview.digest
            )));
        }
        locked.check_ceiling(preview.access, &preview.asks)?;
        // `update` goes on following what the user chose, not the pin.
        if let Some(entry) = self
            .0
            .catalogue()?
            .entry(id.as_str())
            .ok()
            .filter(|entry| entry.record.source == preview.source)
        {
            preview.provenance.follows = entry.record.current.provenance.follows.clone();
        }
        Ok(preview)
    }
}
