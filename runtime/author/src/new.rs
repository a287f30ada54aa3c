//! Makes a small working plugin from a template.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use plugpen_manifest::{ManifestFile, PluginId};
use serde_json::Value;

use crate::{Language, kit};

/// What the templates call their plugin.
const PLACEHOLDER: &str = "my-plugin";
const SCHEMA: &str = "./.plugpen-build/manifest.schema.json";
const IGNORED: &str = ".plugpen-build/\ntarget/\nnode_modules/\n__pycache__/\n.venv/\n.env\n/*.zip\n/*.zip.sha256\nplugin.wasm\n";

/// What a new plugin offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Tools for a model to call.
    Tool,
    /// A hook on an agent's events.
    Hook,
    /// A connection to a chat service.
    Im,
    /// A reader of another tool's conversations.
    Source,
    /// Instructions for a model, with no code.
    Skill,
}

impl Kind {
    fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl FromStr for Kind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut kinds = [Self::Tool, Self::Hook, Self::Im, Self::Source, Self::Skill].into_iter();
        let kind = kinds.find(|kind| kind.key().eq_ignore_ascii_case(name));
        kind.ok_or("write tool, hook, im, source or skill")
    }
}

/// Creates `folder`, with a plugin that is named after it. The folder must not exist.
pub fn create(folder: &Path, language: Language, kind: Kind) -> Result<PluginId> {
    let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
    let id = PluginId::try_from(name.into_owned()).map_err(Error::msg)?;
    if matches!(kind, Kind::Im | Kind::Source) && language != Language::Rust {
        bail!(
            "IM adapters and session sources can be written only in Rust for now, not in {language}; use --language rust"
        );
    }
    let cannot = || format!("cannot create {}", folder.display());
    fs::create_dir_all(folder.parent().unwrap_or(folder)).with_context(cannot)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} exists already, and was left as it is; choose another name", folder.display())
        }
        created => created.with_context(cannot)?,
    }
    let language = Some(language).filter(|_| kind != Kind::Skill);
    fill(folder, &id, language, kind).inspect_err(|_| drop(fs::remove_dir_all(folder)))?;
    Ok(id)
}

fn fill(folder: &Path, id: &PluginId, language: Option<Language>, kind: Kind) -> Result<()> {
    // Every language's plugin of one kind has the same manifest and passes the same cases.
    let own = language.map(|language| format!("{}/templates", language.key()));
    let sets = ["templates".into()].into_iter().chain(own);
    let parts: Vec<_> =
        sets.flat_map(|set| [format!("{set}/any"), format!("{set}/{}", kind.key())]).collect();
    let named = |text: &str| text.replace(PLACEHOLDER, id.as_str());
    for (path, content) in parts.iter().flat_map(|part| kit::files(part)) {
        kit::write(&folder.join(named(path)), named(content))?;
    }
    kit::write(&folder.join(".gitignore"), IGNORED)?;
    let ManifestFile { path, mut document } = ManifestFile::read(folder)?;
    document.shift_insert(0, "$schema".into(), SCHEMA.into());
    kit::write(&path, format!("{:#}\n", Value::Object(document)))?;
    kit::unpack(folder, language).map(drop)
}
