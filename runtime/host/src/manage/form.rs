//! A plugin's settings as a form. It never holds a secret.

use plugpen_manifest::{Setting, Settings};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::catalogue::Entry;
use crate::error::Result;
use crate::{Host, SettingInfo};

/// What can be configured, and what is saved.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Form {
    /// As under `settings` in a manifest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    /// What is saved, less the secrets.
    pub values: Map<String, Value>,
    /// The secrets that have a value.
    pub secrets_configured: Vec<String>,
    /// The settings for want of which calls fail.
    pub missing: Vec<String>,
    /// The settings that decide where the plugin may connect.
    pub origins: Vec<String>,
}

fn property(setting: &Setting) -> Value {
    let mut property = json!(setting);
    let is_said = |value: &Value| !value.is_null() && *value != json!([]);
    property.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| is_said(value)));
    property
}

impl Entry {
    pub(super) fn setting_names_origin(&self, key: &str) -> bool {
        self.plugin.extension().is_ok_and(|extension| extension.setting_names_origin(key))
    }
}

impl Host {
    /// A plugin's settings.
    pub fn form(&self, id: &str) -> Result<Form> {
        let (catalogue, infos) = (self.0.catalogue()?, self.settings(id)?);
        let entry = catalogue.entry(id)?;
        let manifest = &entry.plugin.package()?.manifest;
        let declared = manifest.settings().flat_map(|settings| &settings.properties);
        let properties: Map<_, _> = declared.map(|(key, it)| (key.clone(), property(it))).collect();
        let required: Vec<_> = manifest.settings().flat_map(Settings::required).collect();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let keys = |is_wanted: &dyn Fn(&SettingInfo) -> bool| {
            infos.iter().filter(|info| is_wanted(info)).map(|info| info.key.clone()).collect()
        };
        Ok(Form {
            schema: (!infos.is_empty()).then(|| json!({"schemaVersion": 1, "schema": schema})),
            values: infos
                .iter()
                .filter_map(|it| Some((it.key.clone(), it.value.clone()?)))
                .collect(),
            secrets_configured: keys(&|info| info.secret && (info.set || info.env.is_some())),
            missing: keys(&|info| info.missing),
            origins: keys(&|info| entry.setting_names_origin(&info.key)),
        })
    }

    /// Saves `values`, where `null` removes. If any is [refused](crate::Error::Refused), none is saved.
    pub fn submit_form(&self, id: &str, values: &Map<String, Value>) -> Result<Form> {
        self.save_settings(id, values)?;
        self.update_exports();
        self.form(id)
    }
}
