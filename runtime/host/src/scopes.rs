//! Where a plugin is on: a session over a workspace over the default, all under a master switch.
//!
//! The switches are in the home. Nothing in a project can set one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Host;
use crate::error::{Error, Result};

/// Sessions end without telling us, so only the latest choices are kept.
const MAX_SESSIONS: usize = 256;

/// Where a choice holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Everywhere.
    Global,
    /// In this host's workspace.
    Workspace,
    /// In this host's session.
    Session,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Switches {
    /// While this is off, no other switch counts.
    enabled: bool,
    default_enabled: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    workspaces: BTreeMap<PathBuf, bool>,
    /// Oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    sessions: Vec<(String, bool)>,
}

impl Default for Switches {
    /// As after a first install: off, but free to be turned on in one place.
    fn default() -> Self {
        Self {
            enabled: true,
            default_enabled: false,
            workspaces: BTreeMap::new(),
            sessions: Vec::new(),
        }
    }
}

/// Whether a plugin is on here, and which switch decided.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub is_on: bool,
    /// `None` is the default that a first install sets.
    decided_by: Option<Scope>,
}

impl Switches {
    /// Those that another agent has.
    pub fn new(enabled: bool, default_enabled: bool, workspaces: BTreeMap<PathBuf, bool>) -> Self {
        Self { enabled, default_enabled, workspaces, sessions: Vec::new() }
    }

    /// Where both this and `other` are on. `None` stands for each workspace that neither names.
    pub fn on_with<'a>(&'a self, other: &'a Self) -> BTreeSet<Option<&'a Path>> {
        let named = self.workspaces.keys().chain(other.workspaces.keys());
        let places = named.map(|workspace| Some(workspace.as_path())).chain([None]);
        places.filter(|place| self.is_on_in(*place) && other.is_on_in(*place)).collect()
    }

    /// Those that have a switch of their own.
    pub fn workspaces(&self) -> impl Iterator<Item = &Path> {
        self.workspaces.keys().map(PathBuf::as_path)
    }

    /// Those that have a switch of their own.
    pub fn sessions(&self) -> impl Iterator<Item = &str> {
        self.sessions.iter().map(|(session, _)| session.as_str())
    }

    /// Whether `workspace` has a switch of its own.
    pub fn names(&self, workspace: &Path) -> bool {
        self.workspaces.contains_key(workspace)
    }

    fn is_on_in(&self, workspace: Option<&Path>) -> bool {
        let own = workspace.and_then(|workspace| self.workspaces.get(workspace));
        self.enabled && *own.unwrap_or(&self.default_enabled)
    }

    /// Those of a plugin that takes this one's name: only the master switch carries over.
    pub fn inherited(&self) -> Self {
        Self { enabled: self.enabled, ..Self::default() }
    }

    pub fn check_master(&self, id: &str) -> Result<()> {
        self.enabled.then_some(()).ok_or_else(|| {
            Error::Invalid(format!("{id} is off everywhere, which no other scope overrides; lift that first with `plugpen disable {id} --reset`"))
        })
    }

    /// On if it is on in any scope.
    pub fn best_position(&self) -> Position {
        let mut choices =
            self.workspaces.values().chain(self.sessions.iter().map(|(_, is_on)| is_on));
        let is_on = self.enabled && (self.default_enabled || choices.any(|is_on| *is_on));
        Position { is_on, decided_by: Some(Scope::Global) }
    }

    /// What was chosen in each [`Scope`], the widest first.
    pub fn choices(&self, session: &str, workspace: &Path) -> [Option<bool>; 3] {
        let global = if self.enabled { self.default_enabled.then_some(true) } else { Some(false) };
        let session = self.sessions.iter().find(|(known, _)| known == session);
        [global, self.workspaces.get(workspace).copied(), session.map(|(_, is_on)| *is_on)]
    }

    pub fn position(&self, session: &str, workspace: &Path) -> Position {
        let (is_on, decided_by) = match self.choices(session, workspace) {
            [Some(false), ..] => (false, Some(Scope::Global)),
            [_, _, Some(is_on)] => (is_on, Some(Scope::Session)),
            [_, Some(is_on), None] => (is_on, Some(Scope::Workspace)),
            [global, None, None] => (global.is_some(), global.map(|_| Scope::Global)),
        };
        Position { is_on, decided_by }
    }
}

impl Position {
    /// The words that follow "it is".
    pub fn describe(self) -> &'static str {
        match (self.decided_by, self.is_on) {
            (None, _) => "off, as it has not been turned on here",
            (Some(Scope::Global), true) => "on by default",
            (Some(Scope::Global), false) => "off everywhere",
            (Some(Scope::Workspace), true) => "on for this workspace",
            (Some(Scope::Workspace), false) => "off for this workspace",
            (Some(Scope::Session), true) => "on for this session",
            (Some(Scope::Session), false) => "off for this session",
        }
    }

    /// Those, with the way to turn it on if it is off.
    pub fn explain(self, id: &str) -> String {
        let option = match self.decided_by {
            _ if self.is_on => return self.describe().into(),
            None | Some(Scope::Global) => "",
            Some(Scope::Workspace) => " --scope workspace",
            Some(Scope::Session) => " --scope session",
        };
        format!("{}; turn it on with `plugpen enable {id}{option}`", self.describe())
    }
}

impl Host {
    /// Turns a plugin on or off globally. Off is a master switch that no other scope overrides.
    pub fn set_enabled(&self, id: &str, enabled: bool) -> Result<()> {
        self.switch(id, Scope::Global, Some(enabled))
    }

    /// Turns a plugin on or off in one scope. `None` drops that scope's choice.
    pub fn switch(&self, id: &str, scope: Scope, is_on: Option<bool>) -> Result<()> {
        self.switch_in((self.workspace(), &self.0.session.id()), id, scope, is_on)
    }

    pub(crate) fn switch_in(
        &self,
        (workspace, session): (&Path, &str),
        id: &str,
        scope: Scope,
        is_on: Option<bool>,
    ) -> Result<()> {
        self.change_records(|records| {
            let switches = &mut records.find(id)?.switches;
            if scope != Scope::Global && is_on == Some(true) {
                switches.check_master(id)?;
            }
            match (scope, is_on) {
                (Scope::Global, _) => {
                    (switches.enabled, switches.default_enabled) =
                        (is_on != Some(false), is_on == Some(true))
                }
                (Scope::Workspace, Some(is_on)) => {
                    switches.workspaces.insert(workspace.into(), is_on);
                }
                (Scope::Workspace, None) => {
                    switches.workspaces.remove(workspace);
                }
                (Scope::Session, _) => {
                    switches.sessions.retain(|(other, _)| other != session);
                    switches.sessions.extend(is_on.map(|is_on| (session.into(), is_on)));
                    switches.sessions.drain(..switches.sessions.len().saturating_sub(MAX_SESSIONS));
                }
            }
            Ok(())
        })
    }
}
