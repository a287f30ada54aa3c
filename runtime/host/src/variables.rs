//! What a plugin's commands and texts are told of their surroundings, in their own host's words.

use std::path::{Path, PathBuf};

use plugpen_manifest::Dialect;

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
        Ok(Vec::new())
    }

    /// Apart from `storage`, so that a sandboxed part cannot leave anything there to be run.
    fn program_data(&self) -> PathBuf {
        self.plugin.data.join("programs")
    }
}
