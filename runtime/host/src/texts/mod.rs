//! Skills, commands and start-up text.

use serde_json::Value;

use crate::ServedTool;
use crate::call::Stop;
use crate::catalogue::Catalogue;
use crate::host::Shared;

/// The names of the served tools that deliver them, which no plugin's tool gets.
pub(crate) const TOOLS: [&str; 2] = ["plugpen_skill", "plugpen_flow"];

impl Catalogue {
    /// Those of [`TOOLS`] that have something to deliver.
    pub(crate) fn text_tools(&self, _host: &Shared) -> Vec<ServedTool> {
        Vec::new()
    }

    pub(crate) fn call_text_tool(
        &self,
        _host: &Shared,
        name: &str,
        _arguments: Value,
    ) -> Result<String, Stop> {
        Err(crate::Error::NotFound(format!("there is no tool called {name:?}")).into())
    }
}
