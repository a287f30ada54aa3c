//! `plugpen build`: compiles a Rust plugin, and writes its definitions into its manifest.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::{
    Diagnostic, Extension, InnerPath, Limit, Limits, MANIFEST_FILES, Manifest, ManifestFile,
    PluginId,
};
use plugpen_sandbox::{Call, Exports};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::process::Command;

use crate::error::{Error, IoContext, Result};
use crate::package::{ComponentFacts, Digest, Package};
use crate::stored::{self, Version};
use crate::{Host, cache};

const TARGET: &str = "wasm32-wasip2";
/// The keys of `x-plugpen` that come from the code.
const DEFINED: [&str; 5] = ["tools", "hooks", "sessionSources", "imAdapters", "settings"];
/// A call that stays within this never grows its memory, which would cost two system calls.
const INITIAL_HEAP_BYTES: usize = 1 << 20;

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
    /// What in the manifest has no effect.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

impl Host {
    /// Builds the Rust plugin in `folder`. Cargo runs with the user's rights and prints to standard error.
    pub async fn build(&self, folder: impl AsRef<Path>) -> Result<Built> {
        let folder = folder.as_ref().canonicalize().doing("open", folder.as_ref())?;
        let has_manifest = MANIFEST_FILES.iter().any(|name| folder.join(name).exists());
        let existing = has_manifest.then(|| ManifestFile::read(&folder)).transpose()?;
        let artifact = run_cargo(&folder).await?;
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

        let bytes = cache::read_component(&artifact)?;
        let digest = Digest::of(&bytes);
        let unusable =
            |error| Error::Invalid(format!("{} cannot be a plugin: {error}", artifact.display()));
        let exports = self.0.examine(&digest, &artifact).await.map_err(unusable)?;
        let definitions = match exports {
            Exports::Plain { .. } => Map::new(),
            _ => self.describe(&digest, &artifact).await.map_err(unusable)?,
        };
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
        let package = Package::new(Manifest::try_from(file.clone())?, Some(facts))
            .map_err(unusable_manifest(&file))?;
        let component = folder.join(
            package
                .extension()
                .map(|extension| &extension.component)
                .map_or(Path::new(""), InnerPath::as_path),
        );
        stored::replace_project_file(&component, &bytes)?;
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
        Ok(Built {
            id: package.manifest.metadata.id,
            component,
            tools,
            hooks,
            session_sources,
            im_adapters,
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

fn unusable_manifest(file: &ManifestFile) -> impl Fn(String) -> Error {
    |problem| Error::Invalid(format!("{}: {problem}", file.path.display()))
}

/// Returns the component that Cargo built.
async fn run_cargo(folder: &Path) -> Result<PathBuf> {
    let manifest = folder.join("Cargo.toml");
    if !manifest.is_file() {
        return Err(Error::Invalid(format!(
            "{} has no Cargo.toml; name the folder of a Rust plugin",
            folder.display()
        )));
    }
    let output = Command::new("cargo")
        .args([
            "rustc",
            "--release",
            "--lib",
            "--crate-type=cdylib",
            "--message-format=json-render-diagnostics",
        ])
        .args([
            "--target",
            TARGET,
            "--",
            &format!("-Clink-arg=--initial-heap={INITIAL_HEAP_BYTES}"),
        ])
        .current_dir(folder)
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| {
            Error::Invalid(format!(
                "cannot run cargo: {error}; install Rust from https://rustup.rs"
            ))
        })?
        .wait_with_output()
        .await
        .doing("build", folder)?;
    let artifacts = output
        .stdout
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    let mut files = artifacts
        .filter(|artifact| artifact.manifest_path == manifest)
        .flat_map(|artifact| artifact.filenames);
    let component = files.find(|file| file.extension().is_some_and(|ending| ending == "wasm"));
    component.filter(|_| output.status.success()).ok_or_else(|| {
        Error::Invalid(format!("Cargo built no component, and says why above; if it lacks the target, run `rustup target add {TARGET}`"))
    })
}
