//! Changes to settings. Each is checked before any is saved, and no error repeats a value.

use std::collections::BTreeMap;
use std::fmt::Display;

use plugpen_manifest::{Manifest, Origin, Setting};
use serde_json::{Map, Value};

use super::{
    MAX_VALUE_BYTES, MIN_SECRET_BYTES, Secret, SettingInput, SettingsFiles, as_typed, store,
};
use crate::Host;
use crate::error::{Error, Result};

enum Edit {
    Unset,
    Value(Value),
    Secret(Secret),
}

/// One declared setting.
struct Field<'a> {
    key: &'a str,
    setting: &'a Setting,
    names_origin: bool,
}

impl<'a> Field<'a> {
    fn find(manifest: &'a Manifest, key: &'a str) -> Result<Self> {
        let setting = manifest.settings().find_map(|settings| settings.properties.get(key));
        let setting = setting.ok_or_else(|| {
            let known: Vec<_> = manifest.settings().flat_map(|it| it.properties.keys()).collect();
            let id = &manifest.metadata.id;
            Error::NotFound(format!("{id} has no such setting; it has {known:?}"))
        })?;
        let names_origin = manifest.extension.iter().any(|it| it.setting_names_origin(key));
        Ok(Self { key, setting, names_origin })
    }

    fn needs<T>(&self, what: impl Display) -> Result<T> {
        Err(Error::Invalid(format!("the setting {:?} needs {what}", self.key)))
    }

    fn edit(&self, input: SettingInput) -> Result<Edit> {
        let setting = self.setting;
        match input {
            SettingInput::Unset => Ok(Edit::Unset),
            SettingInput::Typed(typed) if typed.len() > MAX_VALUE_BYTES => {
                self.needs(format_args!("at most {MAX_VALUE_BYTES} bytes"))
            }
            SettingInput::Typed(typed) if setting.secret => match typed.trim() {
                secret if secret.len() < MIN_SECRET_BYTES => {
                    self.needs(format_args!("at least {MIN_SECRET_BYTES} characters"))
                }
                secret => Ok(Edit::Secret(Secret::Value(secret.to_owned()))),
            },
            SettingInput::Typed(typed) if self.names_origin && Origin::of_text(typed).is_none() => {
                self.needs("a URL with no user name, such as https://api.example.com")
            }
            SettingInput::Typed(typed) => match setting.parse(typed) {
                Some(value) => Ok(Edit::Value(value)),
                None => self.needs(setting.expected()),
            },
            SettingInput::Variable(_) if !setting.secret => {
                self.needs("a value; only a secret can come from the environment")
            }
            SettingInput::Variable(name)
                if name.is_empty()
                    || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') =>
            {
                self.needs("the name of a variable, such as GITHUB_TOKEN, and not its value")
            }
            SettingInput::Variable(name) => Ok(Edit::Secret(Secret::Env(name.to_owned()))),
        }
    }

    fn edit_to(&self, value: &Value) -> Result<Edit> {
        if value.is_null() || self.setting.secret && value == "" {
            Ok(Edit::Unset)
        } else if self.setting.accepts(value) {
            self.edit(SettingInput::Typed(&as_typed(value)))
        } else {
            self.needs(self.setting.expected())
        }
    }
}

impl SettingsFiles {
    fn apply(&self, key: &str, edit: Edit) -> Result<()> {
        let (values, secrets) = (self.values.path(), self.secrets.path());
        match edit {
            Edit::Unset => {
                store::<Value>(values, key, None).and(store::<Secret>(secrets, key, None))
            }
            Edit::Value(value) => store(values, key, Some(value)),
            Edit::Secret(secret) => store(secrets, key, Some(secret)),
        }
    }
}

impl Host {
    pub(crate) fn save_setting(&self, id: &str, key: &str, input: SettingInput) -> Result<()> {
        let (_lock, catalogue) = (self.0.home.lock()?, self.0.catalogue()?);
        let plugin = &catalogue.entry(id)?.plugin;
        plugin.settings.apply(key, Field::find(&plugin.package()?.manifest, key)?.edit(input)?)
    }

    /// Saves all of `values` or none. `null` removes, as does an empty secret.
    pub(crate) fn save_settings(&self, id: &str, values: &Map<String, Value>) -> Result<()> {
        let (_lock, catalogue) = (self.0.home.lock()?, self.0.catalogue()?);
        let plugin = &catalogue.entry(id)?.plugin;
        let manifest = &plugin.package()?.manifest;
        let (mut edits, mut refused) = (Vec::new(), BTreeMap::new());
        for (key, value) in values {
            match Field::find(manifest, key).and_then(|field| field.edit_to(value)) {
                Ok(edit) => edits.push((key, edit)),
                // Each of many strangers would repeat the whole list of settings.
                Err(error @ Error::NotFound(_)) => {
                    refused.insert(key.clone(), error.to_string());
                    break;
                }
                Err(error) => drop(refused.insert(key.clone(), error.to_string())),
            }
        }
        if !refused.is_empty() {
            return Err(Error::Refused(refused));
        }
        edits.into_iter().try_for_each(|(key, edit)| plugin.settings.apply(key, edit))
    }
}
