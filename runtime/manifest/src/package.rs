use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::diagnostic::Report;
use crate::{Diagnostic, Diagnostics, Extension, Metadata, text};

/// Where a package's manifest may be, in the order of look-up.
pub const MANIFEST_FILES: [&str; 3] =
    ["kimi.plugin.json", ".kimi-plugin/plugin.json", ".claude-plugin/plugin.json"];

/// Real manifests with a hundred tools stay under a tenth of this.
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

/// Contributions that other hosts act on and plugpen does not.
const INACTIVE_KEYS: [&str; 9] = [
    "skills",
    "commands",
    "agents",
    "hooks",
    "mcpServers",
    "sessionStart",
    "systemPrompt",
    "systemPromptPath",
    "x-kiki",
];

/// A manifest as JSON, before anything in it is interpreted.
#[derive(Clone, Debug)]
pub struct ManifestFile {
    /// Where it is, for messages and for writing it back.
    pub path: PathBuf,
    /// Its top-level object.
    pub document: Map<String, Value>,
}

impl ManifestFile {
    /// Finds and reads the manifest of the package at `root`.
    pub fn read(root: &Path) -> Result<Self, Diagnostics> {
        let found = MANIFEST_FILES.iter().map(|name| root.join(name)).find(|path| path.is_file());
        let path = found.ok_or_else(|| {
            Diagnostics::error(format!(
                "{} is not a plugin: it has no {}; name the folder that holds that file",
                root.display(),
                MANIFEST_FILES[0],
            ))
        })?;
        let mut bytes = Vec::with_capacity(4096);
        File::open(&path)
            .and_then(|file| file.take(MAX_MANIFEST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Diagnostics::error(format!("{}: {error}", path.display())))?;
        Self::parse(path, &bytes)
    }

    /// Parses `bytes`, naming `path` in any error.
    pub fn parse(path: PathBuf, bytes: &[u8]) -> Result<Self, Diagnostics> {
        let fail = |problem: &str| Diagnostics::error(format!("{}: {problem}", path.display()));
        if bytes.len() as u64 > MAX_MANIFEST_BYTES {
            return Err(fail(&format!("is over the limit of {} MiB", MAX_MANIFEST_BYTES >> 20)));
        }
        let content = text::decode(bytes).ok_or_else(|| fail("is not UTF-8; save it as UTF-8"))?;
        match serde_json::from_str(&content) {
            Ok(Value::Object(document)) => Ok(Self { path, document }),
            Ok(_) => Err(fail("must hold one JSON object, such as {\"name\": \"table-audit\"}")),
            Err(error) => Err(fail(&format!(
                "is not valid JSON: {error}; JSON takes straight double quotes, and no comments or trailing commas"
            ))),
        }
    }
}

/// A usable plugin, as its manifest describes it.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Its name, version and the like.
    pub metadata: Metadata,
    /// Its component and what that asks for.
    pub extension: Option<Extension>,
    /// The parts of the manifest that have no effect.
    pub warnings: Vec<Diagnostic>,
}

impl Manifest {
    /// Reads the manifest of the package at `root`.
    pub fn load(root: &Path) -> Result<Self, Diagnostics> {
        ManifestFile::read(root)?.try_into()
    }
}

impl TryFrom<ManifestFile> for Manifest {
    type Error = Diagnostics;

    fn try_from(ManifestFile { path, mut document }: ManifestFile) -> Result<Self, Diagnostics> {
        let mut report = Report { file: &path.to_string_lossy(), items: Vec::new() };
        let metadata = Metadata::read(&document, &mut report);
        let extension = document
            .shift_remove(Extension::KEY)
            .and_then(|value| Extension::read(value, &mut report));
        for key in document.keys() {
            let letters = key.to_lowercase().replace(['-', '_', ' '], "");
            if matches!(letters.as_str(), "xplugpen" | "plugpen") {
                report.error(key, format_args!("must be spelled \"{}\"", Extension::KEY));
            } else if matches!(key.as_str(), "component" | "tools" | "permissions" | "limits") {
                report.warn(
                    key,
                    format_args!("has no effect here; move it into \"{}\"", Extension::KEY),
                );
            } else if INACTIVE_KEYS.contains(&key.as_str()) {
                report.warn(key, "has no effect: plugpen runs only the tools of a component");
            }
        }
        match metadata {
            Some(metadata) if !report.has_errors() => {
                Ok(Self { metadata, extension, warnings: report.items })
            }
            _ => Err(Diagnostics(report.items)),
        }
    }
}
