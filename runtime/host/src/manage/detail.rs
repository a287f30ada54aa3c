//! An installed plugin on a page of its own.

use std::path::PathBuf;

use jiff::Timestamp;
use plugpen_manifest::kiki::Kiki;
use plugpen_manifest::{Contribution, Diagnostic, MANIFEST_FILES, ManifestFile};
use plugpen_review::mask_credentials;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::Summary;
use crate::error::Result;
use crate::proxy::ServerInfo;
use crate::{Host, PrerequisiteInfo, ToolInfo};

/// Kiki's name for each of [`MANIFEST_FILES`].
const MANIFEST_KINDS: [&str; 3] = ["kimi-plugin-root", "kimi-plugin-dir", "claude-code"];

/// All that is known of an installed plugin.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the rest are said by their names")]
pub struct Detail {
    #[serde(flatten)]
    pub summary: Summary,
    /// The folder of its installed files.
    pub root: PathBuf,
    #[schemars(with = "String")]
    pub installed_at: Timestamp,
    #[schemars(with = "String")]
    pub updated_at: Timestamp,
    /// The SHA-256 of the installed files.
    pub digest: String,
    /// The exact path, address or revision that was read.
    pub location: String,
    pub manifest_kind: Option<&'static str>,
    pub manifest_path: Option<PathBuf>,
    /// The package's second manifest.
    pub shadowed_manifest_path: Option<PathBuf>,
    /// With `x-kiki` as `kiki`, and credentials masked.
    pub manifest: Option<Value>,
    /// Which dependency keeps it from being used.
    pub unmet: Option<String>,
    pub tools: Vec<ToolInfo>,
    /// All else that it declares.
    pub parts: Vec<Contribution>,
    pub mcp_servers: Vec<ServerInfo>,
    pub diagnostics: Vec<Diagnostic>,
    pub prerequisites: Vec<PrerequisiteInfo>,
}

impl Host {
    /// One installed plugin. Nothing of it runs.
    pub fn detail(&self, id: &str) -> Result<Detail> {
        let (catalogue, info) = (self.0.catalogue()?, self.info(id)?);
        let entry = catalogue.entry(id)?;
        let root = entry.root();
        let paths = MANIFEST_FILES.map(|name| root.join(name));
        let mut present = paths.into_iter().zip(MANIFEST_KINDS).filter(|(path, _)| path.is_file());
        let (manifest_path, manifest_kind) = present.next().unzip();
        Ok(Detail {
            summary: self.summary(id)?,
            installed_at: entry.record.installed_at,
            updated_at: entry.record.updated_at,
            digest: info.digest,
            location: info.location,
            shadowed_manifest_path: present.next().map(|(path, _)| path),
            manifest: ManifestFile::read(&root).ok().map(shown),
            unmet: info.unmet,
            tools: info.tools,
            parts: info.contributions,
            mcp_servers: self.servers(Some(id))?,
            diagnostics: info.diagnostics,
            prerequisites: self.prerequisites(id)?,
            root,
            manifest_kind,
            manifest_path,
        })
    }
}

fn shown(ManifestFile { mut document, .. }: ManifestFile) -> Value {
    if let Some(kiki) = document.shift_remove(Kiki::KEY) {
        document.insert("kiki".into(), kiki);
    }
    let mut document = document.into();
    mask(&mut document);
    document
}

fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = mask_credentials(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(mask),
        Value::Object(fields) => fields.values_mut().for_each(mask),
        _ => {}
    }
}
