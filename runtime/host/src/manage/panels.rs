//! Plugins' panels, and what their pages may ask of the host.
//!
//! A panel is its plugin's own code. So it reaches only that plugin, and never widens its reach.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use plugpen_manifest::kiki::{Panel, PanelSlot};
use plugpen_manifest::{AccessLevel, Origin};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::panel_document;
use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::media::is_provider_switch;
use crate::{AuditRecord, Host, Status};

const REFUSAL_INTERVAL: Duration = Duration::from_secs(60);

/// A panel of a plugin that is on.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names are the manifest's keys")]
pub struct PanelInfo {
    pub plugin_id: String,
    pub id: String,
    pub label: String,
    pub slot: PanelSlot,
}

/// A request from a panel's page.
#[derive(Deserialize, JsonSchema)]
#[serde(tag = "method")]
pub enum Bridge {
    /// Asks the plugin's Node entry.
    #[serde(rename = "plugin.call")]
    Call {
        /// The entry's own name for it.
        action: String,
        /// Its arguments.
        #[serde(default)]
        args: Value,
    },
    /// Reads the plugin's settings, less its secrets.
    #[serde(rename = "plugin.settings.get")]
    GetSettings,
    /// Changes those that do not widen its reach.
    #[serde(rename = "plugin.settings.patch")]
    PatchSettings {
        /// `null` removes.
        values: Map<String, Value>,
    },
    /// Not provided.
    #[serde(rename = "plugin.models.list")]
    ListModels,
    /// Not provided.
    #[serde(rename = "session.summary")]
    SummariseSession,
    /// Not provided.
    #[serde(rename = "session.sendMessage")]
    SendMessage,
}

impl Entry {
    fn panels(&self) -> impl Iterator<Item = &Panel> {
        let kiki = self.plugin.package().into_iter().flat_map(|package| &package.manifest.kiki);
        kiki.flat_map(|kiki| &kiki.panels)
    }

    fn is_secret(&self, key: &str) -> bool {
        let package = self.plugin.package().into_iter();
        let mut settings = package.flat_map(|package| package.manifest.settings());
        settings.any(|settings| settings.properties.get(key).is_some_and(|it| it.secret))
    }

    /// A panel needs nobody to keep it asking, and could otherwise push all else out of the log.
    fn may_record_refusal(&self) -> bool {
        let mut last = self.plugin.panel_refused_at.lock();
        last.take_if(|time| time.elapsed() >= REFUSAL_INTERVAL);
        let is_due = last.is_none();
        last.get_or_insert_with(Instant::now);
        is_due
    }

    fn why_only_for_user(&self, key: &str, value: &Value) -> Option<&'static str> {
        let is_confined = self.record.current.access != AccessLevel::Full;
        if self.setting_names_origin(key) {
            Some("decides where the plugin may connect")
        } else if is_confined && self.is_secret(key) {
            Some("is a secret")
        } else if is_confined && value.as_str().and_then(Origin::of_text).is_some() {
            // Another version could take its origin from this setting, and find it filled in.
            Some("would hold a web address")
        } else {
            is_provider_switch(key).then_some("switches a media source")
        }
    }
}

impl Catalogue {
    fn panel(&self, id: &str, name: &str) -> Result<(&Entry, &Panel)> {
        let entry = self.usable_entry(id)?;
        let panel = entry.panels().find(|panel| &*panel.id == name);
        Ok((entry, panel.ok_or_else(|| Error::NotFound(format!("{id} has no panel {name:?}")))?))
    }
}

impl Host {
    /// The panels of the plugins that are on.
    pub fn panels(&self) -> Result<Vec<PanelInfo>> {
        let catalogue = self.0.catalogue()?;
        let all = catalogue.usable().flat_map(|entry| {
            entry.panels().map(|panel| PanelInfo {
                plugin_id: entry.record.id.to_string(),
                id: panel.id.to_string(),
                label: panel.label.to_string(),
                slot: panel.slot,
            })
        });
        Ok(all.collect())
    }

    /// A panel's page, whole. Show it only in a frame with `sandbox="allow-scripts"`.
    pub fn panel_document(&self, id: &str, panel: &str) -> Result<String> {
        let catalogue = self.0.catalogue()?;
        let (entry, panel) = catalogue.panel(id, panel)?;
        panel_document::assemble(entry, panel)
    }

    /// Answers the page of a panel. The caller, and never the page, says which panel that is.
    pub async fn bridge(&self, id: &str, panel: &str, request: Bridge) -> Result<Value> {
        let catalogue = self.0.catalogue()?;
        let (entry, _) = catalogue.panel(id, panel)?;
        let lacks = |words: &str| Err(Error::Unavailable(words.into()));
        match request {
            Bridge::Call { .. } if entry.node().is_none() => {
                lacks(&format!("{id} has no Node entry that runs, so nothing answers plugin.call"))
            }
            Bridge::Call { action, args } => self.panel_request(id, &action, args).await,
            Bridge::GetSettings => Ok(json!(self.form(id)?)),
            Bridge::PatchSettings { mut values } => {
                self.keep_to_panel(entry, &mut values)?;
                Ok(json!(self.submit_form(id, &values)?))
            }
            Bridge::ListModels => lacks("plugpen has no models of its own to list"),
            Bridge::SummariseSession | Bridge::SendMessage => lacks(
                "plugpen runs no conversation of its own, so a panel cannot read or write to one",
            ),
        }
    }

    /// Takes out what only the user may write. Changing any of that is refused and recorded.
    fn keep_to_panel(&self, entry: &Entry, values: &mut Map<String, Value>) -> Result<()> {
        let (saved, mut refused) = (entry.plugin.settings.current()?, BTreeMap::new());
        values.retain(|key, value| {
            let Some(why) = entry.why_only_for_user(key, value) else { return true };
            // A page that saves its whole form sends back what it was given.
            if entry.is_secret(key) || saved.value(key).unwrap_or(&Value::Null) != value {
                let words = format!("the setting {key:?} {why}, so only the user can change it");
                refused.insert(key.clone(), words);
            }
            false
        });
        let Some(first) = refused.values().next() else { return Ok(()) };
        let cause = plugpen_manifest::text::head(first, 256).into();
        let (id, copy) = (entry.record.id.as_str(), &entry.record.current);
        let event = AuditRecord::event(id, "panel:plugin.settings.patch", &entry.session, cause);
        let digest = copy.digest.as_str().into();
        if entry.may_record_refusal() {
            self.0.record(&AuditRecord { outcome: Status::Refused, digest, ..event })?;
        }
        Err(Error::Refused(refused))
    }
}
