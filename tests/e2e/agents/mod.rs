//! Agents in Markdown and YAML.
