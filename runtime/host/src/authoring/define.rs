//! Puts a component into its plugin's folder, and its definitions into the manifest.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::{
    Diagnostic, Extension, InnerPath, Limit, Limits, MANIFEST_FILES, Manifest, ManifestFile,
    PluginId,
};
use plugpen_sandbox::{Call, Exports};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::package::{ComponentFacts, Digest, Package, warning};
use crate::stored::{self, Version};
use crate::{Host, cache};

/// The keys of `x-plugpen` that come from the code.
const DEFINED: [&str; 6] =
    ["tools", "hooks", "sessionSources", "imAdapters", "mediaProviders", "settings"];

/// What a build made.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Built {
    /// The plugin's name.
    pub id: PluginId,
    /// The component's file.
    pub component: PathBuf,
    /// The names of its tools.
    pub tools: Vec<String>,
    /// The events of its hooks.
    pub hooks: Vec<String>,
    /// The ids of its session sources.
    pub session_sources: Vec<String>,
    /// The ids of its IM adapters.
    pub im_adapters: Vec<String>,
    /// The ids of its media providers.
    pub media_providers: Vec<String>,
    /// The definitions in the manifest that differed from the code, and now follow it.
    pub rewritten: Vec<String>,
    /// What in the manifest has no effect.
    pub diagnostics: Vec<Diagnostic>,
}

impl Host {
    /// Makes `artifact` the component of the plugin in `folder`, and writes what it defines into the
    /// manifest. The component runs, with no capabilities, to describe itself.
    pub async fn define(&self, folder: &Path, artifact: &Path) -> Result<Built> {
        let bytes = cache::read_component(artifact)?;
        let digest = Digest::of(&bytes);
        let unusable = |error| Error::Invalid(format!("the component cannot be a plugin: {error}"));
        let exports = self.0.examine(&digest, artifact).await.map_err(unusable)?;
        let definitions = match exports {
            Exports::Plain { .. } => Map::new(),
            _ => self.describe(&digest, artifact).await.map_err(unusable)?,
        };
        let has_settings =
            matches!(exports, Exports::Plain { .. }) || definitions.contains_key("settings");

        // Only now, as compiling takes long enough for the author to save it.
        let has_manifest = MANIFEST_FILES.iter().any(|name| folder.join(name).exists());
        let existing = has_manifest.then(|| ManifestFile::read(folder)).transpose()?;
        let mut file = existing.unwrap_or_else(|| {
            let name = PluginId::nearest(
                &artifact.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-"),
            );
            let document = [("name".into(), json!(name)), ("version".into(), json!("0.1.0"))];
            ManifestFile {
                path: folder.join(MANIFEST_FILES[0]),
                document: document.into_iter().collect(),
            }
        });
        let unchanged = has_manifest.then(|| file.document.clone());

        if let Some(extension) =
            file.document.entry(Extension::KEY).or_insert(json!({})).as_object_mut()
        {
            extension.entry("component").or_insert(json!("./plugin.wasm"));
            for (key, is_exported) in exports.interfaces() {
                // A plain component's author may choose among its functions.
                let is_authors = key == "tools" && matches!(exports, Exports::Plain { .. });
                if !is_exported && !is_authors {
                    extension.shift_remove(key);
                }
            }
            // Code never writes its own permissions or limits.
            extension.extend(definitions.into_iter().filter(|(key, _)| DEFINED.contains(&&**key)));
        }

        let facts = ComponentFacts { version: Version, digest, exports };
        let mut package = Package::new(Manifest::try_from(file.clone())?, Some(facts))
            .map_err(unusable_manifest(&file))?;
        let component = folder.join(
            package
                .extension()
                .map(|extension| &extension.component)
                .map_or(Path::new(""), InnerPath::as_path),
        );
        put_component(&component, &bytes)?;
        if !has_settings && package.extension().is_some_and(|it| !it.settings.properties.is_empty())
        {
            let stale =
                "x-plugpen.settings: the code defines none; remove them, or define them there";
            package.manifest.warnings.push(warning(stale.into()));
        }
        let rewritten = unchanged.iter().flat_map(|it| rewritten(it, &file.document)).collect();
        // As text, since the order of properties matters and maps compare without it.
        let manifest = format!("{:#}\n", Value::Object(file.document));
        if unchanged.is_none_or(|before| format!("{:#}\n", Value::Object(before)) != manifest) {
            // An author may share one manifest between layouts through a link.
            stored::replace_project_file(
                &plugpen_sandbox::real_path(&file.path),
                manifest.as_bytes(),
            )?;
        }
        let tools = package.tools().iter().map(|tool| tool.name.to_string()).collect();
        let hooks = package
            .extension()
            .iter()
            .flat_map(|extension| &extension.hooks)
            .map(|hook| hook.event.to_string())
            .collect();
        let session_sources =
            package.manifest.session_sources().iter().map(|source| source.id.to_string()).collect();
        let im_adapters =
            package.manifest.im_adapters().iter().map(|adapter| adapter.id.to_string()).collect();
        let media_providers =
            package.manifest.media_providers().iter().map(|it| it.id.to_string()).collect();
        Ok(Built {
            id: package.manifest.metadata.id,
            component,
            tools,
            hooks,
            session_sources,
            im_adapters,
            media_providers,
            rewritten,
            diagnostics: package.manifest.warnings,
        })
    }

    async fn describe(&self, digest: &Digest, component: &Path) -> Result<Map<String, Value>> {
        let program = Arc::new(self.0.load(digest, component).await?);
        let deadline =
            Instant::now() + Duration::from_secs(Limits::default().get(Limit::Timeout).into());
        let described = program.describe(Call::new(Arc::default(), Arc::default(), deadline)).await;
        let mut definitions = Map::new();
        for json in described.map_err(|failure| Error::Invalid(failure.to_string()))? {
            definitions.append(&mut serde_json::from_str(&json).map_err(|error| {
                Error::Invalid(format!("its `describe` gave no JSON object: {error}"))
            })?);
        }
        Ok(definitions)
    }
}

fn put_component(path: &Path, bytes: &[u8]) -> Result<()> {
    match std::fs::read(path) {
        Ok(present) if present == bytes => Ok(()),
        Ok(present) if !present.is_empty() && !present.starts_with(b"\0asm") => {
            Err(Error::Invalid(format!(
                "x-plugpen.component names {}, which is not a component and was left as it is; name a file for the build to write, such as ./plugin.wasm",
                path.display()
            )))
        }
        _ => stored::replace_project_file(path, bytes),
    }
}

fn unusable_manifest(file: &ManifestFile) -> impl Fn(String) -> Error {
    |problem| Error::Invalid(format!("{}: {problem}", file.path.display()))
}

/// The definitions that `before` had and `after` has not, or has in another form.
fn rewritten(before: &Map<String, Value>, after: &Map<String, Value>) -> Vec<String> {
    let definitions = |document: &Map<String, Value>, key| match document
        .get(Extension::KEY)
        .and_then(|extension| extension.get(key))
    {
        Some(Value::Array(items)) => items.clone(),
        other => other.into_iter().cloned().collect(),
    };
    let mut names = Vec::new();
    for key in DEFINED {
        let now = definitions(after, key);
        for item in definitions(before, key).iter().filter(|item| !now.contains(item)) {
            let name = ["name", "id", "event"].iter().find_map(|field| item[field].as_str());
            names.push(name.map_or(key.to_owned(), |name| format!("{key}.{name}")));
        }
    }
    names
}
