//! What is installed, for people and for agents. Nothing here compiles or runs anything.

use std::fs;
use std::sync::Arc;

use plugpen_manifest::{Access, Diagnostic, FileArgument, Tool};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::catalogue::Entry;
use crate::error::Result;
use crate::install::asks;
use crate::{AccessLevel, Ask, Host, Rule};

/// Whether an installed copy can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It can.
    Ok,
    /// It contributes nothing, and its diagnostics say why.
    Error,
}

/// One line of the list of plugins.
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "the names and types say it")]
pub struct PluginSummary {
    pub id: String,
    pub version: Option<String>,
    pub enabled: bool,
    pub state: State,
    pub access: AccessLevel,
}

/// All that is known of an installed plugin.
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "the rest are said by their names")]
pub struct PluginInfo {
    #[serde(flatten)]
    pub summary: PluginSummary,
    pub description: Option<String>,
    pub source: String,
    /// The SHA-256 of the installed files.
    pub digest: String,
    pub diagnostics: Vec<Diagnostic>,
    pub tools: Vec<ToolInfo>,
    /// What its manifest asks for.
    pub permissions: Vec<Ask>,
    /// What the user has granted and revoked since.
    pub rules: Vec<Rule>,
}

/// A tool's definition.
#[derive(Clone, Debug, Serialize)]
#[expect(missing_docs, reason = "the names are the manifest's keys")]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    pub parameters: Arc<Map<String, Value>>,
    /// The arguments that name files.
    pub files: Vec<FileArgument>,
}

impl From<&Tool> for ToolInfo {
    fn from(tool: &Tool) -> Self {
        let Tool { name, description, parameters, files, .. } = tool.clone();
        Self { name: name.to_string(), description, parameters, files }
    }
}

/// A tool as an agent sees it.
#[derive(Debug)]
pub struct ServedTool {
    /// Its definition, under the name to give [`Host::call_served`].
    pub tool: ToolInfo,
    /// The sandbox lets it change nothing: no file, no storage, and no request that could.
    pub read_only: bool,
    /// It can reach other machines.
    pub open_world: bool,
}

fn summary(entry: &Entry) -> PluginSummary {
    let record = &entry.record;
    PluginSummary {
        id: record.id.to_string(),
        version: record.version.clone(),
        enabled: record.enabled,
        state: if entry.plugin.package().is_ok() { State::Ok } else { State::Error },
        access: record.access,
    }
}

impl Host {
    /// The installed plugins.
    pub fn list(&self) -> Result<Vec<PluginSummary>> {
        Ok(self.0.catalogue()?.entries.iter().map(summary).collect())
    }

    /// One installed plugin.
    pub fn info(&self, id: &str) -> Result<PluginInfo> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let package = entry.plugin.package();
        Ok(PluginInfo {
            summary: summary(entry),
            description: package
                .as_ref()
                .ok()
                .and_then(|package| package.manifest.metadata.description.clone()),
            source: entry.record.source.clone(),
            digest: entry.record.digest.to_string(),
            tools: entry.plugin.tools().iter().map(ToolInfo::from).collect(),
            permissions: entry.plugin.extension().map(asks).unwrap_or_default(),
            rules: entry.record.rules.clone(),
            diagnostics: package
                .map_or_else(|errors| errors.0, |package| package.manifest.warnings.clone()),
        })
    }

    /// The tools of the enabled plugins.
    pub fn served_tools(&self) -> Result<Vec<ServedTool>> {
        let catalogue = self.0.catalogue()?;
        let mut served = Vec::new();
        for (index, entry) in
            catalogue.entries.iter().enumerate().filter(|(_, entry)| entry.record.enabled)
        {
            let (changes, open_world) = entry.effects(&self.0);
            for (tool, name) in entry.plugin.tools().iter().zip(catalogue.names().of_plugin(index))
            {
                let read_only =
                    !changes && tool.files.iter().all(|file| file.access == Access::Read);
                served.push(ServedTool {
                    tool: ToolInfo { name: name.clone(), ..tool.into() },
                    read_only,
                    open_world,
                });
            }
        }
        Ok(served)
    }

    /// What a plugin's recent calls logged and printed.
    pub fn log(&self, id: &str) -> Result<String> {
        let files = self.0.catalogue()?.entry(id)?.plugin.log.files()?;
        // A file may have been rotated away since it was listed.
        let bytes: Vec<_> = files.iter().flat_map(fs::read).flatten().collect();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
