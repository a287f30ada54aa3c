//! What a plugin's commands and texts are told of their surroundings, in their own host's words.

use std::path::{Path, PathBuf};

use plugpen_manifest::{Dialect, Settings};

use crate::Client;
use crate::catalogue::Entry;
use crate::error::Result;
use crate::home::create_private_folder;
use crate::host::Shared;
use crate::package::FILES;

impl Entry {
    /// The folder of its installed files.
    pub fn root(&self) -> PathBuf {
        self.plugin.copy.join(FILES)
    }

    /// The paths that a part written in `dialect` expects, by name. They hold nothing secret.
    pub fn variables(&self, host: &Shared, dialect: Dialect) -> Vec<(&'static str, String)> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let root = text(&self.root());
        match dialect {
            Dialect::Kimi => {
                let folder = |client: Client| Some(text(&client.folder(host.user_home.as_ref()?)));
                let homes =
                    [("KIMI_CODE_HOME", folder(Client::Kimi)), ("KIKI_HOME", folder(Client::Kiki))];
                let homes = homes.into_iter().filter_map(|(name, path)| Some((name, path?)));
                homes
                    .chain([("KIMI_PLUGIN_ROOT", root.clone()), ("KIKI_PLUGIN_ROOT", root)])
                    .collect()
            }
            Dialect::ClaudeCode => vec![
                ("CLAUDE_PLUGIN_ROOT", root),
                ("CLAUDE_PLUGIN_DATA", text(&self.program_data())),
                ("CLAUDE_PROJECT_DIR", text(&host.workspace.path)),
            ],
        }
    }

    /// What to add to the environment of a program that runs with full access.
    pub fn environment(&self, host: &Shared, dialect: Dialect) -> Result<Vec<(String, String)>> {
        let paths = self.variables(host, dialect).into_iter();
        let mut environment: Vec<_> = paths.map(|(name, value)| (name.to_owned(), value)).collect();
        if dialect == Dialect::ClaudeCode {
            create_private_folder(&self.program_data())?;
            let options = self.user_config()?.into_iter();
            environment.extend(options.map(|(key, value)| {
                (format!("CLAUDE_PLUGIN_OPTION_{}", key.to_ascii_uppercase()), value)
            }));
        }
        Ok(environment)
    }

    /// The values of `${user_config.KEY}`, secrets included. It fails if a required one is missing.
    pub fn user_config(&self) -> Result<Vec<(String, String)>> {
        let Some(settings) = self.options() else { return Ok(Vec::new()) };
        let saved = self.plugin.settings.current()?;
        saved.check(&self.record.id, settings)?;
        let values = settings.properties.iter();
        Ok(values.map(|(key, setting)| (key.clone(), saved.text(key, setting))).collect())
    }

    /// Whether the `userConfig` called `key` is sensitive.
    pub fn is_secret_option(&self, key: &str) -> bool {
        self.options().and_then(|all| all.properties.get(key)).is_some_and(|setting| setting.secret)
    }

    /// Each `user_config.KEY` that a text may hold, with its value.
    pub fn plain_settings(&self) -> Vec<(String, String)> {
        let Some(settings) = self.options() else { return Vec::new() };
        let saved = self.plugin.settings.current().unwrap_or_default();
        let plain = settings.properties.iter().filter(|(_, setting)| !setting.secret);
        plain
            .map(|(key, setting)| (format!("user_config.{key}"), saved.text(key, setting)))
            .collect()
    }

    /// Its `userConfig`, if it has any.
    fn options(&self) -> Option<&Settings> {
        let sets = self.plugin.package().ok()?.manifest.declared.iter();
        sets.map(|declared| &declared.settings).find(|settings| !settings.properties.is_empty())
    }

    /// Apart from `storage`, so that a sandboxed part cannot leave anything there to be run.
    pub(crate) fn program_data(&self) -> PathBuf {
        self.plugin.data.join("programs")
    }
}
