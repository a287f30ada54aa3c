//! What an installed plugin can reach, once the user's rules and settings are applied.

use std::path::{Path, PathBuf};

use plugpen_manifest::{Access, AccessLevel, Origin, SecretUse};
use plugpen_sandbox::normalize;
use schemars::JsonSchema;
use serde::Serialize;

use super::AskInfo;
use crate::error::Result;
use crate::install::asks;
use crate::reach::Reach;
use crate::{Host, Rule, policy};

/// What a plugin can reach in this workspace. With full access, it binds only its sandboxed parts.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Reach")]
#[expect(missing_docs, reason = "the rest are the manifest's permissions")]
pub struct ReachInfo {
    pub access: AccessLevel,
    /// What its manifest asks for.
    pub asks: Vec<AskInfo>,
    /// What the user has granted and revoked since, in any workspace.
    pub rules: Vec<RuleInfo>,
    pub files: Vec<FileReach>,
    pub origins: Vec<OriginReach>,
    pub secrets: Vec<SecretReach>,
    pub storage: bool,
    pub messages: bool,
    pub media: bool,
}

/// A grant or revocation, and its words.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
pub struct RuleInfo {
    #[serde(flatten)]
    pub rule: Rule,
    pub words: String,
}

impl From<&Rule> for RuleInfo {
    fn from(rule: &Rule) -> Self {
        Self { rule: rule.clone(), words: rule.to_string() }
    }
}

/// A file or folder that is open to a plugin, or was closed to it.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
pub struct FileReach {
    pub path: PathBuf,
    /// The manifest's relative path for it. Revoking that holds in every workspace.
    pub declared: Option<PathBuf>,
    pub mode: Access,
    pub revoked: bool,
}

/// An origin that is open to a plugin, or was closed to it.
#[derive(PartialEq, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names say it")]
pub struct OriginReach {
    pub origin: String,
    pub revoked: bool,
}

/// The use of a secret setting.
#[derive(Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the rest are said by their names")]
pub struct SecretReach {
    pub name: String,
    /// The one origin that it is sent to.
    pub origin: Option<String>,
    /// The plugin sees it.
    pub revealed: bool,
    pub revoked: bool,
}

impl Host {
    /// What a plugin can reach here.
    pub fn reach(&self, id: &str) -> Result<ReachInfo> {
        let (host, catalogue) = (&*self.0, self.0.catalogue()?);
        let entry = catalogue.entry(id)?;
        let (manifest, rules) = (&entry.plugin.package()?.manifest, &entry.record.rules);
        let reach = match manifest.extension {
            Some(_) => entry.reach(host)?,
            None => Reach::of_entry(rules, &host.workspace),
        };
        let of_servers: Vec<_> = (entry.plugin.server_origins())
            .map(|origin| Reach::of_server(origin, rules, &host.workspace))
            .collect();
        let open = of_servers.iter().chain([&reach]).flat_map(|reach| &reach.origins);
        let closed = reach.revoked_origins.iter().map(|origin| (origin, true));
        let mut origins = Vec::new();
        for (origin, revoked) in open.map(|origin| (origin, false)).chain(closed) {
            let shown = OriginReach { origin: origin.to_string(), revoked };
            origins.extend((!origins.contains(&shown)).then_some(shown));
        }
        let file = |path: &PathBuf, mode, revoked| {
            let folders = manifest.extension.iter().flat_map(|it| &it.permissions.files);
            let mut folders = folders.map(|folder| Path::new(".").join(folder.path.as_path()));
            let declared = folders.find(|folder| normalize(self.workspace(), folder) == *path);
            FileReach { path: path.clone(), declared, mode, revoked }
        };
        let saved = entry.plugin.settings.current()?;
        let secrets = manifest.extension.iter().flat_map(|it| &it.permissions.secrets);
        let secrets = secrets.map(|(name, usage)| SecretReach {
            name: name.clone(),
            origin: match usage {
                SecretUse::Sent { origin, .. } => {
                    policy::origin(origin, &saved).as_ref().map(Origin::to_string)
                }
                SecretUse::Revealed => None,
            },
            revealed: *usage == SecretUse::Revealed,
            revoked: reach.revoked_secrets.contains(name),
        });
        Ok(ReachInfo {
            access: entry.record.current.access,
            asks: asks(manifest).iter().map(|ask| ask.info(false)).collect(),
            rules: rules.iter().map(RuleInfo::from).collect(),
            files: (reach.grants.iter().map(|grant| file(&grant.path, grant.access, false)))
                .chain(reach.revoked_paths.iter().map(|(path, mode)| file(path, *mode, true)))
                .collect(),
            secrets: secrets.collect(),
            storage: reach.storage,
            messages: reach.messages,
            media: reach.media,
            origins,
        })
    }
}
