//! Works out what a plugin may do here: its manifest, then the user's rules, then its settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use plugpen_manifest::{Access, Extension, Origin, OriginSource, SecretUse};
use plugpen_sandbox::{Capabilities, Network, Scrubber, SentSecret, Storage, View};
use serde_json::{Map, Value};

use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::home::create_private_folder;
use crate::host::Shared;
use crate::package::FILES;
use crate::reach::Reach;
use crate::settings::Saved;

/// Holds a plugin's capabilities until its saved settings change.
#[derive(Default)]
pub(crate) struct PolicyCache(Mutex<Option<(Option<Saved>, Arc<Capabilities>)>>);

impl Entry {
    pub fn capabilities(&self, host: &Shared) -> Result<Arc<Capabilities>> {
        let extension = self.plugin.extension()?;
        let saved = self.saved(extension)?;
        let mut cache = self.policy.0.lock();
        if let Some((_, capabilities)) = cache.as_ref().filter(|(known, _)| *known == saved) {
            return Ok(capabilities.clone());
        }
        let capabilities =
            Arc::new(self.work_out(host, extension, &saved.clone().unwrap_or_default())?);
        *cache = Some((saved, capabilities.clone()));
        Ok(capabilities)
    }

    /// A plugin with no settings costs no look at the disk.
    fn saved(&self, extension: &Extension) -> Result<Option<Saved>> {
        (!extension.settings.properties.is_empty())
            .then(|| self.plugin.settings.current())
            .transpose()
    }

    pub fn reach(&self, host: &Shared) -> Result<Reach> {
        let extension = self.plugin.extension()?;
        let saved = self.saved(extension)?.unwrap_or_default();
        let origins =
            extension.permissions.network.iter().filter_map(|source| origin(source, &saved));
        Ok(Reach::new(extension, origins.collect(), &self.record.rules, &host.workspace))
    }

    fn work_out(
        &self,
        host: &Shared,
        extension: &Extension,
        saved: &Saved,
    ) -> Result<Capabilities> {
        saved.check(&self.record.id, &extension.settings)?;
        let reach = self.reach(host)?;
        let mut settings = open_settings(extension, saved);
        let (mut values, mut sent) = (Vec::new(), Vec::new());
        for (name, usage) in &extension.permissions.secrets {
            let Some(value) = saved.secret(name) else { continue };
            values.push(value.clone());
            match usage {
                _ if reach.revoked_secrets.contains(name) => {}
                SecretUse::Revealed => drop(settings.insert(name.clone(), value.into())),
                SecretUse::Sent { origin: source, place, template } => {
                    sent.extend(origin(source, saved).map(|origin| SentSecret {
                        name: name.clone(),
                        origin,
                        place: place.clone(),
                        template: template.clone(),
                        value,
                    }))
                }
            }
        }
        let scrubber = (!values.is_empty())
            .then(|| Scrubber::new(values.iter().map(String::as_str)))
            .transpose();
        let scrubber = scrubber.map_err(|error| Error::Invalid(error.to_string()))?.map(Arc::new);
        let storage = self.plugin.data.join("storage");
        if reach.storage {
            create_private_folder(&storage)?;
        }
        Ok(Capabilities {
            limits: extension.limits,
            settings: Value::Object(settings).to_string(),
            messages: reach.messages,
            media: reach.media,
            files: View {
                package: Some(real(self.plugin.copy.join(FILES))),
                storage: reach.storage.then(|| Arc::new(Storage::new(real(storage)))),
                ..reach.view(host)
            },
            network: Network {
                secrets: sent,
                scrubber,
                connections: self.plugin.connections.clone(),
                ..reach.network()
            },
        })
    }

    /// What its session sources get beside `folder` itself: its package, limits and open settings.
    /// With no other file, network or storage, a conversation can neither leave nor linger.
    pub fn source_capabilities(&self, host: &Shared, folder: &Path) -> Result<Capabilities> {
        let extension = self.plugin.extension()?;
        let saved = self.saved(extension)?.unwrap_or_default();
        saved.check(&self.record.id, &extension.settings)?;
        Ok(Capabilities {
            limits: extension.limits,
            settings: Value::Object(open_settings(extension, &saved)).to_string(),
            files: View {
                workspace: folder.into(),
                grants: Vec::new(),
                package: Some(real(self.plugin.copy.join(FILES))),
                storage: None,
                // What the user has revoked stays closed.
                ..self.reach(host)?.view(host)
            },
            ..Capabilities::default()
        })
    }

    /// What its IM adapters get: all that its tools do, but no folder and no way to other chats.
    pub fn adapter_capabilities(&self, host: &Shared) -> Result<Capabilities> {
        let extension = self.plugin.extension()?;
        let all = self.work_out(host, extension, &self.saved(extension)?.unwrap_or_default())?;
        Ok(Capabilities {
            files: View { grants: Vec::new(), ..all.files },
            messages: false,
            media: false,
            ..all
        })
    }

    /// What its media providers get: its origins, and of files only its package and a job's `staging`.
    pub fn provider_capabilities(&self, host: &Shared, staging: &Path) -> Result<Capabilities> {
        let (extension, all) = (self.plugin.extension()?, self.adapter_capabilities(host)?);
        let storage = Some(Storage::staging(real(staging.into())).into());
        // Not even a secret that its tools are shown.
        let settings = open_settings(extension, &self.saved(extension)?.unwrap_or_default());
        let settings = Value::Object(settings).to_string();
        Ok(Capabilities { files: View { storage, ..all.files }, settings, ..all })
    }

    /// Whether any call could change something, and whether any could reach another machine.
    pub fn effects(&self, host: &Shared) -> (bool, bool) {
        let (Ok(extension), Ok(reach)) = (self.plugin.extension(), self.reach(host)) else {
            return (true, true);
        };
        // An agent keeps a hint for longer than a setting stays empty.
        let by_setting = extension
            .permissions
            .network
            .iter()
            .any(|source| matches!(source, OriginSource::Setting { .. }));
        let online = by_setting || reach.messages || reach.media || !reach.origins.is_empty();
        (
            online
                || reach.storage
                || reach.grants.iter().any(|grant| grant.access == Access::Write),
            online,
        )
    }
}

/// The settings that are not secret: what the user saved, else the default.
fn open_settings(extension: &Extension, saved: &Saved) -> Map<String, Value> {
    let open = extension.settings.properties.iter().filter(|(_, setting)| !setting.secret);
    open.filter_map(|(name, setting)| {
        Some((name.clone(), saved.value(name).or(setting.default.as_ref())?.clone()))
    })
    .collect()
}

/// People move parts of a home to other disks, and the sandbox follows no link by itself.
fn real(path: PathBuf) -> PathBuf {
    path.canonicalize().unwrap_or(path)
}

pub(crate) fn origin(source: &OriginSource, saved: &Saved) -> Option<Origin> {
    match source {
        OriginSource::Fixed(origin) => Some(origin.clone()),
        OriginSource::Setting { setting } => Origin::of_text(saved.value(setting)?.as_str()?),
    }
}
