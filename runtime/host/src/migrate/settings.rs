//! Saves another agent's settings for a plugin. No note or error repeats a value.

use std::path::Path;

use serde_json::{Map, Value};

use super::Theirs;
use super::data::{data_folder, relocated};
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::settings::as_typed;
use crate::{Client, Host, SettingInput};

#[derive(Default)]
pub(super) struct Values {
    pub plain: Map<String, Value>,
    /// Those that the agent treats as secrets.
    pub secret: Map<String, Value>,
}

impl Host {
    /// Returns what was left, and why.
    pub(super) fn carry_settings(
        &self,
        entry: &Entry,
        agent: Client,
        plugin: &Theirs,
    ) -> Result<Vec<String>> {
        let (id, manifest) = (entry.record.id.as_str(), &entry.plugin.package()?.manifest);
        if manifest.settings().all(|settings| settings.properties.is_empty()) {
            return Ok(Vec::new());
        }
        let Values { plain, secret } =
            plugin.settings.as_ref().map_err(|it| Error::Invalid(it.clone()))?;
        let (saved, mut notes) = (entry.plugin.settings.current()?, Vec::new());
        let plain = plain.iter().filter(|(key, _)| !secret.contains_key(*key));
        for (key, value) in plain.chain(secret).filter(|(_, value)| !value.is_null()) {
            let setting = manifest.settings().find_map(|settings| settings.properties.get(key));
            let reason = match setting {
                None => "the plugin has no such setting".into(),
                Some(_) if saved.holds(key) => "plugpen has a value for it already".into(),
                Some(setting) if !setting.secret && secret.contains_key(key) => {
                    "it was a secret, but the plugin does not mark it as one".into()
                }
                // Saving it would open that origin to the sandbox.
                Some(_) if manifest.extension.iter().any(|it| it.setting_names_origin(key)) => {
                    format!("only you can name an origin: `plugpen settings {id} set {key} URL`")
                }
                Some(_) if value.as_array().into_iter().flatten().any(|item| as_typed(item).contains(',')) => {
                    "plugpen keeps a list with commas between its items, and one of them holds a comma".into()
                }
                Some(_) => {
                    let mut typed = as_typed(value).to_string();
                    // Such as a prerequisite's program, which is copied with the rest of its data.
                    if let Some(moved) = relocated(Path::new(&typed), &plugin.data, &data_folder(entry, agent)?) {
                        typed = moved.to_string_lossy().into();
                    }
                    match self.save_setting(id, key, SettingInput::Typed(&typed)) {
                        Ok(()) => continue,
                        Err(Error::Invalid(problem)) => problem,
                        Err(error) => return Err(error),
                    }
                }
            };
            notes.push(format!("the setting {key:?} was not brought over: {reason}"));
        }
        Ok(notes)
    }
}
