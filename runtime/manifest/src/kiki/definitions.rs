//! The shapes of what `x-kiki` lists.

#![expect(missing_docs, reason = "the fields and cases are the manifest's own")]

use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::extension::SchemaVersion;
use crate::fields::{Object, Text};
use crate::{InnerPath, PluginId, ToolName};

/// The id of one of a plugin's parts.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Slug(String);

impl TryFrom<String> for Slug {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        if id.contains('_') || PluginId::try_from(id.clone()).is_err() {
            return Err(format!("{id:?} must be up to 64 lower-case letters, digits and '-'"));
        }
        Ok(Self(id))
    }
}

impl std::ops::Deref for Slug {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// What the author says that the entry does. Nothing holds it to that.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "an object")]
pub struct StatedPermissions {
    pub fs: Option<FileReach>,
    pub net: Vec<String>,
    pub exec: Vec<String>,
    pub secrets: bool,
    pub ui_panel: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FileReach {
    Workspace,
    Outside,
}

/// A tool that the entry registers.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(expecting = "an object with \"name\" and \"description\"")]
pub struct NodeTool {
    pub name: ToolName,
    pub description: String,
    /// Its other keys as written, since what the entry registers must equal them.
    #[serde(flatten)]
    pub definition: Object,
}

/// A page that a manager shows.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with \"id\"")]
pub struct Panel {
    pub id: Slug,
    pub label: Text<64>,
    pub slot: PanelSlot,
    pub path: InnerPath,
    #[serde(default)]
    pub assets: Vec<InnerPath>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PanelSlot {
    Sidebar,
    Workspace,
    Settings,
}

/// A command whose text is in the manifest.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with \"name\"")]
pub struct InlineCommand {
    pub name: Slug,
    pub description: Text<240>,
    pub prompt: Text<16_384>,
}

/// Colours and fonts for a manager.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with \"id\"")]
pub struct Theme {
    pub id: Slug,
    pub label: Text<64>,
    pub base: ThemeBase,
    pub path: InnerPath,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ThemeBase {
    Light,
    Dark,
}

/// A connection to a chat service.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"id\"")]
pub struct ImAdapter {
    #[serde(default, rename = "schemaVersion")]
    _schema_version: SchemaVersion,
    pub id: Slug,
    pub label: Text<128>,
    pub inbound: bool,
    pub outbound: bool,
    pub listener_realm: Option<Text<512>>,
    pub max_inbound_bytes: NonZeroU32,
    pub text_limit: Option<NonZeroU32>,
    pub min_send_interval_ms: Option<u16>,
    pub supports_edit: Option<bool>,
    pub supports_buttons: Option<bool>,
    pub supports_mentions: Option<bool>,
    pub supports_reply: Option<bool>,
    pub supports_history: Option<bool>,
    pub media_capabilities: Vec<MediaCapability>,
}

/// A kind of attachment that an IM adapter can send.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"kind\"")]
pub struct MediaCapability {
    pub kind: Text<128>,
    pub mime_types: Option<Vec<Text<128>>>,
    pub max_bytes: Option<NonZeroU64>,
    pub rendering: Option<Text<128>>,
}

/// A reader of another tool's conversations.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"id\"")]
pub struct SessionSource {
    #[serde(default, rename = "schemaVersion")]
    _schema_version: SchemaVersion,
    pub id: Slug,
    pub label: Text<100>,
    pub format_version: Text<100>,
}

/// A maker of images, video or speech.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"id\"")]
pub struct MediaProvider {
    #[serde(default, rename = "schemaVersion")]
    _schema_version: SchemaVersion,
    pub id: Slug,
    pub label: Text<256>,
    pub kinds: Vec<MediaKind>,
    pub resume_version: NonZeroU32,
    pub connection_setting: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MediaKind {
    Image,
    Video,
    Tts,
}

impl std::fmt::Display for MediaKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Media providers that share the settings with one prefix.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"id\"")]
pub struct MediaSource {
    pub id: Slug,
    pub label: Text<256>,
    pub provider_ids: Vec<Slug>,
    pub settings_prefix: Text<64>,
    pub legacy_plugin_id: Option<PluginId>,
    #[serde(default)]
    pub required: Vec<String>,
}

/// Something outside the package that the plugin relies on.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"id\"")]
pub struct Prerequisite {
    pub id: Slug,
    pub kind: PrerequisiteKind,
    pub required: bool,
    pub provider: Option<String>,
    pub execution_host: Option<String>,
    pub version: Option<String>,
    pub setting: Option<String>,
    #[serde(default)]
    pub depends_on: Vec<Slug>,
    #[serde(default)]
    pub capability_impact: Vec<Text<64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PrerequisiteKind {
    HostCapability,
    Daemon,
    BrowserExtension,
    Executable,
    Configuration,
}
