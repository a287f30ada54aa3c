//! The sources that plugins and the user's scripts offer, as their settings now have them.
//!
//! Nothing here starts a process or sends a request.

use std::collections::BTreeMap;

use plugpen_manifest::Settings;
use plugpen_manifest::kiki::{MediaProvider, MediaSource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::script::read_environment;
use super::{MediaKind, Script};
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::package::Digest;
use crate::settings::{Saved, SettingsFiles};
use crate::shim::EntrySettings;

/// The setting that lists scripts, as a JSON text. The user's own are kept in the same way.
pub(super) const SCRIPTS: &str = "scriptSources";
pub(super) const MAX_SCRIPTS: usize = 1000;
/// The settings of a source that are plugpen's business, and not its providers'.
pub(super) const ENABLED: &str = "enabled";
pub(super) const REMOVED: &str = "removed";
pub(super) const CLEARED: &str = "cleared";
pub(super) const ENVIRONMENT: &str = "environment";
const PROVIDER_PREFIX: &str = "provider_";

/// Whether a source takes jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Switch {
    /// It does.
    On,
    /// It does not.
    Off,
    /// It does not, and the user has no more use for it. Its settings stay.
    Removed,
}

pub(super) struct Source<'a> {
    pub id: String,
    pub label: String,
    /// `None` for a script that is in no plugin.
    pub entry: Option<&'a Entry>,
    pub shape: Shape<'a>,
    /// What the keys of its switches start with.
    pub prefix: String,
    pub providers: Vec<Provider>,
    pub switch: Switch,
    /// Why it cannot take a job, even when it is on.
    pub problem: Option<String>,
    /// As its providers get them.
    pub settings: EntrySettings,
}

pub(super) enum Shape<'a> {
    /// Providers that share the settings with its prefix.
    Group(&'a MediaSource),
    /// One provider, with all of its plugin's settings.
    Single,
    Script(Box<Script>, BTreeMap<String, String>),
}

pub(super) struct Provider {
    pub id: String,
    /// The id under which its plugin runs it.
    pub registered: String,
    pub definition: Definition,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Definition {
    id: String,
    pub label: String,
    pub kinds: Vec<MediaKind>,
    pub resume_version: u32,
}

impl Switch {
    fn of(is_enabled: bool, is_removed: bool) -> Self {
        match (is_enabled, is_removed) {
            (_, true) => Self::Removed,
            (true, _) => Self::On,
            (false, _) => Self::Off,
        }
    }

    fn saved(saved: &Saved, prefix: &str, is_on_by_default: bool) -> Self {
        let flag = |name| saved.value(&format!("{prefix}{name}")).and_then(Value::as_bool);
        Self::of(flag(ENABLED).unwrap_or(is_on_by_default), flag(REMOVED) == Some(true))
    }
}

impl Provider {
    fn of(entry: &Entry, declared: &MediaProvider) -> Self {
        let MediaProvider { id, label, kinds, resume_version, .. } = declared;
        let (id, label, kinds) = (id.to_string(), label.to_string(), kinds.clone());
        Self {
            id: format!("{}/{id}", entry.record.id),
            registered: id.clone(),
            definition: Definition { id, label, kinds, resume_version: resume_version.get() },
        }
    }
}

impl Source<'_> {
    /// Changes with anything that could make `provider` misread a handle, or send it elsewhere.
    pub fn revision(&self, provider: &Provider) -> Digest {
        let mut settings = Value::Object(self.settings.values.clone());
        if let Some(script) = settings.get_mut("scriptSource") {
            script["label"].take();
        }
        settings.sort_all_objects();
        let origin = self.entry.map(|entry| &entry.record.source);
        Digest::of(
            json!([origin, provider.definition.resume_version, settings]).to_string().as_bytes(),
        )
    }

    /// Fails, with the reason, unless it takes jobs.
    pub fn check(&self) -> Result<()> {
        let problem = match self.switch {
            Switch::On => self.problem.as_deref(),
            Switch::Off => Some("the user has turned it off"),
            Switch::Removed => Some("the user has removed it"),
        };
        problem.map_or(Ok(()), |problem| {
            Err(Error::Invalid(format!("the media source {} cannot be used: {problem}", self.id)))
        })
    }
}

impl Home {
    /// The user's own scripts, and the default for each kind.
    pub(super) fn media_settings(&self) -> SettingsFiles {
        SettingsFiles::new(&self.media())
    }

    pub(super) fn own_sources(&self) -> Result<Vec<Source<'static>>> {
        script_sources(&self.media_settings().current()?, None)
    }
}

pub(super) fn saved_scripts(saved: &Saved) -> Result<Vec<Script>> {
    let listed = saved.value(SCRIPTS).and_then(Value::as_str).filter(|it| !it.trim().is_empty());
    let scripts = serde_json::from_str(listed.unwrap_or("[]")).map_err(|error| error.to_string());
    let scripts = scripts.and_then(|all: Vec<_>| {
        plugpen_manifest::bounds::count("scripts", all.len(), MAX_SCRIPTS).map(|()| all)
    });
    scripts.map_err(|problem| {
        Error::Invalid(format!("the setting {SCRIPTS:?} cannot be used: {problem}"))
    })
}

/// `runner` is the plugin that runs them, and its provider for that.
fn script_sources<'a>(
    saved: &Saved,
    runner: Option<(&'a Entry, &MediaProvider)>,
) -> Result<Vec<Source<'a>>> {
    let sources = saved_scripts(saved)?.into_iter().map(|script| {
        let (name, prefix) = (format!("script-{}", script.id), format!("script_{}__", script.id));
        let json = saved.secret(&format!("{prefix}{ENVIRONMENT}"));
        let environment = read_environment(json.as_deref().unwrap_or("{}"));
        let problem = script.check().and(environment.clone()).err();
        let environment = environment.unwrap_or_default();
        let active = Script { enabled: true, removed: false, ..script.clone() };
        let mut values = Map::from_iter([("scriptSource".into(), active.to_json())]);
        values.extend(json.map(|json| (ENVIRONMENT.into(), json.into())));
        let id = runner.map_or(name.clone(), |(entry, _)| format!("{}/{name}", entry.record.id));
        let provider = Provider {
            id: id.clone(),
            registered: runner.map(|(_, it)| it.id.to_string()).unwrap_or_default(),
            definition: Definition {
                id: name,
                label: script.label.clone(),
                kinds: script.kinds.clone(),
                resume_version: runner.map_or(1, |(_, it)| it.resume_version.get()),
            },
        };
        Source {
            label: script.label.clone(),
            entry: runner.map(|(entry, _)| entry),
            providers: vec![provider],
            switch: Switch::of(script.enabled, script.removed),
            problem: problem.map(|problem| format!("the script {problem}")),
            settings: EntrySettings { values, secrets: environment.values().cloned().collect() },
            shape: Shape::Script(script.into(), environment),
            id,
            prefix,
        }
    });
    Ok(sources.collect())
}

impl Entry {
    /// Its provider that runs the user's scripts, which is not listed itself.
    pub(super) fn script_provider(&self) -> Option<&MediaProvider> {
        let (kiki, _) = self.node()?;
        kiki.media_providers.iter().find(|it| Some(&it.id) == kiki.media_script_provider.as_ref())
    }

    /// What its providers can be configured with.
    pub(super) fn media_settings(&self) -> Result<&Settings> {
        self.node()
            .map_or_else(|| Ok(&self.plugin.extension()?.settings), |(it, _)| Ok(&it.settings))
    }

    pub(super) fn media_groups(&self) -> &[MediaSource] {
        self.node().map_or(&[], |(kiki, _)| &kiki.media_sources)
    }
}

impl Catalogue {
    pub(super) fn sources_of<'a>(&'a self, entry: &'a Entry) -> Result<Vec<Source<'a>>> {
        let declared = entry.plugin.package().map_or(&[][..], |it| it.manifest.media_providers());
        if declared.is_empty() {
            return Ok(Vec::new());
        }
        let (saved, runner) = (entry.plugin.settings.current()?, entry.script_provider());
        let mut sources = Vec::new();
        for group in entry.media_groups() {
            let members = declared.iter().filter(|it| group.provider_ids.contains(&it.id));
            let providers = members.map(|it| Provider::of(entry, it)).collect();
            sources.push(Source { providers, ..self.group(entry, group, &saved)? });
        }
        for provider in declared.iter().filter(|it| runner.is_none_or(|runner| runner.id != it.id))
        {
            if entry.media_groups().iter().all(|group| !group.provider_ids.contains(&provider.id)) {
                sources.push(single(entry, provider, &saved)?);
            }
        }
        if let Some(runner) = runner {
            sources.extend(script_sources(&saved, Some((entry, runner)))?);
        }
        Ok(sources)
    }

    /// Its settings are the defaults, then those of the plugin that it replaces, then its own.
    fn group<'a>(
        &self,
        entry: &'a Entry,
        group: &'a MediaSource,
        saved: &Saved,
    ) -> Result<Source<'a>> {
        let (prefix, declared) = (&*group.settings_prefix, entry.media_settings()?);
        let own_name = |key: &str| {
            let name = key.strip_prefix(prefix)?;
            (![ENABLED, REMOVED, CLEARED].contains(&name)).then(|| name.to_owned())
        };
        let defaults = declared.properties.iter();
        let mut values: Map<_, _> =
            defaults.filter_map(|(key, it)| own_name(key).zip(it.default.clone())).collect();
        let legacy = group.legacy_plugin_id.as_ref().and_then(|id| self.entry(id.as_str()).ok());
        // Only a Node plugin's, whose secrets any trusted entry could read for itself.
        let inherited = legacy.and_then(|it| it.entry_settings().ok()).unwrap_or_default();
        let cleared = cleared(saved, prefix);
        values.extend(inherited.values.into_iter().filter(|(key, _)| !cleared.contains(key)));
        let own = saved.in_clear(declared);
        values.extend(own.values.into_iter().filter_map(|(key, it)| Some((own_name(&key)?, it))));

        let id = format!("{}/{}", entry.record.id, &*group.id);
        let is_set = |name: &str| values.get(name).is_some_and(|value| value != "");
        let missing = group.required.iter().find(|name| !is_set(name)).map(|name| {
            format!("it needs the setting {name:?}; the user can save it with `plugpen media sources set {id} {name} -`")
        });
        let connection = is_set("connectionId").then(|| {
            format!("plugpen has no model connections; the user can run `plugpen media sources unset {id} connectionId`")
        });
        Ok(Source {
            problem: from_environment(saved, declared, prefix).or(connection).or(missing),
            label: group.label.to_string(),
            entry: Some(entry),
            shape: Shape::Group(group),
            prefix: prefix.into(),
            providers: Vec::new(),
            switch: Switch::saved(
                saved,
                prefix,
                legacy.is_none_or(|it| it.record.switches.best_position().is_on),
            ),
            settings: EntrySettings { values, secrets: [inherited.secrets, own.secrets].concat() },
            id,
        })
    }
}

/// The settings that a group does not take over from the plugin that it replaces.
pub(super) fn cleared(saved: &Saved, prefix: &str) -> Vec<String> {
    let listed = saved.value(&format!("{prefix}{CLEARED}")).and_then(Value::as_str);
    listed.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// Whether `key` is where the user's switch for a lone provider is kept, among its plugin's settings.
pub(crate) fn is_provider_switch(key: &str) -> bool {
    let name = key.strip_prefix(PROVIDER_PREFIX).and_then(|rest| rest.rsplit_once("__"));
    name.is_some_and(|(_, name)| [ENABLED, REMOVED].contains(&name))
}

fn single<'a>(entry: &'a Entry, provider: &MediaProvider, saved: &Saved) -> Result<Source<'a>> {
    let (declared, provider) = (entry.media_settings()?, Provider::of(entry, provider));
    let prefix = format!("{PROVIDER_PREFIX}{}__", provider.registered);
    let missing = saved.check(&entry.record.id, declared).err().map(|error| error.to_string());
    Ok(Source {
        id: provider.id.clone(),
        label: provider.definition.label.clone(),
        entry: Some(entry),
        shape: Shape::Single,
        providers: vec![provider],
        switch: Switch::saved(saved, &prefix, true),
        problem: from_environment(saved, declared, "").or(missing),
        settings: saved.in_clear(declared),
        prefix,
    })
}

fn from_environment(saved: &Saved, declared: &Settings, prefix: &str) -> Option<String> {
    let mut keys = declared.properties.keys().filter(|key| key.starts_with(prefix));
    let key = keys.find(|key| saved.variable(key).is_some())?;
    Some(format!(
        "it takes {key:?} from the environment, which the daemon that runs jobs does not get; the user can save the value itself"
    ))
}
