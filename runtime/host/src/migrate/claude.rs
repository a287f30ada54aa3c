//! Reads what Claude Code has installed. Its files name a plugin `NAME@MARKETPLACE`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plugpen_manifest::{ManifestFile, PluginId};
use serde_json::Value;

use super::files::{self, members};
use super::origin::Origin;
use super::settings::Values;
use super::{Found, Theirs, installed_copy};
use crate::Client;
use crate::scopes::Switches;

/// The first overrides the second.
const PROJECT_SETTINGS: [&str; 2] = [".claude/settings.local.json", ".claude/settings.json"];

struct Reader<'a> {
    folder: &'a Path,
    settings: Value,
    credentials: Result<Value, String>,
    marketplaces: Value,
    /// `.claude.json`, with each project's switches for servers.
    state: Value,
}

pub(super) fn read(folder: &Path) -> Result<Vec<Found>, String> {
    let path = folder.join("plugins/installed_plugins.json");
    let list = files::json(&path)?;
    if list.is_null() {
        return Ok(Vec::new());
    }
    if !list["plugins"].is_object() || list["version"].as_u64().is_some_and(|it| it > 2) {
        return Err(files::damaged(&path, "it is not a list of plugins of version 1 or 2"));
    }
    // It is beside the folder, unless a variable has moved that.
    let states = [folder.join(".claude.json"), folder.with_file_name(".claude.json")];
    let state = states.iter().find(|file| file.is_file()).and_then(|file| files::json(file).ok());
    let marketplaces = files::json(&folder.join("plugins/known_marketplaces.json"));
    let reader = Reader {
        folder,
        settings: files::json(&folder.join("settings.json"))?,
        credentials: files::json(&folder.join(".credentials.json")),
        marketplaces: marketplaces.unwrap_or_default(),
        state: state.unwrap_or_default(),
    };
    let found = members(&list["plugins"]).filter_map(|(key, installs)| {
        // Version 1 has one install of each plugin, and version 2 one for each scope.
        let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
        let plugin = (!installs.is_empty()).then(|| reader.plugin(key, installs))?;
        Some(Found { agent: Client::Claude, name: key.clone(), plugin })
    });
    Ok(found.collect())
}

fn is_for_project(install: &Value) -> bool {
    matches!(install["scope"].as_str(), Some("project" | "local"))
}

impl Reader<'_> {
    fn plugin(&self, key: &str, installs: &[Value]) -> Result<Theirs, String> {
        let (name, marketplace) = key.rsplit_once('@').unwrap_or((key, ""));
        let root = self.copy(installs)?;
        let manifest = ManifestFile::read(&root).map(|file| Value::from(file.document));
        let manifest = manifest.unwrap_or_default();
        let id = PluginId::nearest(manifest["name"].as_str().unwrap_or(name).trim());
        let mut notes = self.switched_servers(name);
        let options = |all: &Value| all.as_object().cloned().unwrap_or_default();
        let settings = self.credentials.as_ref().map(|credentials| Values {
            plain: options(&self.settings["pluginConfigs"][key]["options"]),
            secret: options(&credentials["pluginSecrets"][key]),
        });
        let data = key.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        Ok(Theirs {
            id: id.ok_or("its name has no Latin letter or digit")?,
            origin: origin(name, &self.marketplaces[marketplace]),
            switches: self.switches(key, installs, &mut notes),
            servers: BTreeMap::new(),
            settings: settings.map_err(String::clone),
            data: self.folder.join("plugins/data").join(data),
            root,
            notes,
        })
    }

    /// The user's own copy, or else the latest of a project's.
    fn copy(&self, installs: &[Value]) -> Result<PathBuf, String> {
        let copies = installs.iter().filter_map(|install| {
            let copy = installed_copy(install["installPath"].as_str()?.as_ref(), self.folder);
            Some(((copy.is_ok(), !is_for_project(install), install["lastUpdated"].as_str()), copy))
        });
        let best = copies.max_by_key(|(rank, _)| *rank);
        best.ok_or("its record in installed_plugins.json has no \"installPath\"")?.1
    }

    /// A project's files are read only where the user's own list has an install for that project.
    fn switches(&self, key: &str, installs: &[Value], notes: &mut Vec<String>) -> Switches {
        let choice = |settings: &Value| match &settings["enabledPlugins"][key] {
            // A list gives the versions that are wanted.
            Value::Array(_) => Some(true),
            other => other.as_bool(),
        };
        let is_users_on = choice(&self.settings).unwrap_or_default();
        let projects = installs.iter().filter(|install| is_for_project(install));
        let projects = projects.filter_map(|install| files::workspace(&install["projectPath"]));
        let workspaces = projects.map(|project| {
            let own = PROJECT_SETTINGS.iter().map(|file| files::json(&project.join(file)));
            let is_on = match own.collect::<Result<Vec<_>, _>>() {
                Ok(own) => own.iter().find_map(choice).unwrap_or(is_users_on),
                Err(problem) => {
                    notes.push(format!("it is off in one project, as {problem}"));
                    false
                }
            };
            (project, is_on)
        });
        let is_users = !installs.iter().all(is_for_project);
        Switches::new(true, is_users && is_users_on, workspaces.collect())
    }

    /// Claude Code switches a server in one project, and plugpen in all of them.
    fn switched_servers(&self, name: &str) -> Vec<String> {
        let prefix = format!("plugin:{name}:");
        let mut notes = Vec::new();
        for (project, state) in members(&self.state["projects"]) {
            let off = state["disabledMcpServers"].as_array().into_iter().flatten();
            notes.extend(off.filter_map(|it| it.as_str()?.strip_prefix(&prefix)).map(|server| {
                format!("Claude Code has its server {server} off in {project}, but it is on here; `plugpen mcp disable` turns it off in every workspace")
            }));
        }
        notes
    }
}

fn origin(entry: &str, marketplace: &Value) -> Origin {
    let text = |key: &str| marketplace["source"][key].as_str();
    let repository = |name: &str| {
        let tree = text("ref").map(|reference| format!("/tree/{reference}")).unwrap_or_default();
        format!("https://github.com/{}{tree}", name.trim_end_matches('/'))
    };
    let location = match text("source") {
        Some("github") => text("repo").map(repository),
        Some("git") => ["https://github.com/", "git@github.com:", "ssh://git@github.com/"]
            .iter()
            .find_map(|start| text("url")?.strip_prefix(start))
            .map(repository),
        Some("url") => text("url").map(str::to_owned),
        Some("directory" | "file") => text("path").map(str::to_owned),
        _ => None,
    };
    match (location, marketplace["installLocation"].as_str()) {
        (Some(location), Some(copy)) => {
            Origin::Listed { entry: entry.to_owned(), location, copy: copy.into() }
        }
        _ => Origin::Unknown,
    }
}
