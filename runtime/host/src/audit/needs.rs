//! The part of a record that says which permissions a call could not have done without.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, Origin, OriginSource, SecretUse};
use plugpen_sandbox::{Capabilities, Extent, Grant, Reliance};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::catalogue::Entry;
use crate::policy;

/// The permissions that one call relied on. Unlike its list of uses, this is never cut.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    /// Where it ran, if it has any paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) workspace: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) paths: Vec<PathNeed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) origins: Vec<Origin>,
    /// The settings whose origin it contacted. That origin is not repeated above.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) settings: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) secrets: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) storage: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) messages: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) media: bool,
}

/// A path with all that is below it. A folder sorts just before its contents.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct PathNeed {
    pub path: PathBuf,
    pub access: Access,
    pub by: Way,
}

/// What opened a path to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Way {
    /// A permission that a manifest can ask for.
    Folder,
    /// One that only the user can give: outside the workspace, or for a file by its name.
    Grant,
    /// The call's own argument. It needs no permission, but a revocation would refuse it.
    Argument,
}

impl Entry {
    /// It names the plugin's data folder, so a call need not work it out.
    pub(crate) fn source_digest(&self) -> Cow<'_, str> {
        self.plugin.data.file_name().unwrap_or_default().to_string_lossy()
    }

    /// The origins that the user has saved in the settings under `network`.
    pub(super) fn setting_origins(&self) -> impl Iterator<Item = (&String, Option<Origin>)> {
        let sources = self.plugin.extension().into_iter().flat_map(|it| &it.permissions.network);
        sources.filter_map(|source| {
            let OriginSource::Setting { setting } = source else { return None };
            let saved = self.plugin.settings.current().ok();
            Some((setting, saved.and_then(|saved| policy::origin(source, &saved))))
        })
    }
}

impl Needs {
    pub(crate) fn new(
        entry: &Entry,
        given: &Capabilities,
        reliance: Reliance,
        arguments: &[Grant],
    ) -> Self {
        let Reliance {
            trees,
            chosen_files,
            mut origins,
            mut secrets,
            settings,
            storage,
            messages,
            media,
        } = reliance;
        let view = &given.files;
        let way = |path: &Path| match path.starts_with(&view.workspace) {
            true => Way::Folder,
            false => Way::Grant,
        };
        let trees = trees.iter().map(|tree| (&tree.path, tree.access, way(&tree.path)));
        let chosen = chosen_files.iter().map(|(path, access)| (path, *access, Way::Grant));
        let arguments = arguments.iter().map(|Grant { path, access, .. }| {
            let opens = |it: &&Grant| {
                it.covers(path, *access)
                    && (it.extent == Extent::ChosenFile || way(path) == Way::Grant)
            };
            match view.grants.iter().filter(opens).max_by_key(|it| it.path.as_os_str().len()) {
                Some(granted) => (&granted.path, *access, Way::Grant),
                None => (path, *access, Way::Argument),
            }
        });
        // A name that cannot be written down is covered by the folder above it.
        let is_plain = |path: &&Path| {
            path.to_str().is_some_and(|path| given.network.scrubbed(path.into()) == path)
        };
        let paths = trees.chain(chosen).chain(arguments).filter_map(|(path, access, by)| {
            Some(PathNeed { path: path.ancestors().find(is_plain)?.into(), access, by })
        });
        let paths: Vec<_> = paths.collect();
        for origin in &mut origins {
            let written = origin.to_string();
            if given.network.scrubbed(written.clone()) != written
                && let Some(wider) = given.network.origins.iter().find(|it| it.includes(origin))
            {
                *origin = wider.clone();
            }
        }
        let mut by_setting = Vec::new();
        if !origins.is_empty() {
            let is_used = |origin: &Origin| origins.iter().any(|used| used.includes(origin));
            by_setting.extend(entry.setting_origins().filter(|it| it.1.iter().any(is_used)));
            origins.retain(|used| by_setting.iter().all(|(_, saved)| saved.as_ref() != Some(used)));
        }
        if settings {
            let all = entry.plugin.extension().into_iter().flat_map(|it| &it.permissions.secrets);
            let was_given = |name: &String| {
                serde_json::from_str::<Value>(&given.settings).is_ok_and(|it| !it[name].is_null())
            };
            let revealed = all.filter(|it| *it.1 == SecretUse::Revealed && was_given(it.0));
            secrets.extend(revealed.map(|(name, _)| name.clone()));
        }
        Self {
            workspace: (!paths.is_empty()).then(|| view.workspace.clone()),
            settings: by_setting.into_iter().map(|(name, _)| name.clone()).collect(),
            paths,
            origins,
            secrets,
            storage,
            messages,
            media,
        }
    }
}
