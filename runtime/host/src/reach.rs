//! Applies the user's rules to what a manifest asks for.
//!
//! Rules apply in order. A revocation undoes all that is within it, and a later grant lifts it only
//! for what that grant names, so a wider grant never opens a revoked part again.

use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, Extension, Origin, Permissions};
use plugpen_sandbox::{Extent, Grant, Network, View, normalize, real_path};

use crate::host::{Shared, Workspace};
use crate::{Effect, Permission, Rule};

/// What a plugin may reach in one workspace, once the user's rules are applied.
#[derive(Default)]
pub(crate) struct Reach {
    pub grants: Vec<Grant>,
    pub revoked_paths: Vec<(PathBuf, Access)>,
    pub origins: Vec<Origin>,
    pub revoked_origins: Vec<Origin>,
    pub revoked_secrets: Vec<String>,
    pub storage: bool,
    pub messages: bool,
    pub media: bool,
}

impl Reach {
    pub fn new(
        extension: &Extension,
        origins: Vec<Origin>,
        rules: &[Rule],
        workspace: &Workspace,
    ) -> Self {
        let folders = extension.permissions.files.iter().filter(|_| !workspace.is_wide);
        let grants = folders.map(|folder| Grant {
            path: normalize(&workspace.path, folder.path.as_path()),
            access: folder.access,
            extent: Extent::Tree,
        });
        let Permissions { storage, messages, media, .. } = extension.permissions;
        Self { grants: grants.collect(), origins, storage, messages, media, ..Self::default() }
            .under(rules, workspace)
    }

    /// For a remote MCP server, which asks for its origin and nothing else.
    pub fn of_server(origin: &Origin, rules: &[Rule], workspace: &Workspace) -> Self {
        Self { origins: vec![origin.clone()], ..Self::default() }.under(rules, workspace)
    }

    /// For a Node entry, whose file arguments may also lie where the user has granted.
    pub fn of_entry(rules: &[Rule], workspace: &Workspace) -> Self {
        Self::default().under(rules, workspace)
    }

    fn under(mut self, rules: &[Rule], workspace: &Workspace) -> Self {
        for rule in rules
            .iter()
            .filter(|rule| rule.workspace.as_ref().is_none_or(|only| *only == workspace.path))
        {
            self.apply(rule, &workspace.path);
        }
        self
    }

    fn apply(&mut self, rule: &Rule, workspace: &Path) {
        if let Some((path, access)) = rule.permission.path() {
            let path = normalize(workspace, path);
            return match rule.effect {
                Effect::Grant => self.grant_path(Grant {
                    path,
                    access,
                    extent: if rule.file { Extent::ChosenFile } else { Extent::Tree },
                }),
                Effect::Revoke => self.revoke_path(real_path(&path), access),
            };
        }
        match (&rule.permission, rule.effect) {
            (Permission::Origin(origin), Effect::Grant) => {
                self.revoked_origins.retain(|revoked| revoked != origin);
                self.origins.push(origin.clone());
            }
            (Permission::Origin(origin), Effect::Revoke) => {
                self.origins.retain(|granted| !origin.includes(granted));
                self.revoked_origins.push(origin.clone());
            }
            (Permission::Secret(name), Effect::Grant) => {
                self.revoked_secrets.retain(|revoked| revoked != name)
            }
            (Permission::Secret(name), Effect::Revoke) => self.revoked_secrets.push(name.clone()),
            (Permission::Messages, effect) => self.messages = effect == Effect::Grant,
            (Permission::Media, effect) => self.media = effect == Effect::Grant,
            (_, effect) => self.storage = effect == Effect::Grant,
        }
    }

    fn grant_path(&mut self, grant: Grant) {
        // Giving reading back does not give writing back.
        self.revoked_paths.retain_mut(|(path, refused)| {
            if *path == grant.path {
                *refused = Access::Write;
            }
            *path != grant.path || grant.access == Access::Read
        });
        self.grants.push(grant);
    }

    fn revoke_path(&mut self, path: PathBuf, access: Access) {
        self.grants.retain_mut(|grant| {
            let within = grant.path.starts_with(&path);
            if within {
                grant.access = Access::Read;
            }
            !within || access == Access::Write
        });
        self.revoked_paths.push((path, access));
    }

    pub fn view(&self, host: &Shared) -> View {
        View {
            workspace: host.workspace.path.clone(),
            grants: self.grants.clone(),
            revoked: self.revoked_paths.clone(),
            home: Some(host.home.root().to_owned()),
            ..View::default()
        }
    }

    pub fn network(&self) -> Network {
        Network {
            origins: self.origins.clone(),
            revoked: self.revoked_origins.clone(),
            ..Network::default()
        }
    }
}
