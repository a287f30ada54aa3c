//! Plugins' own MCP servers.
