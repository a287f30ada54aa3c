//! Kimi CLI's custom tools: the Python classes that YAML specs name.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Folder;
use super::folder::is_spec;
use crate::{Declared, McpServer, Transport};

/// A class to import, and where to look for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct PythonTool {
    /// `module:Class`.
    pub entry: String,
    /// The folders of its spec and of those that it extends, and then its package's root.
    pub folders: Vec<PathBuf>,
}

impl PythonTool {
    /// The name by which a list of tools means the class `entry` of the plugin `owner`.
    pub fn spelling(owner: &str, entry: &str) -> String {
        format!("{owner}/{entry}")
    }
}

impl McpServer {
    /// The server that stands for these tools, under a name that none of `others` has.
    pub fn of_python(tools: Vec<PythonTool>, others: &[Self]) -> Self {
        let mut name = "python".to_owned();
        while others.iter().any(|other| other.name == name) {
            name += "-tools";
        }
        Self {
            name,
            transport: Transport::Python(tools),
            enabled: true,
            startup_timeout: None,
            tool_timeout: None,
            enabled_tools: None,
            disabled_tools: Vec::new(),
        }
    }
}

/// The server for the Python tools of the package at `root`, if it has any. It reads no Markdown agent.
pub(crate) fn python_server(root: &Path, declared: &Declared) -> Option<McpServer> {
    declared.agents.first()?;
    let folder = Folder::new(root, |_| false);
    let files =
        declared.agents.iter().flat_map(|place| folder.search(place.as_path(), &mut Vec::new()));
    let specs: Vec<_> = files.filter(|file| is_spec(file)).collect();
    let (agents, _) = folder.load(specs.iter().map(PathBuf::as_path));
    let mut tools: Vec<_> = agents.into_iter().flat_map(|agent| agent.python).collect();
    let mut seen = HashSet::new();
    tools.retain(|tool| seen.insert(tool.clone()));
    tools.iter_mut().for_each(|tool| tool.folders.push(folder.root().to_owned()));
    (!tools.is_empty()).then(|| McpServer::of_python(tools, &declared.mcp_servers))
}
