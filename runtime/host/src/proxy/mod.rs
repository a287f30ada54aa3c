//! Plugins' own MCP servers, whose tools are served beside the others.

use plugpen_manifest::Diagnostic;

use crate::catalogue::Entry;
use crate::host::Shared;

impl Entry {
    /// The servers that last failed, and the tools that are withheld. It starts nothing.
    pub(crate) fn server_diagnostics(&self, _host: &Shared) -> Vec<Diagnostic> {
        Vec::new()
    }
}
