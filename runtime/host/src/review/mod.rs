//! Reviews a source or an installed plugin. Nothing of it runs, and its component is not compiled.

mod baseline;
mod verify;

use std::fs::File;
use std::path::{Path, PathBuf};

use plugpen_manifest::skills::Survey;
use plugpen_manifest::{Contribution, Diagnostic, MANIFEST_FILES, Manifest, ManifestFile, Request};
use plugpen_review::{Installed, LeftOut, Neighbour, Report, ServerTool, Subject};

pub use self::baseline::Baseline;
pub use self::verify::Verified;
use crate::catalogue::Entry;
use crate::error::{IoContext, Result};
use crate::host::Shared;
use crate::install::{Ask, InPlace, Purpose, Scratch, Staged, asks, current_folder};
use crate::package::FILES;
use crate::proxy::ApprovedTools;
use crate::{Effect, Host, Permission, Preview, Wanted};

/// Makes a name mean the installed plugin, even beside a folder of that name.
pub(crate) const INSTALLED: &str = "installed:";

/// A package that is ready to be reviewed.
pub(crate) struct Opened {
    root: PathBuf,
    only: Option<Vec<PathBuf>>,
    location: String,
    digest: String,
    manifest_file: &'static str,
    manifest: Option<Manifest>,
    contributions: Vec<Contribution>,
    diagnostics: Vec<Diagnostic>,
    permissions: Vec<Request>,
    left_out: Vec<LeftOut>,
    installed: Installed,
    neighbours: Vec<Neighbour>,
    parser: Option<PathBuf>,
}

/// What keeps an opened package's files in place.
#[expect(dead_code, reason = "they are only held")]
enum Hold {
    Staged(Staged),
    Downloads(Scratch),
    Installed(File),
}

impl Host {
    /// Reviews a source, or an installed plugin by its name. With `against`, the report also says
    /// what differs from that one.
    pub async fn review(
        &self,
        wanted: impl Into<Wanted>,
        against: Option<Wanted>,
        baseline: Option<&Baseline>,
    ) -> Result<Report> {
        let (opened, _hold) = self.open_for_review(wanted.into(), baseline).await?;
        let old = match against {
            Some(old) => Some(self.open_for_review(old, None).await?),
            None => None,
        };
        let (old, _old_hold) = old.unzip();
        let mut report = opened.review(old).await?;
        baseline.iter().try_for_each(|baseline| baseline.apply(&mut report))?;
        Ok(report)
    }

    /// The whole review of what was previewed, against the plugin that it would update or replace.
    ///
    /// It fails if the preview is dropped or installed before it ends.
    pub fn review_preview(
        &self,
        preview: &Preview,
    ) -> impl Future<Output = Result<Report>> + use<> {
        let Preview { staged, location, digest, metadata, .. } = preview;
        let (host, files, id) = (self.clone(), preview.files(), metadata.id.clone());
        let (location, digest, left_out) =
            (location.clone(), digest.clone(), staged.left_out.clone());
        async move {
            let opened = Opened { left_out, ..host.0.open_folder(files, location, digest)? };
            let catalogue = host.0.catalogue()?;
            let Ok(entry) = catalogue.entry(id.as_str()) else { return opened.review(None).await };
            let _hold = entry.plugin.hold()?;
            opened.review(Some(host.open_installed(entry).await?)).await
        }
    }

    /// A bare name means a folder here, as for an install, then an installed plugin, then a marketplace's entry.
    async fn open_for_review(
        &self,
        wanted: Wanted,
        baseline: Option<&Baseline>,
    ) -> Result<(Opened, Hold)> {
        let (catalogue, source) = (self.0.catalogue()?, wanted.source.trim());
        let is_plain = wanted.marketplace.is_none() && wanted.sha256.is_none();
        let installed = match source.strip_prefix(INSTALLED) {
            Some(id) => Some(catalogue.entry(id)?),
            None => {
                catalogue.entry(source).ok().filter(|_| is_plain && !Path::new(source).exists())
            }
        };
        let check = |package| baseline.map_or(Ok(()), |baseline| baseline.check_outside(package));
        if let Some(entry) = installed {
            check(&entry.plugin.copy)?;
            let hold = Hold::Installed(entry.plugin.hold()?);
            return Ok((self.open_installed(entry).await?, hold));
        }
        let downloads = Scratch::new(&self.0.home)?;
        let resolved = self.resolve(wanted, &current_folder()?, downloads.path()).await?;
        check(&resolved.path)?;
        let is_download = resolved.path.starts_with(downloads.path());
        if let Some(InPlace { files, digest, left_out }) =
            InPlace::of(&resolved.path, is_download, &self.0.home)?
        {
            let opened = self.0.open_folder(
                resolved.path,
                resolved.provenance.location(),
                digest.to_string(),
            )?;
            return Ok((
                Opened { only: Some(files), left_out, ..opened },
                Hold::Downloads(downloads),
            ));
        }
        let staged = Staged::new(&resolved, Some(&downloads), Purpose::Review, &self.0.home)?;
        Ok((self.0.open_staged(&staged, resolved.provenance.location())?, Hold::Staged(staged)))
    }

    async fn open_installed(&self, entry: &Entry) -> Result<Opened> {
        let (record, current) = (&entry.record, &entry.record.current);
        let location = format!("{}, as installed", current.provenance.location());
        let opened = self.0.open_folder(entry.root(), location, current.digest.to_string())?;
        let mut installed = Installed {
            rules: record.rules.iter().map(ToString::to_string).collect(),
            tampering: self.0.check_copy(&current.digest).await.0,
            messages: entry.reach(&self.0).ok().map(|reach| reach.messages),
            media: entry.reach(&self.0).ok().map(|reach| reach.media),
            ..Installed::default()
        };
        for rule in record.rules.iter().filter(|rule| rule.effect == Effect::Grant) {
            let path = rule.permission.path().map(|(path, _)| path.display().to_string());
            installed.paths.extend(path);
            if let Permission::Origin(origin) = &rule.permission {
                installed.origins.push(origin.clone());
            }
        }
        for rule in
            record.rules.iter().filter(|it| it.effect == Effect::Revoke && it.workspace.is_none())
        {
            if let Permission::Origin(origin) = &rule.permission {
                installed.revoked_origins.push(origin.clone());
            }
        }
        for ApprovedTools { server, tools, held, .. } in self.approved_tools(record.id.as_str())? {
            installed.held_servers.extend(held);
            installed.server_tools.extend(tools.into_iter().flatten().map(|tool| ServerTool {
                name: format!("{server}/{}", tool["name"].as_str().unwrap_or_default()),
                definition: tool,
            }));
        }
        Ok(Opened { installed, ..opened })
    }
}

impl Shared {
    pub(crate) fn open_staged(&self, staged: &Staged, location: String) -> Result<Opened> {
        let opened =
            self.open_folder(staged.folder().join(FILES), location, staged.digest.to_string())?;
        Ok(Opened { left_out: staged.left_out.clone(), ..opened })
    }

    fn open_folder(&self, root: PathBuf, location: String, digest: String) -> Result<Opened> {
        let found = MANIFEST_FILES.into_iter().find(|name| root.join(name).is_file());
        let manifest_file = found.unwrap_or(MANIFEST_FILES[0]);
        let read = ManifestFile::read(&root).and_then(|file| Manifest::new(file, &root));
        let (manifest, mut diagnostics) = match read {
            Ok(manifest) => (Some(manifest.clone()), manifest.warnings),
            Err(diagnostics) => (None, diagnostics.0),
        };
        let survey = manifest.as_ref().map(|manifest| manifest.survey(&root, true));
        let Survey { contributions, diagnostics: more } = survey.unwrap_or_default();
        diagnostics.extend(more);
        let prefix = format!("{}/", root.display());
        diagnostics.iter_mut().for_each(|it| it.message = it.message.replace(&prefix, ""));
        let id = manifest.as_ref().map(|manifest| &manifest.metadata.id);
        let catalogue = self.catalogue()?;
        let others = catalogue.entries.iter().filter(|entry| Some(&entry.record.id) != id);
        let neighbours = others.map(|entry| Neighbour {
            id: entry.record.id.to_string(),
            tools: (entry.plugin.tools().iter())
                .map(|tool| (tool.name.to_string(), tool.description.clone()))
                .collect(),
        });
        Ok(Opened {
            neighbours: neighbours.collect(),
            permissions: manifest.iter().flat_map(asks).map(Ask::into_request).collect(),
            only: None,
            left_out: Vec::new(),
            installed: Installed::default(),
            parser: self.compiler.clone(),
            root,
            location,
            digest,
            manifest_file,
            manifest,
            contributions,
            diagnostics,
        })
    }
}

impl Opened {
    /// On a thread of its own, so that the caller's event loop goes on.
    pub async fn review(self, old: Option<Self>) -> Result<Report> {
        let root = self.root.clone();
        let work = move || {
            plugpen_review::review(&self.subject(), old.as_ref().map(Self::subject).as_ref())
        };
        tokio::task::spawn_blocking(work).await.doing("review", &root)?.doing("review", &root)
    }

    fn subject(&self) -> Subject<'_> {
        Subject {
            root: &self.root,
            only: self.only.as_deref(),
            location: &self.location,
            digest: &self.digest,
            manifest_file: self.manifest_file,
            manifest: self.manifest.as_ref(),
            contributions: &self.contributions,
            diagnostics: &self.diagnostics,
            permissions: &self.permissions,
            left_out: &self.left_out,
            installed: &self.installed,
            neighbours: &self.neighbours,
            is_secret: plugpen_sandbox::is_secret_path,
            parser: self.parser.as_deref(),
        }
    }
}

/// A command or an address may hold its author's credential, which no listing should spread.
pub(crate) fn masked(mut contributions: Vec<Contribution>) -> Vec<Contribution> {
    for detail in contributions.iter_mut().flat_map(|contribution| &mut contribution.detail) {
        *detail = plugpen_review::mask_credentials(detail).into_owned();
    }
    contributions
}
