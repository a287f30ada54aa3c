//! A managed copy of a plugin: an immutable folder, named by the digest of its files.

use std::fmt;
use std::path::{Path, PathBuf};

use plugpen_manifest::{Diagnostic, Diagnostics, Extension, Manifest, Severity, Tool};
use plugpen_sandbox::Exports;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::error::Result;
use crate::stored::{self, Version};

/// The plugin's own files, within a managed copy.
pub(crate) const FILES: &str = "files";
/// What compiling found out, within a managed copy, so that listing tools never compiles.
pub(crate) const COMPONENT_FACTS: &str = "component.json";

/// A SHA-256 in lower-case hex, which is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Digest(String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Sha256::new_with_prefix(bytes).into()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Enough to name a folder by.
    pub fn short(&self) -> &str {
        &self.0[..16]
    }
}

impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hex::encode(hasher.finalize()))
    }
}

impl TryFrom<String> for Digest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let well_formed =
            text.len() == 64 && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'));
        well_formed.then_some(Self(text)).ok_or("a digest is 64 lower-case hex digits")
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ComponentFacts {
    pub version: Version,
    pub digest: Digest,
    pub exports: Exports,
}

/// A plugin's definitions, with the tools of a plain component filled in.
pub(crate) struct Package {
    pub manifest: Manifest,
    /// The digest of the component's file, if there is one.
    pub component: Option<Digest>,
}

impl Package {
    pub fn load(copy: &Path) -> Result<Self, Diagnostics> {
        let manifest = Manifest::load(&copy.join(FILES))?;
        let facts = stored::read(&copy.join(COMPONENT_FACTS))
            .map_err(|error| Diagnostics::error(error.to_string()))?;
        Self::new(manifest, facts).map_err(Diagnostics::error)
    }

    /// Checks the manifest against what the component exports.
    pub fn new(mut manifest: Manifest, facts: Option<ComponentFacts>) -> Result<Self, String> {
        let Some(extension) = &mut manifest.extension else {
            return Ok(Self { manifest, component: None });
        };
        let facts = facts.ok_or("the installed copy is incomplete; install the plugin again")?;
        manifest.warnings.extend(check_interfaces(extension, &facts.exports)?);
        if let Exports::Plain { tools, warnings } = facts.exports {
            let derived: Vec<Tool> = serde_json::from_value(tools.into()).map_err(|error| {
                format!("x-plugpen.component: an export cannot be a tool: {error}")
            })?;
            if let Some(tool) = extension
                .tools
                .iter()
                .find(|tool| derived.iter().all(|known| known.name != tool.name))
            {
                return Err(format!(
                    "x-plugpen.tools: the component exports no function \"{}\"; remove that tool",
                    tool.name
                ));
            }
            if derived.is_empty() {
                return Err(format!(
                    "x-plugpen.component: exports no function that can be a tool. {}",
                    warnings.join("; ")
                ));
            }
            if extension.tools.is_empty() {
                extension.tools = derived;
            }
            manifest.warnings.extend(warnings.into_iter().map(warning));
        }
        Ok(Self { manifest, component: Some(facts.digest) })
    }

    pub fn extension(&self) -> Option<&Extension> {
        self.manifest.extension.as_ref()
    }

    pub fn tools(&self) -> &[Tool] {
        self.extension().map_or(&self.manifest.unsandboxed.tools, |extension| &extension.tools)
    }

    /// How many regular expressions the tools' schemas hold.
    pub fn patterns(&self) -> usize {
        self.tools().iter().map(|tool| tool.cost.patterns).sum()
    }
}

/// What is listed must be exported. An interface with nothing listed is never run, which is only
/// worth a warning so long as another one is.
fn check_interfaces(extension: &Extension, exports: &Exports) -> Result<Vec<Diagnostic>, String> {
    const FIX: &str = "run `plugpen build` in the plugin's folder, and install that folder";
    let Extension { tools, hooks, session_sources, im_adapters, media_providers, .. } = extension;
    let lists_tools = !tools.is_empty() && !matches!(exports, Exports::Plain { .. });
    let listed = [
        lists_tools,
        !hooks.is_empty(),
        !session_sources.is_empty(),
        !im_adapters.is_empty(),
        !media_providers.is_empty(),
    ];
    let mut unlisted = Vec::new();
    for ((key, is_exported), is_listed) in exports.interfaces().into_iter().zip(listed) {
        if is_listed && !is_exported {
            return Err(format!("x-plugpen.{key}: the component exports no {key}; {FIX}"));
        }
        if is_exported && !is_listed {
            unlisted.push(format!("x-plugpen.{key}: lists none of the component's {key}; {FIX}"));
        }
    }
    match unlisted.first() {
        Some(problem) if !listed.contains(&true) => Err(problem.clone()),
        _ => Ok(unlisted.into_iter().map(warning).collect()),
    }
}

pub(crate) fn component_path(copy: &Path, extension: &Extension) -> PathBuf {
    copy.join(FILES).join(extension.component.as_path())
}

pub(crate) fn warning(message: String) -> Diagnostic {
    Diagnostic { severity: Severity::Warn, message }
}
