//! The user's own changes to what a plugin may reach.

use std::fmt;
use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, Origin};
use plugpen_sandbox::{Extent, Grant, Reason, View, real_path};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Host, Scope};

use crate::error::{Error, Result};

use crate::records::Records;

/// Something that can be granted or revoked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// Reading a file or folder. Revoking it also revokes writing.
    Read(PathBuf),
    /// Writing a file or folder. Granting it also grants reading.
    Write(PathBuf),
    /// HTTP requests and WebSockets.
    Origin(#[schemars(with = "String")] Origin),
    /// The use of a secret setting that the manifest asks for.
    Secret(String),
    /// The private folder.
    Storage,
    /// Sending to the chats that are bound to a call's session.
    Messages,
    /// Starting and following media jobs.
    Media,
}

impl Permission {
    pub(crate) fn path(&self) -> Option<(&Path, Access)> {
        match self {
            Self::Read(path) => Some((path, Access::Read)),
            Self::Write(path) => Some((path, Access::Write)),
            _ => None,
        }
    }

    fn at(&self, path: PathBuf) -> Self {
        if matches!(self, Self::Write(_)) { Self::Write(path) } else { Self::Read(path) }
    }
}

/// Whether a [`Rule`] gives or takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are the commands'")]
pub enum Effect {
    Grant,
    Revoke,
}

/// One grant or revocation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Whether it gives or takes.
    pub effect: Effect,
    /// What it is about. A relative path means that path in each workspace.
    pub permission: Permission,
    /// The path was a file when it was granted, so it opens even if its name is secret or protected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub file: bool,
    /// The only workspace where it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<PathBuf>,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.effect == Effect::Grant { "may " } else { "may not " })?;
        match &self.permission {
            Permission::Read(path) => write!(f, "read {}", path.display()),
            Permission::Write(path) => write!(f, "write {}", path.display()),
            Permission::Origin(origin) => write!(f, "contact {origin}"),
            Permission::Secret(name) => write!(f, "use the secret {name:?}"),
            Permission::Storage => f.write_str("use its private folder"),
            Permission::Messages => f.write_str("send messages to bound chats"),
            Permission::Media => f.write_str("start media jobs"),
        }?;
        match &self.workspace {
            Some(workspace) => write!(f, ", in the workspace {}", workspace.display()),
            None => f.write_str(", in any workspace"),
        }
    }
}

impl Host {
    /// Lets a plugin reach more than its manifest asked for, or lifts a revocation.
    ///
    /// A relative path starts at the workspace, and is saved as the real path that it is now.
    pub fn grant(&self, id: &str, permission: Permission, scope: Scope) -> Result<Rule> {
        let mut rule = self.rule(id, Effect::Grant, permission, scope)?;
        if let Some((given, access)) = rule.permission.path() {
            let path = real_path(&self.workspace().join(given));
            rule.file = self.is_file_grant(&path, access)?;
            rule.permission = rule.permission.at(path);
        }
        Records::update(&self.0.home, |records| {
            let rules = &mut records.find(id)?.rules;
            rules.retain(|earlier| *earlier != rule);
            rules.push(rule.clone());
            Ok(rule)
        })
    }

    /// Takes something away, whether the manifest asked for it or the user granted it.
    ///
    /// In the global scope, a relative path means that path in every workspace.
    pub fn revoke(&self, id: &str, permission: Permission, scope: Scope) -> Result<Rule> {
        let mut rule = self.rule(id, Effect::Revoke, permission, scope)?;
        if let Permission::Origin(origin) = &rule.permission {
            self.check_has_origin(id, origin)?;
        }
        let here = match rule.permission.path() {
            Some((given, _)) => rule.permission.at(real_path(&self.workspace().join(given))),
            None => rule.permission.clone(),
        };
        let is_inner = |path: &Path| path.is_relative() && path.iter().all(|part| part != "..");
        if scope == Scope::Workspace
            || !rule.permission.path().is_some_and(|(path, _)| is_inner(path))
        {
            rule.permission = here.clone();
        }
        Records::update(&self.0.home, |records| {
            let rules = &mut records.find(id)?.rules;
            // The grant that this undoes goes, so that revoking a write leaves no read behind.
            let in_scope =
                |earlier: &Rule| scope == Scope::Global || earlier.workspace == rule.workspace;
            let is_undone = |earlier: &Rule| {
                earlier.effect == Effect::Grant && earlier.permission == here && in_scope(earlier)
            };
            rules.retain(|earlier| *earlier != rule && !is_undone(earlier));
            rules.push(rule.clone());
            Ok(rule)
        })
    }

    /// Drops the user's rules for a plugin: those for this workspace, or all of them.
    pub fn reset_rules(&self, id: &str, scope: Scope) -> Result<()> {
        let only = self.rule_workspace(scope)?;
        Records::update(&self.0.home, |records| {
            records.find(id)?.rules.retain(|rule| only.is_some() && rule.workspace != only);
            Ok(())
        })
    }

    fn rule(&self, id: &str, effect: Effect, permission: Permission, scope: Scope) -> Result<Rule> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let plugin = &entry.plugin;
        if permission.path().is_some_and(|(path, _)| path.to_string_lossy().trim().is_empty()) {
            return Err(Error::Invalid("the path is empty; the whole workspace is `.`".into()));
        }
        let is_for_another_part = match permission {
            Permission::Origin(_) => plugin.server_origins().next().is_some(),
            _ => permission.path().is_some() && entry.node().is_some(),
        };
        if !is_for_another_part {
            plugin.extension()?;
        }
        if let Permission::Secret(name) = &permission
            && !plugin.extension()?.permissions.secrets.contains_key(name)
        {
            return Err(Error::NotFound(format!(
                "{id} asks for no secret called {name:?}; `plugpen info {id}` shows what it asks for"
            )));
        }
        Ok(Rule { effect, permission, file: false, workspace: self.rule_workspace(scope)? })
    }

    fn rule_workspace(&self, scope: Scope) -> Result<Option<PathBuf>> {
        match scope {
            Scope::Global => Ok(None),
            Scope::Workspace => Ok(Some(self.workspace().to_owned())),
            Scope::Session => Err(Error::Invalid(
                "a grant holds globally or in a workspace, not in a session".into(),
            )),
        }
    }

    /// A misspelt origin must not look as if it had been taken away.
    fn check_has_origin(&self, id: &str, origin: &Origin) -> Result<()> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let overlaps = |known: &Origin| known.includes(origin) || origin.includes(known);
        let mut rules = entry.record.rules.iter();
        let has_component = entry.plugin.extension().is_ok();
        let is_known = entry.plugin.server_origins().any(overlaps)
            || (has_component && entry.reach(&self.0)?.origins.iter().any(overlaps))
            || rules.any(
                |rule| matches!(&rule.permission, Permission::Origin(known) if overlaps(known)),
            );
        is_known.then_some(()).ok_or_else(|| {
            Error::NotFound(format!(
                "{id} has no such origin to revoke; `plugpen info {id}` shows what it has"
            ))
        })
    }

    fn is_file_grant(&self, path: &Path, access: Access) -> Result<bool> {
        let view = View {
            workspace: self.workspace().to_owned(),
            home: Some(self.0.home.root().to_owned()),
            ..View::default()
        };
        let as_folder = view.admits(&Grant { path: path.to_owned(), access, extent: Extent::Tree });
        let refuse = |why: &dyn fmt::Display| {
            Err(Error::Invalid(format!("{} cannot be granted: {why}", path.display())))
        };
        match (path.metadata(), as_folder) {
            (_, Err(Reason::PlugpenHome)) => refuse(&Reason::PlugpenHome),
            (Ok(found), Err(reason)) if found.is_dir() => {
                refuse(&format_args!("{reason}; grant each file in it by itself"))
            }
            (Ok(found), _) => Ok(!found.is_dir()),
            (Err(error), _) if access == Access::Read => refuse(&error),
            (Err(_), as_folder) => Ok(as_folder.is_err()),
        }
    }
}
