use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::declared::CLAUDE_MANIFEST;
use crate::diagnostic::Report;
use crate::fields::Object;
use crate::files::{Files, read_json_bytes};
use crate::kiki::{ImAdapter, Kiki, MediaProvider, SessionSource};
use crate::unsandboxed::{self, Unsandboxed, has_command_tools};
use crate::{
    Declared, Diagnostic, Diagnostics, Dialect, Extension, McpServer, Metadata, PluginId, Settings,
    VersionRange, agent, dependency, text,
};

/// Where a package's manifest may be, in the order of look-up.
pub const MANIFEST_FILES: [&str; 3] =
    ["kimi.plugin.json", ".kimi-plugin/plugin.json", ".claude-plugin/plugin.json"];

/// Real manifests with a hundred tools stay under a tenth of this.
pub(crate) const MAX_MANIFEST_BYTES: u64 = 4 << 20;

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
                "{} is not a plugin: it has no {}, {CLAUDE_MANIFEST} or SKILL.md; name the folder that holds one",
                root.display(),
                MANIFEST_FILES[0],
            ))
        })?;
        Self::at(path)
    }

    /// Reads the manifest at `path`.
    pub fn at(path: PathBuf) -> Result<Self, Diagnostics> {
        let bytes = read_json_bytes(&path)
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
    /// Its Node entry and Kiki's other contributions.
    pub kiki: Option<Kiki>,
    /// Its tools, if it has no component.
    pub unsandboxed: Unsandboxed,
    /// Its skills, hooks and the like: one set for each dialect that it has a manifest in.
    pub declared: Vec<Declared>,
    /// The plugins that it needs.
    pub dependencies: BTreeMap<PluginId, VersionRange>,
    /// The parts of the manifest that have no effect.
    pub warnings: Vec<Diagnostic>,
    root: Option<PathBuf>,
    python: OnceLock<Vec<(McpServer, Dialect)>>,
}

impl Manifest {
    /// Each set of settings that it declares. No name is in two of them.
    pub fn settings(&self) -> impl Iterator<Item = &Settings> {
        let own = self.extension.iter().map(|extension| &extension.settings);
        let entrys =
            self.kiki.iter().filter(|_| self.extension.is_none()).map(|kiki| &kiki.settings);
        own.chain(entrys).chain(self.declared.iter().map(|declared| &declared.settings))
    }

    /// The sources of conversations that it runs.
    pub fn session_sources(&self) -> &[SessionSource] {
        if let Some(extension) = &self.extension {
            return &extension.session_sources;
        }
        self.kiki
            .as_ref()
            .filter(|kiki| kiki.entry.is_some())
            .map_or(&[], |kiki| &kiki.session_sources)
    }

    /// The connections to chat services that it runs.
    pub fn im_adapters(&self) -> &[ImAdapter] {
        if let Some(extension) = &self.extension {
            return &extension.im_adapters;
        }
        self.kiki.as_ref().filter(|kiki| kiki.entry.is_some()).map_or(&[], |kiki| &kiki.im_adapters)
    }

    /// The makers of images, video and speech that it runs.
    pub fn media_providers(&self) -> &[MediaProvider] {
        if let Some(extension) = &self.extension {
            return &extension.media_providers;
        }
        self.kiki
            .as_ref()
            .filter(|kiki| kiki.entry.is_some())
            .map_or(&[], |kiki| &kiki.media_providers)
    }

    /// For each dialect whose agents name Python tools, the server that stands for them.
    ///
    /// The first call searches the folders of agents, so the package must still be where it was.
    pub fn python_servers(&self) -> &[(McpServer, Dialect)] {
        let server = |set| Some((agent::python_server(self.root.as_ref()?, set)?, set.dialect));
        self.python.get_or_init(|| self.declared.iter().filter_map(server).collect())
    }

    /// Reads the manifest of the package at `root`.
    pub fn load(root: &Path) -> Result<Self, Diagnostics> {
        Self::new(ManifestFile::read(root)?, root)
    }

    /// Interprets `file` for the package whose files are at `root`, which no message shows.
    pub fn new(file: ManifestFile, root: &Path) -> Result<Self, Diagnostics> {
        Self::read(file, Files(Some(root)))
    }

    fn read(
        ManifestFile { path, mut document }: ManifestFile,
        files: Files,
    ) -> Result<Self, Diagnostics> {
        let report = &mut Report { file: &path.to_string_lossy(), items: Vec::new() };
        let found = MANIFEST_FILES.into_iter().find(|name| files.has_file(name));
        let is_claude = found.map_or(&*path, Path::new).ends_with(CLAUDE_MANIFEST);
        let dialect = if is_claude { Dialect::ClaudeCode } else { Dialect::Kimi };
        let metadata = Metadata::read(&document, dialect, report);
        let mut dependencies = BTreeMap::new();
        let [extension, kiki] = [Extension::KEY, Kiki::KEY].map(|key| {
            let mut value = document.shift_remove(key)?;
            dependency::take(&mut value, key, &mut dependencies, report);
            Some(value)
        });
        let has_component = extension.is_some();
        let extension = extension.and_then(|value| Extension::read(value, report));
        let kiki = kiki.and_then(|value| Kiki::read(value, has_component, files, report));
        let mut unsandboxed = Unsandboxed::default();
        if !has_component {
            unsandboxed = Unsandboxed::read(&document, kiki.as_ref(), report);
            if has_command_tools(&document) {
                document.shift_remove(unsandboxed::KEY);
            }
        }
        check_misplaced_keys(&document, dialect, report);
        let mut declared = read_declared(&document, dialect, files, report);
        // A component's secret is bound to its one origin, and no other part may name it.
        let own = extension.iter().map(|it| &it.settings).chain(kiki.iter().map(|it| &it.settings));
        for name in own.flat_map(|settings| settings.properties.keys()) {
            if declared.iter_mut().any(|set| set.settings.properties.remove(name).is_some()) {
                report.left_out(
                    &format!("userConfig.{name}"),
                    "is also a setting of its component or entry",
                );
            }
        }
        let usable = metadata.filter(|_| !report.has_errors());
        let warnings = std::mem::take(&mut report.items);
        match usable {
            Some(metadata) => Ok(Self {
                metadata,
                extension,
                kiki,
                unsandboxed,
                declared,
                dependencies,
                warnings,
                root: files.0.map(Into::into),
                python: OnceLock::new(),
            }),
            None => Err(Diagnostics(warnings)),
        }
    }
}

/// Parses without looking at the disk, so it misses all that is found by convention or kept in
/// another file. Consent must rest on [`Manifest::new`].
impl TryFrom<ManifestFile> for Manifest {
    type Error = Diagnostics;

    fn try_from(file: ManifestFile) -> Result<Self, Diagnostics> {
        Self::read(file, Files(None))
    }
}

fn read_declared(
    document: &Object,
    dialect: Dialect,
    files: Files,
    report: &mut Report,
) -> Vec<Declared> {
    if dialect == Dialect::ClaudeCode {
        return vec![Declared::read_claude(document, files, report)];
    }
    let mut sets = vec![Declared::read_kimi(document, files, report)];
    if let Some(path) = files.find(CLAUDE_MANIFEST) {
        files.with_json(&path, CLAUDE_MANIFEST, report, |second, report| match second {
            Value::Object(second) => {
                for key in
                    [Extension::KEY, Kiki::KEY].into_iter().filter(|key| second.contains_key(*key))
                {
                    report.warn(key, "has no effect here; move it into the Kimi manifest");
                }
                sets.push(Declared::read_claude(second, files, report));
            }
            _ => report.left_out("top level", "must be an object"),
        });
    }
    sets
}

fn check_misplaced_keys(document: &Object, dialect: Dialect, report: &mut Report) {
    for key in document.keys() {
        let letters = key.to_lowercase().replace(['-', '_', ' '], "");
        if matches!(letters.as_str(), "xplugpen" | "plugpen") {
            report.error(key, format_args!("must be spelled \"{}\"", Extension::KEY));
        } else if matches!(key.as_str(), "component" | "tools" | "permissions" | "limits")
            || (key == "dependencies" && dialect == Dialect::Kimi)
        {
            report
                .warn(key, format_args!("has no effect here; move it into \"{}\"", Extension::KEY));
        }
    }
}
