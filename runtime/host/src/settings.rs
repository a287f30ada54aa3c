//! What the user saved for a plugin. Secrets have a file of their own, and are never shown.

mod edit;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use plugpen_manifest::{PluginId, Setting, SettingType, Settings};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Host;
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::shim::EntrySettings;
use crate::stored::{self, Version, Watched};

pub(crate) const SETTINGS_FILE: &str = "settings.json";
pub(crate) const SECRETS_FILE: &str = "secrets.json";
/// A chain of certificates fits.
const MAX_VALUE_BYTES: usize = 64 << 10;
/// Masking anything shorter would blank out ordinary text, and so give the secret away.
const MIN_SECRET_BYTES: usize = 4;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: Version,
    values: BTreeMap<String, T>,
}

impl<T> Default for Stored<T> {
    fn default() -> Self {
        Self { version: Version, values: BTreeMap::new() }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Secret {
    Value(String),
    /// The name of a variable in the environment of the process that makes the call.
    Env(String),
}

pub(crate) struct SettingsFiles {
    values: Watched<Stored<Value>>,
    secrets: Watched<Stored<Secret>>,
}

impl SettingsFiles {
    pub fn new(folder: &Path) -> Self {
        Self {
            values: Watched::new(folder.join(SETTINGS_FILE)),
            secrets: Watched::new(folder.join(SECRETS_FILE)),
        }
    }

    pub fn current(&self) -> Result<Saved> {
        Ok(Saved {
            values: self.values.get(|stored, _| stored)?,
            secrets: self.secrets.get(|stored, _| stored)?,
        })
    }

    /// For a setting that plugpen keeps itself, declared or not. The caller holds the home's lock.
    pub fn save(&self, key: &str, value: Option<Value>) -> Result<()> {
        store(self.values.path(), key, value)
    }

    /// Like [`save`](Self::save).
    pub fn save_secret(&self, key: &str, value: Option<String>) -> Result<()> {
        if value.as_ref().is_some_and(|value| value.len() > MAX_VALUE_BYTES) {
            return Err(Error::Invalid(format!(
                "a secret may have at most {MAX_VALUE_BYTES} bytes"
            )));
        }
        store(self.secrets.path(), key, value.map(Secret::Value))
    }
}

/// One reading of both files. Two are equal if neither file changed between them.
#[derive(Clone, Default)]
pub(crate) struct Saved {
    values: Arc<Stored<Value>>,
    secrets: Arc<Stored<Secret>>,
}

impl PartialEq for Saved {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.values, &other.values) && Arc::ptr_eq(&self.secrets, &other.secrets)
    }
}

impl Saved {
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.values.get(name)
    }

    pub fn secret(&self, name: &str) -> Option<String> {
        let value = match self.secrets.values.get(name)? {
            Secret::Value(value) => value.clone(),
            Secret::Env(variable) => std::env::var(variable).ok()?.trim().to_owned(),
        };
        (MIN_SECRET_BYTES..=MAX_VALUE_BYTES).contains(&value.len()).then_some(value)
    }

    /// What is saved of `declared`, with its secrets.
    pub fn in_clear(&self, declared: &Settings) -> EntrySettings {
        let mut settings = EntrySettings::default();
        for (key, setting) in &declared.properties {
            let secret = self.secret(key).filter(|_| setting.secret);
            settings.secrets.extend(secret.clone());
            let value = secret
                .map(Value::from)
                .or_else(|| self.value(key).filter(|_| !setting.secret).cloned());
            settings.values.extend(value.map(|value| (key.clone(), value)));
        }
        settings
    }

    /// The environment variables that secrets are read from.
    pub fn variables(&self) -> Vec<String> {
        self.secrets
            .values
            .keys()
            .filter_map(|name| self.variable(name))
            .map(str::to_owned)
            .collect()
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        match self.secrets.values.get(name)? {
            Secret::Env(variable) => Some(variable),
            Secret::Value(_) => None,
        }
    }

    /// Whether anything is saved under `name`, be it of no use here.
    pub fn holds(&self, name: &str) -> bool {
        self.values.values.contains_key(name) || self.secrets.values.contains_key(name)
    }

    fn has(&self, name: &str, setting: &Setting) -> bool {
        if setting.secret { self.secret(name).is_some() } else { self.value(name).is_some() }
    }

    fn missing<'a>(&'a self, settings: &'a Settings) -> impl Iterator<Item = &'a str> {
        settings.missing(|name| {
            settings.properties.get(name).is_some_and(|setting| self.has(name, setting))
        })
    }

    pub fn describe(&self, settings: &Settings) -> Vec<SettingInfo> {
        let missing: Vec<_> = self.missing(settings).collect();
        let described = settings.properties.iter().map(|(name, setting)| SettingInfo {
            key: name.clone(),
            kind: setting.kind,
            description: setting.description.clone().or(setting.title.clone()),
            secret: setting.secret,
            default: setting.default.clone(),
            set: self.has(name, setting),
            missing: missing.contains(&name.as_str()),
            value: self.value(name).filter(|_| !setting.secret).cloned(),
            env: self.variable(name).filter(|_| setting.secret).map(str::to_owned),
        });
        described.collect()
    }

    /// What is saved or else the default, as the text of a variable. With neither, it is empty.
    pub fn text(&self, name: &str, setting: &Setting) -> String {
        let saved = if setting.secret {
            self.secret(name).map(Value::from)
        } else {
            self.value(name).cloned()
        };
        saved.as_ref().or(setting.default.as_ref()).map(as_typed).unwrap_or_default()
    }

    /// Fails unless the plugin can run with these values.
    pub fn check(&self, id: &PluginId, settings: &Settings) -> Result<()> {
        let command = |name: &str| {
            let value = if settings.properties[name].secret { "-" } else { "VALUE" };
            format!("the user can save it with `plugpen settings {id} set {name} {value}`")
        };
        let mut problems: Vec<_> = (self.missing(settings))
            .map(|name| match self.variable(name) {
                Some(variable) => format!("{id} takes the setting {name:?} from ${variable}, which holds no secret here; set that, or {}", command(name)),
                None => format!("{id} needs the setting {name:?}; {}", command(name)),
            })
            .collect();
        for (name, setting) in settings.properties.iter().filter(|(_, setting)| !setting.secret) {
            if self.value(name).is_some_and(|value| !setting.accepts(value)) {
                problems.push(format!(
                    "the setting {name:?} of {id} must be {}; {}",
                    setting.expected(),
                    command(name)
                ));
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(Error::Invalid(problems.join("\n"))) }
    }
}

/// `value` as a person would type it.
pub(crate) fn as_typed(value: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value {
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(","),
        other => plain(other),
    }
}

/// What to save in a setting.
#[derive(Clone, Copy)]
pub enum SettingInput<'a> {
    /// A value as a person types it.
    Typed(&'a str),
    /// For a secret: the environment variable to read it from, in the process that makes a call.
    Variable(&'a str),
    /// Nothing.
    Unset,
}

/// A setting as it may be shown. It never holds a secret.
#[derive(Debug, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the rest are the manifest's keys")]
pub struct SettingInfo {
    pub key: String,
    #[serde(rename = "type")]
    pub kind: SettingType,
    pub description: Option<String>,
    pub secret: bool,
    pub default: Option<Value>,
    /// Whether the user has given it a value.
    pub set: bool,
    /// Whether calls fail for want of it.
    pub missing: bool,
    /// The saved value, unless it is secret.
    pub value: Option<Value>,
    /// The variable that a secret is read from.
    pub env: Option<String>,
}

impl Host {
    /// A plugin's settings.
    pub fn settings(&self, id: &str) -> Result<Vec<SettingInfo>> {
        let catalogue = self.0.catalogue()?;
        let plugin = &catalogue.entry(id)?.plugin;
        let saved = plugin.settings.current()?;
        Ok(plugin
            .package()?
            .manifest
            .settings()
            .flat_map(|settings| saved.describe(settings))
            .collect())
    }

    /// Fails, naming the commands to run, if the plugin's calls would fail for want of a setting.
    pub fn check_settings(&self, id: &str) -> Result<()> {
        let catalogue = self.0.catalogue()?;
        let Entry { record, plugin, .. } = catalogue.entry(id)?;
        let saved = plugin.settings.current()?;
        plugin
            .package()?
            .manifest
            .settings()
            .try_for_each(|settings| saved.check(&record.id, settings))
    }

    /// Saves or removes one setting. No error repeats the value.
    pub fn set_setting(&self, id: &str, key: &str, input: SettingInput) -> Result<()> {
        self.save_setting(id, key, input)?;
        self.update_exports();
        Ok(())
    }

    /// Saves what an App gives to `updateSettings`, where `null` removes, and returns all its settings.
    pub(crate) fn patch_entry_settings(
        &self,
        id: &str,
        source: &str,
        patch: &Value,
    ) -> Result<EntrySettings> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let declared = entry
            .node()
            .filter(|_| entry.record.source == source)
            .map(|(kiki, _)| &kiki.settings.properties);
        let (Some(declared), Some(patch)) = (declared, patch.as_object()) else {
            return Err(Error::Invalid(
                "updateSettings takes an object of this plugin's settings".into(),
            ));
        };
        if let Some(key) = patch.keys().find(|key| !declared.contains_key(*key)) {
            return Err(Error::NotFound(format!("{id} has no setting {key:?}")));
        }
        self.save_settings(id, patch)?;
        entry.entry_settings()
    }
}

fn store<T: Serialize + serde::de::DeserializeOwned>(
    path: &Path,
    key: &str,
    value: Option<T>,
) -> Result<()> {
    let mut file: Stored<T> = stored::read(path)?.unwrap_or_default();
    match value {
        Some(value) => drop(file.values.insert(key.to_owned(), value)),
        None if file.values.remove(key).is_none() => return Ok(()),
        None => {}
    }
    stored::write(path, &file)
}
