//! Which plugins are on in any workspace or session, and not only in the host's own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::host::Workspace;
use crate::package::Digest;
use crate::session::Session;
use crate::{Host, Scope, State, listing};

/// A workspace or a session. With neither, it is the host's workspace.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "UsageTarget")]
pub struct Target {
    /// A known workspace's id, or a folder's absolute path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_id: Option<String>,
    /// It is taken to be in the host's workspace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

/// What was chosen in one scope.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Choice {
    Inherit,
    On,
    Off,
}

/// Why a plugin is not in use.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names are Kiki's")]
pub enum Off {
    HomeDisabled,
    GlobalDisabled,
    WorkspaceDisabled,
    SessionDisabled,
    InvalidPlugin,
}

/// How one plugin stands in a target.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the rest are as in a summary")]
pub struct Usage {
    pub id: String,
    pub display_name: String,
    pub version: Option<String>,
    pub icon: Option<Arc<str>>,
    pub state: State,
    #[serde(rename = "home_enabled")]
    pub home_enabled: bool,
    #[serde(rename = "global_enabled")]
    pub global_enabled: bool,
    /// The workspace's choice.
    pub r#override: Choice,
    #[serde(rename = "session_override")]
    pub session_override: Option<Choice>,
    /// Whether it is in use there.
    pub effective: bool,
    pub reason: Option<Off>,
    #[serde(rename = "app_service")]
    pub app_service: bool,
    pub skill_count: usize,
    pub mcp_server_count: usize,
}

/// How every plugin stands in a target.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the rest are said by their names")]
pub struct Usages {
    pub home_id: String,
    pub target: Target,
    /// It grows with each change.
    pub revision: u64,
    /// Always `applied`, with no `errors`, since a switch holds from the next call.
    pub apply_state: &'static str,
    pub errors: Vec<String>,
    pub plugins: Vec<Usage>,
}

/// A workspace.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Place {
    pub id: String,
    pub path: PathBuf,
}

/// The host's workspace, and the workspaces and sessions that have a switch.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Places {
    pub current: Place,
    pub workspaces: Vec<Place>,
    pub sessions: BTreeSet<String>,
}

impl From<Option<bool>> for Choice {
    fn from(is_on: Option<bool>) -> Self {
        is_on.map_or(Self::Inherit, |is_on| if is_on { Self::On } else { Self::Off })
    }
}

impl From<&Workspace> for Place {
    fn from(workspace: &Workspace) -> Self {
        Self { id: workspace.id().into(), path: workspace.path.clone() }
    }
}

impl Catalogue {
    fn usage(&self, entry: &Entry, workspace: &Path, session: Option<&str>) -> Usage {
        let (card, listed) = (self.card(entry), listing::summary(self, entry));
        // No session has an empty id.
        let choices = entry.record.switches.choices(session.unwrap_or_default(), workspace);
        let reason = match choices {
            [Some(false), ..] => Some(Off::HomeDisabled),
            _ if listed.state == State::Error => Some(Off::InvalidPlugin),
            [_, _, Some(false)] => Some(Off::SessionDisabled),
            [_, Some(false), None] => Some(Off::WorkspaceDisabled),
            [None, None, None] => Some(Off::GlobalDisabled),
            _ => None,
        };
        let [global, in_workspace, in_session] = choices;
        Usage {
            id: listed.id,
            display_name: card.display_name.clone(),
            version: listed.version,
            icon: card.icon.clone(),
            state: listed.state,
            home_enabled: global != Some(false),
            global_enabled: global == Some(true),
            r#override: in_workspace.into(),
            session_override: session.map(|_| in_session.into()),
            effective: reason.is_none(),
            app_service: entry.is_app(),
            skill_count: card.skills,
            mcp_server_count: entry.servers(self.viewer.client).count(),
            reason,
        }
    }
}

impl Host {
    /// The workspaces and sessions that are known. A workspace that is gone is left out.
    pub fn places(&self) -> Result<Places> {
        let catalogue = self.0.catalogue()?;
        let switches = || catalogue.entries.iter().map(|entry| &entry.record.switches);
        let paths: BTreeSet<_> =
            switches().flat_map(|it| it.workspaces()).chain([self.workspace()]).collect();
        let workspaces = paths.into_iter().flat_map(Workspace::open);
        Ok(Places {
            current: (&self.0.workspace).into(),
            workspaces: workspaces.map(|workspace| (&workspace).into()).collect(),
            sessions: switches().flat_map(|it| it.sessions()).map(String::from).collect(),
        })
    }

    /// By its id or its absolute path.
    pub(super) fn find_workspace(&self, name: &str) -> Result<Workspace> {
        let known = self.places()?.workspaces.into_iter().find(|place| place.id == name);
        let path = known.map_or_else(|| name.into(), |place| place.path);
        let found = Some(path).filter(|path| path.is_absolute() && path.is_dir());
        Workspace::open(&found.ok_or_else(|| {
            Error::NotFound(format!(
                "there is no workspace {name:?}; give a known one's id, or a folder's absolute path"
            ))
        })?)
    }

    fn workspace_of(&self, Target { workspace_id, session_id }: &Target) -> Result<Workspace> {
        match (workspace_id, session_id) {
            (Some(_), Some(_)) => {
                Err(Error::Invalid("give either workspace_id or session_id".into()))
            }
            (Some(name), None) => self.find_workspace(name),
            (None, session) => {
                Session::new(session.clone(), false, &self.0.home)?;
                Ok(self.0.workspace.clone())
            }
        }
    }

    /// How every plugin stands in `target`.
    pub fn usages(&self, mut target: Target) -> Result<Usages> {
        let (workspace, home) = (self.workspace_of(&target)?, &self.0.home);
        let changed = home.records().metadata().and_then(|file| file.modified()).ok();
        let age = changed.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        let (catalogue, session) = (self.0.catalogue()?, target.session_id.as_deref());
        let plugins =
            catalogue.entries.iter().map(|it| catalogue.usage(it, &workspace.path, session));
        let plugins = plugins.collect();
        target.workspace_id = session.is_none().then(|| workspace.id().into());
        Ok(Usages {
            home_id: Digest::of(home.root().as_os_str().as_encoded_bytes()).short().into(),
            revision: age.as_micros() as u64,
            apply_state: "applied",
            errors: Vec::new(),
            target,
            plugins,
        })
    }

    /// Turns a plugin on or off in `target`, or drops the choice that was made there.
    pub fn choose(&self, id: &str, target: &Target, choice: Choice) -> Result<()> {
        let (workspace, session) = (self.workspace_of(target)?, target.session_id.as_deref());
        let scope = if session.is_some() { Scope::Session } else { Scope::Workspace };
        let is_on = match choice {
            Choice::Inherit => None,
            Choice::On => Some(true),
            Choice::Off => Some(false),
        };
        self.switch_in((&workspace.path, session.unwrap_or_default()), id, scope, is_on)
    }
}
