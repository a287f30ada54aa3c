//! The user's list of sources, and their changes to it. Nothing here sends a request.

use std::path::Path;

use plugpen_manifest::{AccessLevel, SettingType};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::choice::{Offer, default_key};
use super::script::{media_type, read_environment};
use super::sources::{
    self, CLEARED, ENABLED, ENVIRONMENT, MAX_SCRIPTS, REMOVED, SCRIPTS, Shape, Source,
};
use super::{MediaKind, Script, Switch};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::settings::SettingsFiles;
use crate::shim::find_program;
use crate::{Consent, Host, SettingInfo, SettingInput};

/// A source as it may be shown. It never holds a secret.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "MediaSource")]
pub struct SourceInfo {
    /// `PLUGIN/NAME`, or `script-NAME` for a script that is in no plugin.
    pub id: String,
    /// What people call it.
    pub label: String,
    /// The plugin that it is in.
    pub plugin: Option<String>,
    /// How far its code reaches.
    pub access: AccessLevel,
    /// Whether it takes jobs.
    pub state: SourceState,
    /// What it needs, and how to give it that.
    pub problem: Option<String>,
    /// What makes its files.
    pub providers: Vec<ProviderInfo>,
    /// What can be configured.
    pub settings: Vec<SettingInfo>,
    /// What it runs, if it is a script.
    pub script: Option<Script>,
}

/// One of a source's providers.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderInfo {
    /// What a request names.
    pub id: String,
    /// What it makes.
    pub kinds: Vec<MediaKind>,
    /// The kinds that it gets when no provider is named.
    pub default_for: Vec<MediaKind>,
}

/// Whether a source takes jobs, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum SourceState {
    Ready,
    Unconfigured,
    Disabled,
    Removed,
}

impl Source<'_> {
    fn info(&self, offer: &Offer) -> Result<SourceInfo> {
        let providers = self.providers.iter().map(|provider| {
            let kinds = provider.definition.kinds.clone();
            let is_default = |kind: &MediaKind| {
                offer
                    .default(*kind)
                    .is_some_and(|name| offer.provider(name).is_ok_and(|it| it.1.id == provider.id))
            };
            let default_for = kinds.iter().copied().filter(is_default).collect();
            ProviderInfo { id: provider.id.clone(), kinds, default_for }
        });
        let is_sandboxed = self.entry.is_some_and(|entry| entry.node().is_none());
        Ok(SourceInfo {
            id: self.id.clone(),
            label: self.label.clone(),
            plugin: self.entry.map(|entry| entry.record.id.to_string()),
            access: if is_sandboxed { AccessLevel::Sandboxed } else { AccessLevel::Full },
            state: match self.switch {
                Switch::On if self.problem.is_none() => SourceState::Ready,
                Switch::On => SourceState::Unconfigured,
                Switch::Off => SourceState::Disabled,
                Switch::Removed => SourceState::Removed,
            },
            problem: self.problem.clone(),
            providers: providers.collect(),
            settings: self.setting_infos()?,
            script: if let Shape::Script(script, _) = &self.shape {
                Some(Script::clone(script))
            } else {
                None
            },
        })
    }

    fn setting_infos(&self) -> Result<Vec<SettingInfo>> {
        let given = &self.settings.values;
        let (Shape::Group(_) | Shape::Single, Some(entry)) = (&self.shape, self.entry) else {
            return Ok(vec![SettingInfo {
                key: ENVIRONMENT.into(),
                kind: SettingType::String,
                description: Some("The script's environment variables, as a JSON object.".into()),
                secret: true,
                default: None,
                set: given.contains_key(ENVIRONMENT),
                missing: false,
                value: None,
                env: None,
            }]);
        };
        let all = entry.plugin.settings.current()?.describe(entry.media_settings()?);
        let Shape::Group(group) = self.shape else { return Ok(all) };
        let own = all.into_iter().filter_map(|info| {
            let key = info.key.strip_prefix(&self.prefix)?.to_owned();
            let in_use = given.get(&key).filter(|value| *value != "");
            let set = info.set || in_use.is_some_and(|value| Some(value) != info.default.as_ref());
            let value = in_use.filter(|_| set && !info.secret).cloned();
            let missing = in_use.is_none() && group.required.contains(&key);
            Some(SettingInfo { key, set, value, missing, ..info })
        });
        Ok(own.filter(|info| ![ENABLED, REMOVED, CLEARED].contains(&&*info.key)).collect())
    }
}

impl Host {
    fn with_offer<T>(&self, work: impl FnOnce(&Offer) -> Result<T>) -> Result<T> {
        let catalogue = self.0.catalogue()?;
        work(&Offer::new(&self.0.home, &catalogue, |_| true)?)
    }

    /// Changes the settings that hold the sources of `entry`, or the user's own, under the home's lock.
    fn edit<T>(
        &self,
        entry: Option<&Entry>,
        change: impl FnOnce(&SettingsFiles) -> Result<T>,
    ) -> Result<T> {
        let (_lock, own) = (self.0.home.lock()?, self.0.home.media_settings());
        change(entry.map_or(&own, |entry| &entry.plugin.settings))
    }

    fn edit_scripts(
        &self,
        entry: Option<&Entry>,
        change: impl FnOnce(&mut Vec<Script>) -> Result<()>,
    ) -> Result<()> {
        self.edit(entry, |files| {
            let mut scripts = sources::saved_scripts(&files.current()?)?;
            change(&mut scripts)?;
            let listed: Value = scripts.iter().map(Script::to_json).collect();
            files.save(SCRIPTS, Some(listed.to_string().into()))
        })
    }

    /// The sources of the plugins that are on here and the user's scripts, and why any plugin's are missing.
    pub fn media_sources(&self) -> Result<(Vec<SourceInfo>, Vec<String>)> {
        self.with_offer(|offer| {
            let sources = offer.sources.iter().map(|source| source.info(offer));
            Ok((sources.collect::<Result<_>>()?, offer.problems.clone()))
        })
    }

    /// One source, whose id may be given without its plugin.
    pub fn media_source(&self, name: &str) -> Result<SourceInfo> {
        self.with_offer(|offer| offer.source(name)?.info(offer))
    }

    /// Its settings, jobs and files stay whatever the switch.
    pub fn switch_media_source(&self, name: &str, switch: Switch) -> Result<()> {
        let (enabled, removed) = (switch == Switch::On, switch == Switch::Removed);
        self.with_offer(|offer| {
            let Source { entry, shape, prefix, .. } = offer.source(name)?;
            let Shape::Script(own, _) = shape else {
                return self.edit(*entry, |files| {
                    files.save(&format!("{prefix}{REMOVED}"), Some(removed.into()))?;
                    files.save(&format!("{prefix}{ENABLED}"), Some(enabled.into()))
                });
            };
            self.edit_scripts(*entry, |scripts| {
                let named = scripts.iter_mut().filter(|script| script.id == own.id);
                named.for_each(|script| (script.enabled, script.removed) = (enabled, removed));
                Ok(())
            })
        })
    }

    /// Saves or removes one setting of a source. No error repeats the value.
    pub fn set_media_setting(&self, name: &str, key: &str, typed: Option<&str>) -> Result<()> {
        self.with_offer(|offer| {
            let source = offer.source(name)?;
            let known: Vec<_> = source.setting_infos()?.into_iter().map(|info| info.key).collect();
            if !known.iter().any(|known| known == key) {
                return Err(Error::NotFound(format!(
                    "{} has no such setting; it has {known:?}",
                    source.id
                )));
            }
            let (input, prefixed) = (
                typed.map_or(SettingInput::Unset, SettingInput::Typed),
                format!("{}{key}", source.prefix),
            );
            match (&source.shape, source.entry) {
                (Shape::Single, Some(entry)) => {
                    self.set_setting(entry.record.id.as_str(), key, input)
                }
                (Shape::Group(group), Some(entry)) => {
                    self.set_setting(entry.record.id.as_str(), &prefixed, input)?;
                    let inherits = typed.is_none() && group.legacy_plugin_id.is_some();
                    if inherits {
                        self.edit(Some(entry), |files| clear(files, &source.prefix, key))
                    } else {
                        Ok(())
                    }
                }
                (_, entry) => {
                    let variables = typed.map(read_environment).transpose().map_err(unusable)?;
                    let json =
                        variables.filter(|it| !it.is_empty()).map(|it| json!(it).to_string());
                    self.edit(entry, |files| files.save_secret(&prefixed, json))
                }
            }
        })
    }

    /// Names the provider that gets requests of `kind` which name none, and returns its id.
    pub fn set_default_media_provider(
        &self,
        kind: MediaKind,
        name: Option<&str>,
    ) -> Result<Option<String>> {
        let find = |name| {
            self.with_offer(|offer| {
                let (_, provider) = offer.provider(name)?;
                provider.check_makes(kind).map(|()| provider.id.clone())
            })
        };
        let (id, key, catalogue) =
            (name.map(find).transpose()?, default_key(kind), self.0.catalogue()?);
        // The tool of Kiki's media plugin names that plugin's own default, which would win.
        for entry in catalogue.entries.iter().filter(|entry| entry.script_provider().is_some()) {
            self.edit(Some(entry), |files| files.save(key, None))?;
        }
        self.edit(None, |files| files.save(key, id.clone().map(Value::from))).map(|()| id)
    }

    /// Adds a command that will run with all of the user's rights, and returns its source's id.
    ///
    /// If one plugin here runs scripts, as Kiki's media plugin does, the script goes into that.
    pub fn add_media_script(&self, script: Script, consent: Consent) -> Result<String> {
        let script = self.check_media_script(script)?;
        if consent != Consent::Trusted {
            return Err(Error::ConsentNeeded(format!("the script {}", script.id)));
        }
        let catalogue = self.0.catalogue()?;
        let runners: Vec<_> =
            catalogue.usable().filter(|it| it.script_provider().is_some()).collect();
        let runner = runners.first().copied().filter(|_| runners.len() == 1);
        let id = runner.map(|it| format!("{}/", it.record.id)).unwrap_or_default()
            + "script-"
            + &script.id;
        self.edit_scripts(runner, |scripts| {
            // A job's handle must never go to another command.
            if scripts.iter().any(|known| known.id == script.id) {
                return Err(unusable(format!(
                    "has the id of {id}; choose another, or restore that one"
                )));
            }
            if scripts.len() >= MAX_SCRIPTS {
                return Err(unusable(format!("would pass the limit of {MAX_SCRIPTS} scripts")));
            }
            scripts.push(script);
            Ok(())
        })?;
        Ok(id)
    }

    /// `script` as it would be saved, with whole paths, as the daemon runs it from elsewhere.
    pub fn check_media_script(&self, mut script: Script) -> Result<Script> {
        script.check().map_err(unusable)?;
        script.check_words().map_err(unusable)?;
        script.mime =
            script.mime.or_else(|| script.format.as_deref().map(|it| media_type(it).into()));
        script.cwd = script.cwd.map(|folder| self.workspace().join(folder));
        if script.cwd.as_ref().is_some_and(|folder| !folder.is_dir()) {
            return Err(unusable("has a working folder that does not exist"));
        }
        let start = script.cwd.as_deref().unwrap_or(self.workspace());
        let named = if script.command.contains('/') {
            start.join(&script.command)
        } else {
            script.command.clone().into()
        };
        let program = find_program(&named).ok_or_else(|| {
            unusable(format!(
                "runs {}, which was not found; install it, or give its path",
                script.command
            ))
        })?;
        script.command = program.to_string_lossy().into();
        let is_near = |word: &&String| Path::new(word).is_relative() && start.join(word).is_file();
        match script.args.iter().find(is_near).filter(|_| script.cwd.is_none()) {
            Some(file) => Err(unusable(format!(
                "will not run in this folder; give the whole path of {file}, or a working folder"
            ))),
            None => Ok(script),
        }
    }
}

fn clear(files: &SettingsFiles, prefix: &str, key: &str) -> Result<()> {
    let mut keys = sources::cleared(&files.current()?, prefix);
    keys.retain(|known| known != key);
    keys.push(key.into());
    files.save(&format!("{prefix}{CLEARED}"), Some(json!(keys).to_string().into()))
}

fn unusable(problem: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the script {problem}"))
}
