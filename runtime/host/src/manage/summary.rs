//! An installed plugin in a list.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use plugpen_manifest::skills::Found;
use plugpen_manifest::{AccessLevel, Declared, InnerPath, Manifest};
use schemars::JsonSchema;
use serde::Serialize;

use crate::catalogue::{Catalogue, Entry};
use crate::error::{IoContext, Result};
use crate::install::without_query;
use crate::records::Copy;
use crate::{Host, State, listing};

/// What takes a look at a copy's files to tell, and so is kept with it.
#[derive(Default)]
pub(crate) struct Card {
    pub display_name: String,
    pub icon: Option<Arc<str>>,
    pub skills: usize,
    commands: usize,
}

/// An installed plugin.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the rest are said by their names")]
pub struct Summary {
    pub id: String,
    pub display_name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    /// A `data:` URL.
    pub icon: Option<Arc<str>>,
    pub access: AccessLevel,
    pub state: State,
    pub has_errors: bool,
    /// Whether it is on in this workspace.
    pub enabled: bool,
    /// Why: the words that follow "it is".
    pub reason: &'static str,
    /// The master switch. While it is off, no other counts.
    pub home_enabled: bool,
    /// Whether it is on wherever nothing else was chosen.
    pub global_enabled: bool,
    /// The same.
    pub default_enabled: bool,
    pub skill_count: usize,
    pub command_count: usize,
    pub hook_count: usize,
    pub tool_count: usize,
    pub setting_count: usize,
    pub mcp_server_count: usize,
    pub enabled_mcp_server_count: usize,
    #[serde(flatten)]
    pub provenance: Provenance,
    /// What a rollback returns to.
    pub rollback: Option<Earlier>,
}

/// The copy before the last update.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Rollback")]
#[expect(missing_docs, reason = "they are as in a summary")]
pub struct Earlier {
    pub version: Option<String>,
    pub access: AccessLevel,
    /// The SHA-256 of its files.
    pub digest: String,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// Where a copy came from.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    /// The kind of place.
    pub source: SourceKind,
    /// What an update fetches, without a URL's query.
    pub original_source: String,
    /// Its repository.
    pub github: Option<Repository>,
    /// The checksum of its archive or component.
    pub zip_sha256: Option<String>,
}

/// A kind of place that plugins come from.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum SourceKind {
    LocalPath,
    ZipUrl,
    Github,
    Oci,
}

/// A commit on GitHub.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct Repository {
    pub owner: String,
    pub repo: String,
    #[serde(rename = "ref")]
    reference: Reference,
    pub installed_sha: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "value", rename_all = "lowercase")]
enum Reference {
    Sha(String),
}

impl Repository {
    fn of(pinned: &str) -> Option<Self> {
        let parts: Vec<_> = pinned.strip_prefix("https://github.com/")?.split('/').collect();
        let [owner, repo, "tree", commit, ..] = parts[..] else { return None };
        let [owner, repo, installed_sha] = [owner, repo, commit].map(String::from);
        Some(Self { owner, repo, reference: Reference::Sha(commit.into()), installed_sha })
    }
}

impl Earlier {
    pub(crate) fn of(copy: &Copy) -> Self {
        Self {
            version: copy.version.clone(),
            access: copy.access,
            digest: copy.digest.to_string(),
            provenance: Provenance::of(copy),
        }
    }
}

impl Provenance {
    fn of(Copy { provenance, .. }: &Copy) -> Self {
        let github = Repository::of(&provenance.pinned.source);
        Self {
            source: match provenance.pinned.source.split_once("://") {
                _ if github.is_some() => SourceKind::Github,
                Some(("oci", _)) => SourceKind::Oci,
                Some(("http" | "https", _)) => SourceKind::ZipUrl,
                _ => SourceKind::LocalPath,
            },
            original_source: without_query(&provenance.follows.source),
            zip_sha256: provenance.pinned.sha256.clone(),
            github,
        }
    }
}

pub(super) fn display_name(manifest: &Manifest) -> String {
    let mut names = manifest.declared.iter().flat_map(|set| set.interface.display_name.clone());
    let mut name = names.next().unwrap_or_default();
    plugpen_manifest::text::strip_hidden(&mut name);
    if name.trim().is_empty() { manifest.metadata.id.to_string() } else { name }
}

/// The manifest has checked the ending of each file that is shown.
pub(super) fn data_url(path: &InnerPath, bytes: &[u8]) -> String {
    let ending = path.as_path().extension().unwrap_or_default().to_ascii_lowercase();
    let kind = match ending.to_str() {
        Some("js") => "text/javascript;charset=utf-8",
        Some("css") => "text/css;charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("webp") => "image/webp",
        _ => "image/png",
    };
    format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes))
}

impl Entry {
    pub(super) fn read_file(&self, path: &InnerPath) -> Result<Vec<u8>> {
        let path = self.root().join(path.as_path());
        std::fs::read(&path).doing("read", &path)
    }
}

impl Catalogue {
    pub(super) fn card<'a>(&self, entry: &'a Entry) -> &'a Card {
        let read = |manifest: &Manifest, declared: &Declared| {
            let found = Found::in_package(manifest, declared, &entry.root());
            let icon = |path| Some(data_url(path, &entry.read_file(path).ok()?).into());
            Card {
                display_name: display_name(manifest),
                icon: manifest.declared.iter().flat_map(|set| &set.icon).find_map(icon),
                skills: found.skills.len(),
                commands: found.commands.len(),
            }
        };
        entry.plugin.card.get_or_init(|| {
            match entry.plugin.package().ok().zip(self.declared(entry)) {
                Some((package, declared)) => read(&package.manifest, declared),
                None => Card { display_name: entry.record.id.to_string(), ..Card::default() },
            }
        })
    }
}

impl Host {
    /// The installed plugins, in the order of their first install. The first call reads their files.
    pub fn summaries(&self) -> Result<Vec<Summary>> {
        let catalogue = self.0.catalogue()?;
        Ok(catalogue.entries.iter().map(|entry| self.summarise(&catalogue, entry)).collect())
    }

    /// One of them. It fails with [`Error::NotFound`](crate::Error::NotFound) only if there is none.
    pub fn summary(&self, id: &str) -> Result<Summary> {
        let catalogue = self.0.catalogue()?;
        Ok(self.summarise(&catalogue, catalogue.entry(id)?))
    }

    fn summarise(&self, catalogue: &Catalogue, entry: &Entry) -> Summary {
        let (record, card, listed) =
            (&entry.record, catalogue.card(entry), listing::summary(catalogue, entry));
        let manifest = entry.plugin.package().ok().map(|package| &package.manifest);
        let [global, ..] = record.switches.choices(&entry.session, self.workspace());
        let sandboxed_hooks = manifest.iter().flat_map(|it| &it.extension).flat_map(|it| &it.hooks);
        let settings = manifest.into_iter().flat_map(Manifest::settings);
        let servers = || entry.servers(self.client());
        Summary {
            display_name: card.display_name.clone(),
            description: manifest.and_then(|manifest| manifest.metadata.description.clone()),
            icon: card.icon.clone(),
            has_errors: listed.state == State::Error,
            reason: entry.position.describe(),
            home_enabled: global != Some(false),
            global_enabled: global == Some(true),
            default_enabled: global == Some(true),
            skill_count: card.skills,
            command_count: card.commands,
            hook_count: sandboxed_hooks.count()
                + catalogue.declared(entry).map_or(0, |declared| declared.hooks.len()),
            tool_count: entry.plugin.tools().len(),
            setting_count: settings.map(|settings| settings.properties.len()).sum(),
            mcp_server_count: servers().count(),
            enabled_mcp_server_count: servers().filter(|server| server.is_on(entry)).count(),
            provenance: Provenance::of(&record.current),
            rollback: record.previous.as_ref().map(Earlier::of),
            id: listed.id,
            version: listed.version,
            access: listed.access,
            state: listed.state,
            enabled: listed.enabled,
        }
    }
}
