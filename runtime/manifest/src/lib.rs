//! Turns a plugin's folder into a typed [`Manifest`] and [`Diagnostic`]s.
//!
//! Everything that a plugin asks for is parsed into a type here, at the edge, so that later layers
//! never interpret its strings. This crate has no engine, no network and no home.

mod access;
mod address;
pub mod agent;
pub mod bounds;
mod contribution;
mod declared;
mod dependency;
mod diagnostic;
mod extension;
mod fields;
mod files;
pub mod flow;
mod folder;
pub mod frontmatter;
pub mod hooks;
mod implied;
#[cfg(test)]
mod json_schema;
pub mod kiki;
mod limits;
mod metadata;
mod origin;
mod package;
mod scan;
mod schema;
mod secret;
mod settings;
pub mod shell;
pub mod skills;
pub mod text;
mod tool;
mod unsandboxed;

pub use access::{AccessLevel, Request};
pub use address::is_public;
pub use contribution::{Contribution, Kind};
pub use declared::{
    CommandLine, Declared, Dialect, Hook, HookEvent, Interface, Launch, McpServer, Program,
    ProgramKind, Remote, Transport,
};
pub use dependency::{VersionRange, is_newer};
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use extension::{Extension, Permissions, SandboxedHook};
pub use fields::Text;
pub use folder::{Access, FolderPermission, InnerPath};
pub use implied::{ImpliedManifest, KIMI_CLI_MANIFEST, is_package};
pub use limits::{Limit, Limits};
pub use metadata::{Metadata, PluginId};
pub use origin::{Origin, OriginSource};
pub use package::{MANIFEST_FILES, Manifest, ManifestFile};
pub use schema::{SchemaCost, has_bounded_cost};
pub use secret::{Place, SecretUse, Template};
pub use settings::{Setting, SettingType, Settings};
pub use tool::{FileArgument, Tool, ToolName};
pub use unsandboxed::Unsandboxed;

/// The JSON Schema of a manifest, for editors. It is generated from this crate's types.
pub const JSON_SCHEMA: &str = include_str!("../manifest.schema.json");
