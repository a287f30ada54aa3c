mod hook;

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

pub use self::hook::SandboxedHook;
use crate::diagnostic::Report;
use crate::kiki::{Definition, ImAdapter, MediaProvider, SessionSource};
use crate::{
    FolderPermission, InnerPath, Limits, OriginSource, SecretUse, SettingType, Settings, Tool,
};

/// Agents cope with a few hundred tools in all, so no one plugin needs more.
pub(crate) const MAX_TOOLS: usize = 1000;
/// One for each event, and as many again for different tools.
const MAX_HOOKS: usize = 64;
/// The host compiles each, outside the sandbox.
const MAX_PATTERNS: usize = 512;
/// Each is a line that the user must read before agreeing.
const MAX_PERMISSIONS: usize = 256;

/// The manifest's `x-plugpen` object: a component, and all that it asks for.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"component\"")]
pub struct Extension {
    #[serde(default, rename = "schemaVersion")]
    _schema_version: SchemaVersion,
    /// The component's file in the package.
    pub component: InnerPath,
    /// Its tools. A plain component lists none.
    #[serde(default)]
    pub tools: Vec<Tool>,
    /// Its hooks, which can block an event or add context.
    #[serde(default)]
    pub hooks: Vec<SandboxedHook>,
    /// Its readers of other tools' conversations, which get none of its permissions.
    #[serde(default)]
    pub session_sources: Vec<SessionSource>,
    /// Its connections to chat services.
    #[serde(default)]
    pub im_adapters: Vec<ImAdapter>,
    /// Its makers of images, video and speech, which get its origins and no file.
    #[serde(default)]
    pub media_providers: Vec<MediaProvider>,
    /// What the user can configure.
    #[serde(default)]
    pub settings: Settings,
    /// What every call may reach.
    #[serde(default)]
    pub permissions: Permissions,
    /// What every call may use up.
    #[serde(default)]
    pub limits: Limits,
}

/// What every call of a plugin may reach, beside the files that its arguments name.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "an object such as {\"network\": [...]}")]
pub struct Permissions {
    /// Folders of the workspace.
    pub files: Vec<FolderPermission>,
    /// Where it may send HTTP requests and open WebSockets.
    pub network: Vec<OriginSource>,
    /// What is done with each secret setting.
    pub secrets: BTreeMap<String, SecretUse>,
    /// Whether it has a private folder.
    pub storage: bool,
    /// Whether its tools may send to the chats that are bound to their session.
    pub messages: bool,
    /// Whether its tools may start media jobs with the user's sources.
    pub media: bool,
}

/// Kiki's `schemaVersion`, of which there is only one.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "u64")]
pub(crate) struct SchemaVersion;

impl TryFrom<u64> for SchemaVersion {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!(
                "is {version}, but this plugpen knows only 1; write 1 or upgrade plugpen"
            )),
        }
    }
}

impl Extension {
    /// The manifest's key for this object.
    pub const KEY: &str = "x-plugpen";

    pub(crate) fn read(value: Value, report: &mut Report) -> Option<Self> {
        match serde_path_to_error::deserialize::<_, Self>(value) {
            Ok(extension) => {
                extension.check_tools(report);
                extension.check_hooks(report);
                check_ids(&extension.session_sources, "sessionSources", "sources", report);
                extension.check_im_adapters(report);
                extension.check_media(report);
                extension.settings.check(report);
                extension.check_permissions(report);
                Some(extension)
            }
            Err(error) => {
                let key = format!("{}.{}", Self::KEY, error.path());
                let problem = error.inner().to_string().replace("a sequence", "a list in [ ]");
                let fix = if problem.starts_with("missing field") { "; add that key" } else { "" };
                report.error(key.trim_end_matches('.'), format_args!("{problem}{fix}"));
                None
            }
        }
    }

    fn check_tools(&self, report: &mut Report) {
        if self.tools.len() > MAX_TOOLS {
            return report.error(
                "x-plugpen.tools",
                format_args!("has over {MAX_TOOLS} tools; split the plugin"),
            );
        }
        if self.patterns() > MAX_PATTERNS {
            report.error(
                "x-plugpen.tools",
                format_args!(
                    "has over {MAX_PATTERNS} patterns; check such text in the tool itself"
                ),
            );
        }
        let mut names = HashSet::new();
        for (index, tool) in self.tools.iter().enumerate() {
            let known = tool.parameters.get("properties").and_then(Value::as_object);
            for file in tool
                .files
                .iter()
                .filter(|file| known.is_some_and(|known| !known.contains_key(&file.name)))
            {
                let problem = format!(
                    "\"$.{}\" is not among the tool's parameters; check its spelling",
                    file.name
                );
                report.warn(&format!("x-plugpen.tools[{index}].accesses"), problem);
            }
            if !names.insert(tool.name.as_str()) {
                let problem = format!("\"{}\" is used twice; rename one of the tools", tool.name);
                report.error(&format!("x-plugpen.tools[{index}].name"), problem);
            }
        }
    }

    fn check_hooks(&self, report: &mut Report) {
        if self.hooks.len() > MAX_HOOKS {
            let problem = format!("has over {MAX_HOOKS} hooks; join their matchers with |");
            report.error("x-plugpen.hooks", problem);
        }
    }

    fn check_im_adapters(&self, report: &mut Report) {
        check_ids(&self.im_adapters, "imAdapters", "adapters", report);
        for (index, adapter) in self.im_adapters.iter().enumerate().take(ImAdapter::LIMIT) {
            if let Err(problem) = adapter.check_alone() {
                report.error(&format!("x-plugpen.imAdapters[{index}]"), problem);
            }
        }
    }

    fn check_media(&self, report: &mut Report) {
        check_ids(&self.media_providers, "mediaProviders", "providers", report);
        if let Some(index) = self.media_providers.iter().position(|it| it.kinds.is_empty()) {
            report.error(&format!("x-plugpen.mediaProviders[{index}]"), "has no \"kinds\"");
        }
        let taker = self.tools.iter().position(|tool| tool.media_inputs);
        if let Some(index) = taker.filter(|_| !self.permissions.media) {
            let problem = "can start no job until \"permissions\" has \"media\": true";
            report.warn(&format!("x-plugpen.tools[{index}].mediaInputs"), problem);
        }
    }

    fn check_permissions(&self, report: &mut Report) {
        let Permissions { files, network, secrets, .. } = &self.permissions;
        if files.len() + network.len() + secrets.len() > MAX_PERMISSIONS {
            let problem = format!(
                "has over {MAX_PERMISSIONS} entries; ask for a parent folder or a wildcard"
            );
            return report.error("x-plugpen.permissions", problem);
        }
        for (index, source) in network.iter().enumerate() {
            self.check_origin(source, &format!("x-plugpen.permissions.network[{index}]"), report);
        }
        for (name, usage) in secrets {
            let key = format!("x-plugpen.permissions.secrets.{name}");
            if !self.settings.properties.get(name).is_some_and(|setting| setting.secret) {
                report.error(&key, "must name a setting that has \"secret\": true");
            }
            if let SecretUse::Sent { origin, .. } = usage {
                self.check_origin(origin, &format!("{key}.origin"), report);
                if !network.iter().any(|source| source.includes(origin)) {
                    report.warn(
                        &key,
                        format_args!("is never sent until {origin} is also under \"network\""),
                    );
                }
            }
        }
        for (name, setting) in &self.settings.properties {
            if setting.secret && !secrets.contains_key(name) {
                let key = format!("x-plugpen.settings.schema.properties.{name}");
                report.warn(&key, "is never used; say where it goes under \"permissions.secrets\"");
            }
        }
    }

    fn check_origin(&self, source: &OriginSource, key: &str, report: &mut Report) {
        if let OriginSource::Setting { setting: name } = source {
            let setting = self.settings.properties.get(name);
            if !setting
                .is_some_and(|setting| setting.kind == SettingType::String && !setting.secret)
            {
                report.error(
                    key,
                    format_args!("{name:?} must be a string setting that is not secret"),
                );
            }
        }
    }

    /// How many regular expressions the tools' schemas hold.
    pub fn patterns(&self) -> usize {
        self.tools.iter().map(|tool| tool.cost.patterns).sum()
    }

    /// Whether the value of the setting `name` decides where requests may go.
    pub fn setting_names_origin(&self, name: &str) -> bool {
        let secret_origins = self.permissions.secrets.values().filter_map(|usage| match usage {
            SecretUse::Sent { origin, .. } => Some(origin),
            SecretUse::Revealed => None,
        });
        let mut sources = self.permissions.network.iter().chain(secret_origins);
        sources.any(|source| matches!(source, OriginSource::Setting { setting } if setting == name))
    }
}

fn check_ids<T: Definition>(list: &[T], key: &str, plural: &str, report: &mut Report) {
    if list.len() > T::LIMIT {
        let problem = format!("has over {} {plural}; split the plugin", T::LIMIT);
        return report.error(&format!("x-plugpen.{key}"), problem);
    }
    let mut ids = HashSet::new();
    for (index, id) in list.iter().map(Definition::id).enumerate() {
        if !ids.insert(id) {
            let problem = format!("\"{id}\" is used twice; rename one of the {plural}");
            report.error(&format!("x-plugpen.{key}[{index}].id"), problem);
        }
    }
}
