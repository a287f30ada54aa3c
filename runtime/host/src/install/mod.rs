//! Installing and removing. A source is copied first, so what is installed is what was previewed.

mod asks;
mod staging;
mod sweep;

use std::fs;
use std::path::Path;

use jiff::Timestamp;
use plugpen_manifest::{Diagnostic, Diagnostics, Extension, Manifest, ManifestFile, Metadata};
use serde::Serialize;

pub(crate) use self::asks::asks;
pub use self::asks::{AccessLevel, Ask};
use self::staging::Staged;
use crate::call::Checker;
use crate::error::{Error, IoContext, Result};
use crate::host::Shared;
use crate::package::{COMPONENT_FACTS, ComponentFacts, Digest, FILES, Package, component_path};
use crate::records::{Record, Records};
use crate::stored::{self, Version};
use crate::{Host, ToolInfo, cache};

/// Whether the user has agreed to what a [`Preview`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Consent {
    Given,
    NotGiven,
}

/// What installing a source would add and allow. None of the plugin has run.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    /// Its name, version and the like.
    #[serde(flatten)]
    pub metadata: Metadata,
    /// The absolute path that it comes from.
    pub source: String,
    /// The SHA-256 of its files.
    pub digest: String,
    /// The highest level of anything in it.
    pub access: AccessLevel,
    /// The tools that it adds.
    pub tools: Vec<ToolInfo>,
    /// All that it asks for.
    #[serde(rename = "permissions")]
    pub asks: Vec<Ask>,
    /// The part of that which needs consent, as the installed version from this source lacks it.
    #[serde(rename = "newPermissions")]
    pub new_asks: Vec<Ask>,
    /// The source of the installed plugin of this name, which it would replace.
    pub replaces: Option<String>,
    /// What has no effect, or was left out.
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    staged: Staged,
}

impl Host {
    /// Copies a plugin's folder or a bare component, compiles it, and says what it asks for.
    pub async fn preview(&self, source: impl AsRef<Path>) -> Result<Preview> {
        let source = source.as_ref().canonicalize().doing("open", source.as_ref())?;
        let source_text = source.to_str().ok_or_else(|| {
            Error::Invalid(format!("{} is not UTF-8; rename it", source.display()))
        })?;
        // A damaged list is reported before any work is done.
        self.0.catalogue()?;
        let staged = Staged::copy(&source, &self.0.home)?;
        let mut file = ManifestFile::read(&staged.folder().join(FILES))?;
        let inner = file.path.strip_prefix(staged.folder().join(FILES)).unwrap_or(&file.path);
        file.path = if source.is_dir() { source.join(inner) } else { source.clone() };
        let package = self.0.check_package(file, &staged).await?;

        let asks = package.extension().map(asks).unwrap_or_default();
        let metadata = package.manifest.metadata.clone();
        let (new_asks, replaces) = self.0.compare(metadata.id.as_str(), source_text, &asks)?;
        Ok(Preview {
            source: source_text.to_owned(),
            digest: staged.digest.to_string(),
            access: if package.component.is_some() {
                AccessLevel::Sandboxed
            } else {
                AccessLevel::None
            },
            tools: package.tools().iter().map(ToolInfo::from).collect(),
            diagnostics: [package.manifest.warnings, staged.warnings.clone()].concat(),
            metadata,
            asks,
            new_asks,
            replaces,
            staged,
        })
    }

    /// Installs what was previewed, or updates to it. A first install from a source is off.
    pub fn install(&self, preview: Preview, consent: Consent) -> Result<()> {
        let Preview {
            metadata: Metadata { id, version, .. }, source, access, asks, staged, ..
        } = preview;
        Records::update(&self.0.home, |records| {
            // Another process may have changed what is installed since the preview.
            if consent == Consent::NotGiven
                && !self.0.compare(id.as_str(), &source, &asks)?.0.is_empty()
            {
                return Err(Error::ConsentNeeded(id.to_string()));
            }
            let (now, digest) = (Timestamp::now(), staged.digest.clone());
            staged.keep(&self.0.home)?;
            let (rules, other) = Default::default();
            let fresh = Record {
                id,
                version,
                source,
                digest,
                access,
                enabled: false,
                installed_at: now,
                updated_at: now,
                rules,
                other,
            };
            match records.find(fresh.id.as_str()) {
                Ok(old) if old.source == fresh.source => {
                    let Record { enabled, installed_at, rules, other, .. } = old.clone();
                    *old = Record { enabled, installed_at, rules, other, ..fresh };
                }
                Ok(old) => *old = fresh,
                Err(_) => records.plugins.push(fresh),
            }
            Ok(())
        })?;
        self.0.sweep()
    }

    /// Turns a plugin on or off in every workspace.
    pub fn set_enabled(&self, id: &str, enabled: bool) -> Result<()> {
        Records::update(&self.0.home, |records| {
            records.find(id).map(|record| record.enabled = enabled)
        })
    }

    /// Removes a plugin and its grants. Its settings, secrets, storage and log stay unless `purge` is set.
    pub fn remove(&self, id: &str, purge: bool) -> Result<()> {
        let home = &self.0.home;
        Records::update(home, |records| {
            let removed = records.position(id).map(|index| drop(records.plugins.remove(index)));
            let purged = id.to_owned().try_into().ok().filter(|_| purge);
            let folders: Vec<_> = purged
                .iter()
                .flat_map(|id| [home.data(id), home.logs(id)])
                .filter(|folder| folder.exists())
                .collect();
            folders
                .iter()
                .try_for_each(|folder| fs::remove_dir_all(folder).doing("remove", folder))?;
            // What an earlier removal left behind can still be purged.
            if folders.is_empty() { removed } else { Ok(()) }
        })?;
        self.0.sweep()
    }
}

impl Shared {
    /// Compiles a staged package and checks its parts against each other.
    async fn check_package(&self, file: ManifestFile, staged: &Staged) -> Result<Package> {
        let name = file.path.display().to_string();
        let fail = |problem: String| Diagnostics::error(format!("{name}: {problem}"));
        let manifest = Manifest::try_from(file)?;
        let mut facts = None;
        if let Some(extension) = &manifest.extension {
            let examined = self.examine_staged(extension, staged).await;
            facts = Some(examined.map_err(|error| match name.ends_with(".json") {
                true => fail(format!("x-plugpen.component: {}: {error}", extension.component)),
                false => fail(error.to_string()),
            })?);
        }
        let package = Package::new(manifest, facts).map_err(fail)?;
        let patterns = package.extension().map_or(0, Extension::patterns);
        for (index, tool) in package.tools().iter().enumerate() {
            if let Err(problem) = Checker::new(tool, patterns).validator() {
                return Err(fail(format!(
                    "x-plugpen.tools[{index}].parameters: is not valid JSON Schema, or has a pattern that is too large or uses look-around, {problem}"
                ))
                .into());
            }
        }
        Ok(package)
    }

    async fn examine_staged(
        &self,
        extension: &Extension,
        staged: &Staged,
    ) -> Result<ComponentFacts> {
        let path = component_path(staged.folder(), extension);
        if !path.is_file() {
            return Err(Error::NotFound(
                "there is no such file in the package; `plugpen build` makes it".into(),
            ));
        }
        let digest = Digest::of(&cache::read_component(&path)?);
        let facts = ComponentFacts {
            version: Version,
            exports: self.examine(&digest, &path).await?,
            digest,
        };
        stored::write(&staged.folder().join(COMPONENT_FACTS), &facts)?;
        Ok(facts)
    }

    /// What in `wanted` needs consent, and the source of the plugin that would be replaced.
    fn compare(
        &self,
        id: &str,
        source: &str,
        wanted: &[Ask],
    ) -> Result<(Vec<Ask>, Option<String>)> {
        let catalogue = self.catalogue()?;
        let installed = catalogue.entry(id).ok();
        let same_source = installed.filter(|entry| entry.record.source == source);
        let agreed = same_source
            .and_then(|entry| entry.plugin.extension().ok())
            .map(asks)
            .unwrap_or_default();
        let new = wanted.iter().filter(|ask| !agreed.iter().any(|known| known.includes(ask)));
        let replaces = installed.map(|entry| entry.record.source.clone());
        let taking_over = replaces.clone().filter(|_| same_source.is_none()).map(Ask::replace);
        Ok((new.cloned().chain(taking_over).collect(), replaces))
    }
}
