//! Agents: Markdown files and YAML specs.
