//! Says what a source would add and allow. It is copied first, so that is what gets installed.

use std::path::{Path, PathBuf};

use plugpen_manifest::skills::Survey;
use plugpen_manifest::{
    AccessLevel, Contribution, Diagnostic, Diagnostics, Extension, Manifest, ManifestFile, Metadata,
};
use plugpen_review::{Cause, Finding};
use serde::{Serialize, Serializer};

use super::fetch::{Provenance, Resolved, current_folder, without_query};
use super::staging::{Purpose, Scratch, Staged};
use super::{Ask, Consent, Wanted, asks};
use crate::call::Checker;
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::package::{
    COMPONENT_FACTS, ComponentFacts, Digest, FILES, Package, component_path, warning,
};
use crate::stored::{self, Version};
use crate::{Effect, Host, Rule, ToolInfo, cache};

/// Each is a line that the user must read before agreeing.
const MAX_ASKS: usize = 1024;

/// What a preview is busy with, once its source has been fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Stage {
    Copying,
    Compiling,
    Reviewing,
}

/// What installing a source would add and allow. None of the plugin has run.
#[derive(Serialize)]
pub struct Preview {
    /// Its name, version and the like.
    #[serde(flatten)]
    pub metadata: Metadata,
    /// What consent, grants and secrets are tied to.
    #[serde(serialize_with = "hiding_query")]
    pub source: String,
    /// The exact path, address or revision that was read.
    pub location: String,
    /// The SHA-256 of its files.
    pub digest: String,
    /// The highest level of anything in it.
    pub access: AccessLevel,
    /// Its tools, which are sandboxed only if they are a component's.
    pub tools: Vec<ToolInfo>,
    /// All else that it declares.
    pub contributions: Vec<Contribution>,
    /// All that it asks for.
    #[serde(rename = "permissions")]
    pub asks: Vec<Ask>,
    /// How it differs from what is installed.
    #[serde(flatten)]
    pub difference: Difference,
    /// What a review of it finds, the gravest first.
    pub findings: Vec<Finding>,
    /// What has no effect, or was left out.
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub(crate) staged: Staged,
    #[serde(skip)]
    pub(crate) provenance: Provenance,
}

/// How a package differs from the installed plugin of its name.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// What needs consent, as the installed version from this source does not have it.
    pub new_permissions: Vec<Ask>,
    /// What that version has, and this one does not ask for.
    pub dropped_permissions: Vec<Ask>,
    /// The source of the installed plugin, without a URL's query.
    pub replaces: Option<String>,
    /// That source is this one.
    pub is_update: bool,
    /// Its version.
    pub installed_version: Option<String>,
    /// These very files are installed already, from this source.
    pub unchanged: bool,
    /// What the user has granted to that version, and this one gets too.
    pub kept_grants: Vec<Rule>,
    #[serde(skip)]
    pub(crate) installed_digest: Option<Digest>,
}

impl Difference {
    /// The least consent with which it can be installed.
    pub fn needs(&self) -> Consent {
        match self.new_permissions.iter().map(Ask::access).max() {
            None => Consent::NotGiven,
            Some(AccessLevel::Full) => Consent::Trusted,
            Some(_) => Consent::Given,
        }
    }
}

impl Preview {
    /// The copy that would be installed, which lives as long as this does.
    pub fn files(&self) -> PathBuf {
        self.staged.folder().join(FILES)
    }
}

impl Host {
    /// Fetches and copies a source, compiles its component, and says what it asks for.
    ///
    /// Dropping the future stops a download, and leaves nothing behind.
    pub async fn preview(&self, wanted: impl Into<Wanted>) -> Result<Preview> {
        let wanted = wanted.into();
        let word = Some(wanted.source.trim().to_owned()).filter(|word| !word.contains(['/', '.']));
        let mut preview = self.preview_from(wanted, &current_folder()?).await?;
        let Some(word) = word else { return Ok(preview) };
        let (id, difference) = (&preview.metadata.id, &preview.difference);
        match &preview.provenance.follows.marketplace {
            // A project can have a folder named like a well-known plugin.
            None if preview.access == AccessLevel::Full => {
                return Err(Error::Invalid(format!(
                    "{word} is a folder here that needs full access, and may also be a marketplace's id; write ./{word} for the folder, or add --marketplace SOURCE"
                )));
            }
            None => preview
                .diagnostics
                .push(warning(format!("this is the folder ./{word}, not a marketplace's entry"))),
            Some(_)
                if id.as_str() != word
                    && difference.replaces.is_some()
                    && !difference.is_update =>
            {
                return Err(Error::Invalid(format!(
                    "the entry {word} holds a plugin called {id}, and would replace yours; remove {id} first if you want that"
                )));
            }
            Some(_) => {}
        }
        Ok(preview)
    }

    /// Previews what the source of an installed plugin holds now.
    pub async fn preview_update(&self, id: &str) -> Result<Preview> {
        let Provenance { follows, through, .. } =
            self.0.catalogue()?.entry(id)?.record.current.provenance.clone();
        let downloads = Scratch::new(&self.0.home)?;
        let resolved = self.resolve(follows, self.0.home.root(), downloads.path()).await?;
        let preview = self.preview_resolved(resolved.through(through), Some(downloads)).await?;
        if preview.metadata.id.as_str() != id || !preview.difference.is_update {
            let Preview { location, metadata, .. } = &preview;
            return Err(Error::Invalid(format!(
                "its source now leads to {} at {location}, which would inherit nothing from {id}; install it if you want that",
                metadata.id
            )));
        }
        Ok(preview)
    }

    pub(crate) async fn preview_from(&self, wanted: Wanted, base: &Path) -> Result<Preview> {
        // A damaged list is reported before any work is done.
        self.0.catalogue()?;
        let downloads = Scratch::new(&self.0.home)?;
        let resolved = self.resolve(wanted, base, downloads.path()).await?;
        self.preview_resolved(resolved, Some(downloads)).await
    }

    pub(crate) async fn preview_resolved(
        &self,
        resolved: Resolved,
        downloads: Option<Scratch>,
    ) -> Result<Preview> {
        self.0.begin(Stage::Copying);
        let staged = Staged::new(&resolved, downloads.as_ref(), Purpose::Install, &self.0.home)?;
        let Resolved { path, identity, provenance, warnings, .. } = resolved;
        let location = provenance.location();
        // Copying does not yield, so a caller that gave up meanwhile stops here.
        tokio::task::yield_now().await;
        let files = staged.folder().join(FILES);
        let mut file = ManifestFile::read(&files).map_err(|error| {
            Diagnostics::error(error.0[0].message.replace(&*files.to_string_lossy(), &location))
        })?;
        let inner = file.path.strip_prefix(&files).unwrap_or(&file.path);
        file.path =
            if path.is_dir() { Path::new(&location).join(inner) } else { location.clone().into() };
        drop(downloads);
        let package = self.0.check_package(file, &staged).await?;

        let (manifest, asks) = (&package.manifest, asks(&package.manifest));
        if asks.len() > MAX_ASKS {
            return Err(Error::Invalid(format!(
                "{location} is over the fixed limit of {MAX_ASKS} things that a plugin may ask for"
            )));
        }
        let left_out = staged.left_out.iter().filter(|it| it.cause != Cause::BuildFolder);
        let left_out = left_out.map(|it| format!("{} {}, so it was left out", it.path, it.cause));
        let warnings = left_out.chain(warnings).map(warning).collect();
        self.0.begin(Stage::Reviewing);
        let findings = self.0.open_staged(&staged, location.clone())?.review(None).await?.findings;
        let catalogue = self.0.catalogue()?;
        let installed = catalogue.entry(manifest.metadata.id.as_str()).map(|entry| &entry.record);
        let is_trusted = manifest.access() == AccessLevel::Full
            || installed.is_ok_and(|record| record.source == identity && record.trusted);
        let Survey { contributions, diagnostics } = manifest.survey(&files, is_trusted);
        Ok(Preview {
            difference: self.0.compare(
                manifest.metadata.id.as_str(),
                &identity,
                &staged.digest,
                &asks,
            )?,
            metadata: manifest.metadata.clone(),
            source: identity,
            digest: staged.digest.to_string(),
            access: manifest.access(),
            tools: package.tools().iter().map(ToolInfo::from).collect(),
            contributions: crate::review::masked(contributions),
            diagnostics: [manifest.warnings.clone(), diagnostics, warnings].concat(),
            findings,
            location,
            asks,
            staged,
            provenance,
        })
    }
}

impl Shared {
    fn begin(&self, stage: Stage) {
        self.stages.iter().for_each(|tell| tell(stage));
    }

    /// Compiles a staged package and checks its parts against each other.
    async fn check_package(&self, file: ManifestFile, staged: &Staged) -> Result<Package> {
        let name = file.path.display().to_string();
        let fail = |problem: String| Diagnostics::error(format!("{name}: {problem}"));
        let manifest = Manifest::new(file, &staged.folder().join(FILES))?;
        let mut facts = None;
        if let Some(extension) = &manifest.extension {
            self.begin(Stage::Compiling);
            let examined = self.examine_staged(extension, staged).await;
            facts = Some(examined.map_err(|error| match name.ends_with(".json") {
                true => fail(format!("x-plugpen.component: {}: {error}", extension.component)),
                false => fail(error.to_string()),
            })?);
        }
        let package = Package::new(manifest, facts).map_err(fail)?;
        let patterns = package.patterns();
        for (index, tool) in package.tools().iter().enumerate() {
            let problem = match package.extension() {
                Some(_) => Checker::new(tool, patterns).validator().err().map(|problem| {
                    format!("x-plugpen.tools[{index}].parameters: is not valid JSON Schema, or has a pattern that is too large or uses look-around, {problem}")
                }),
                None => crate::proxy::check_schema((*tool.parameters).clone()).err().map(|problem| format!("the tool \"{}\": its schema {problem}", tool.name)),
            };
            problem.map_or(Ok(()), |problem| Err(fail(problem)))?;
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

    pub(super) fn compare(
        &self,
        id: &str,
        source: &str,
        digest: &Digest,
        wanted: &[Ask],
    ) -> Result<Difference> {
        let catalogue = self.catalogue()?;
        let installed = catalogue.entry(id).ok();
        let same_source = installed.filter(|entry| entry.record.source == source);
        let package = same_source.and_then(|entry| entry.plugin.package().ok());
        let agreed = package.map(|package| asks(&package.manifest)).unwrap_or_default();
        let replaces = installed.map(|entry| without_query(&entry.record.source));
        let taking_over = replaces.clone().filter(|_| same_source.is_none()).map(Ask::replace);
        let rules = same_source.iter().flat_map(|entry| &entry.record.rules);
        Ok(Difference {
            kept_grants: rules.filter(|rule| rule.effect == Effect::Grant).cloned().collect(),
            installed_digest: installed.map(|entry| entry.record.current.digest.clone()),
            new_permissions: beyond(wanted, &agreed).chain(taking_over).collect(),
            dropped_permissions: beyond(&agreed, wanted).collect(),
            installed_version: installed.and_then(|entry| entry.record.current.version.clone()),
            unchanged: package.is_some()
                && same_source.is_some_and(|entry| entry.record.current.digest == *digest),
            is_update: same_source.is_some(),
            replaces,
        })
    }
}

fn beyond(asks: &[Ask], others: &[Ask]) -> impl Iterator<Item = Ask> {
    asks.iter().filter(|ask| !others.iter().any(|other| other.includes(ask))).cloned()
}

fn hiding_query<S: Serializer>(source: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&without_query(source))
}
