//! Packages that need no manifest: one skill, a folder in Claude Code's layout, or Kimi CLI's tools.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::declared::{CLAUDE_MANIFEST, SKILL_FILES};
use crate::fields::Object;
use crate::files::resolve;
use crate::frontmatter::Document;
use crate::unsandboxed::has_command_tools;
use crate::{MANIFEST_FILES, ManifestFile, PluginId};

/// Where Kimi CLI keeps a plugin's manifest.
pub const KIMI_CLI_MANIFEST: &str = "plugin.json";
/// In hex, this fits an id.
const MAX_SPELLED_BYTES: usize = 27;

/// The manifest that a folder with none is given.
pub struct ImpliedManifest {
    /// Its path in the package.
    pub path: &'static str,
    /// Its text.
    pub content: String,
}

impl ImpliedManifest {
    /// `None` if `root` has a manifest, or is no package. `name` is used unless a skill names itself.
    pub fn of(root: &Path, name: &str) -> Option<Self> {
        if has_manifest(root) {
            return None;
        }
        if let Some(document) = kimi_cli_manifest(root) {
            return Some(Self {
                path: MANIFEST_FILES[0],
                content: format!("{:#}\n", Value::from(document)),
            });
        }
        let skill = skill_file(root);
        let is_skill = skill.is_some();
        if !is_skill && !has_claude_layout(root) {
            return None;
        }
        let skill = skill.and_then(|file| Document::read(&file).ok()).unwrap_or_default();
        // A name with no Latin letter or digit must still give an id of its own.
        let bytes = skill.text("name").unwrap_or(name).bytes().take(MAX_SPELLED_BYTES);
        let spelled = bytes.fold("plugin-".to_owned(), |id, byte| id + &format!("{byte:02x}"));
        let names = skill.text("name").into_iter().chain([name, &spelled]);
        let mut manifest = json!({"name": names.filter_map(PluginId::nearest).next()?});
        if let Some(description) = skill.text("description") {
            manifest["description"] = description.into();
        }
        let path = if is_skill { MANIFEST_FILES[0] } else { CLAUDE_MANIFEST };
        Some(Self { path, content: format!("{manifest:#}\n") })
    }
}

/// Whether `root` has a manifest or needs none.
pub fn is_package(root: &Path) -> bool {
    has_manifest(root)
        || skill_file(root).is_some()
        || has_claude_layout(root)
        || kimi_cli_manifest(root).is_some()
}

/// Other formats use that file's name too, and only Kimi CLI's has command tools.
fn kimi_cli_manifest(root: &Path) -> Option<Object> {
    let path = resolve(root, KIMI_CLI_MANIFEST.as_ref()).filter(|path| path.is_file())?;
    Some(ManifestFile::at(path).ok()?.document).filter(has_command_tools)
}

fn has_manifest(root: &Path) -> bool {
    MANIFEST_FILES.iter().any(|file| root.join(file).is_file())
}

/// A link could make the manifest quote a file from outside the package.
fn skill_file(folder: &Path) -> Option<PathBuf> {
    SKILL_FILES.iter().filter_map(|name| resolve(folder, name.as_ref())).find(|file| file.is_file())
}

/// `.mcp.json` alone is not enough, since any project may have one.
fn has_claude_layout(root: &Path) -> bool {
    let holds = |folder: &str, wanted: fn(&Path) -> bool| {
        fs::read_dir(root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| wanted(&entry.path()))
    };
    let is_markdown = |path: &Path| path.extension().is_some_and(|ending| ending == "md");
    root.join("hooks/hooks.json").is_file()
        || holds("skills", |skill| skill_file(skill).is_some())
        || holds("commands", is_markdown)
        || holds("agents", is_markdown)
}
