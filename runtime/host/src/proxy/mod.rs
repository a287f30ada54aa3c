//! Plugins' own MCP servers, served as part of ours.
