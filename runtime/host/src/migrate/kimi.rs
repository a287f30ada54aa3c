//! Reads what Kimi Code has installed, or Kiki, which adds scopes, settings and data to its format.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use plugpen_manifest::PluginId;
use serde::Deserialize;
use serde_json::Value;

use super::files::{self, members};
use super::origin::Origin;
use super::settings::Values;
use super::{Found, Theirs, installed_copy};
use crate::Client;
use crate::scopes::Switches;

/// Each overrides those before it.
const SETTINGS_FILES: [&str; 3] =
    ["config.toml", "credentials.toml", "credentials/credentials.toml"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with \"id\"")]
struct Record {
    id: PluginId,
    root: Option<PathBuf>,
    original_source: Option<String>,
    #[serde(default)]
    enabled: bool,
    default_enabled: Option<bool>,
    #[serde(default)]
    capabilities: Value,
}

struct Reader<'a> {
    folder: &'a Path,
    settings: Result<Vec<Value>, String>,
    /// Each workspace's id, its folder if Kiki still lists it, and its switches.
    usage: Vec<(String, Value, Result<Value, String>)>,
}

pub(super) fn read(agent: Client, folder: &Path) -> Result<Vec<Found>, String> {
    let path = folder.join("plugins/installed.json");
    let list = files::json(&path)?;
    let records = match &list["plugins"] {
        _ if list.is_null() => return Ok(Vec::new()),
        Value::Array(records) if list["version"].as_u64().is_none_or(|it| it == 1) => records,
        _ => return Err(files::damaged(&path, "it is not a list of plugins of version 1")),
    };
    let mut reader = Reader { folder, settings: Ok(Vec::new()), usage: Vec::new() };
    if agent == Client::Kiki {
        reader.settings = SETTINGS_FILES.iter().map(|it| files::toml(&folder.join(it))).collect();
        reader.usage = usage(folder);
    }
    let found = records.iter().zip(1..).map(|(record, number)| Found {
        agent,
        name: record["id"].as_str().map_or_else(|| format!("record {number}"), str::to_owned),
        plugin: Record::deserialize(record)
            .map_err(|error| format!("its record in {} is damaged: {error}", path.display()))
            .and_then(|record| reader.plugin(record)),
    });
    Ok(found.collect())
}

fn usage(folder: &Path) -> Vec<(String, Value, Result<Value, String>)> {
    let known = files::json(&folder.join("workspaces.json")).unwrap_or_default();
    let documents = fs::read_dir(folder.join("plugin-usage")).into_iter().flatten().flatten();
    let read = documents.map(|file| {
        let id = file.file_name().to_string_lossy().into_owned();
        let root = known["workspaces"][&id]["root"].clone();
        (id, root, files::json(&file.path()))
    });
    read.collect()
}

impl Reader<'_> {
    fn plugin(&self, record: Record) -> Result<Theirs, String> {
        let Record { id, root, original_source, enabled, default_enabled, capabilities } = record;
        // A home that was moved or restored still names its copies by their old paths.
        let managed = self.folder.join("plugins/managed").join(id.as_str());
        let root = root.filter(|root| root.is_dir() || !managed.is_dir()).unwrap_or(managed);
        let (mut workspaces, mut notes) = (BTreeMap::new(), Vec::new());
        for (workspace, root, document) in &self.usage {
            match document.as_ref().map(|it| it["overrides"][id.as_str()].as_bool()) {
                Ok(None) => {}
                Ok(Some(_)) if root.is_null() => notes.push(format!(
                    "its switch for the workspace {workspace} was left, as workspaces.json gives no folder for that"
                )),
                Ok(Some(is_on)) => workspaces.extend(files::workspace(root).map(|it| (it, is_on))),
                Err(problem) => notes.push(format!("a workspace's switches were left: {problem}")),
            }
        }
        let servers = members(&capabilities["mcpServers"])
            .filter_map(|(name, server)| Some((name.clone(), server["enabled"].as_bool()?)));
        Ok(Theirs {
            root: installed_copy(&root, self.folder)?,
            origin: original_source.map_or(Origin::Unknown, |source| Origin::given(source, &id)),
            switches: Switches::new(enabled, default_enabled.unwrap_or(enabled), workspaces),
            servers: servers.collect(),
            settings: self.settings.as_ref().map(|all| values(all, &id)).map_err(String::clone),
            data: self.folder.join("plugins/data").join(id.as_str()),
            notes,
            id,
        })
    }
}

fn values(files: &[Value], id: &PluginId) -> Values {
    let mut values = Values::default();
    for (name, file) in SETTINGS_FILES.iter().zip(files) {
        for (key, value) in members(&file["plugin_settings"][id.as_str()]) {
            let marked = key.strip_prefix("plugin_").and_then(|rest| rest.strip_suffix("_secret"));
            // Kiki also keeps a plain setting among its credentials if its name looks like one.
            let is_secret = marked.is_some() || name.ends_with("credentials.toml");
            let kept = if is_secret { &mut values.secret } else { &mut values.plain };
            kept.insert(marked.unwrap_or(key).to_owned(), value.clone());
        }
    }
    values
}
