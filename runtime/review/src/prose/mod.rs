//! The text in a package: what reaches a model, and what is hidden in it from a person.

use std::borrow::Cow;

use plugpen_manifest::{Manifest, Tool};
use serde::Serialize;

use crate::Rule;
use crate::finding::Findings;
use crate::tree::{File, Tree};

pub(crate) const RULES: &[&Rule] = &[];

/// Another installed plugin, whose names a package might imitate.
#[derive(Clone, Debug)]
pub struct Neighbour {
    /// Its name.
    pub id: String,
    /// Its tools' own names.
    pub tools: Vec<String>,
}

/// When a text reaches the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum When {
    /// In every session, once the plugin is on.
    Always,
    /// When the model or the user asks for it.
    OnRequest,
}

/// A text that will reach the model, as it is served.
#[derive(Clone, Debug)]
pub(crate) struct ModelText {
    /// What it is, such as `tool`, `skill`, `skill description` or `system prompt`.
    pub kind: &'static str,
    /// Distinct within its kind.
    pub name: String,
    /// Where it is written.
    pub file: String,
    pub when: When,
    pub text: String,
}

/// `manifest_file` is the manifest's path in the package.
pub(crate) fn model_texts(
    _manifest: &Manifest,
    _manifest_file: &str,
    _tools: &[Tool],
    _tree: &Tree,
) -> Vec<ModelText> {
    Vec::new()
}

/// Checks what the texts say, and the names of the plugin and its tools.
pub(crate) fn check_texts(
    _id: &str,
    _texts: &[ModelText],
    _neighbours: &[Neighbour],
    _findings: &mut Findings,
) {
}

/// Checks one file by itself. Every file comes here once, on any thread, whatever it holds.
pub(crate) fn check_file(
    _file: &File,
    _content: &[u8],
    _reaches_model: bool,
    _findings: &mut Findings,
) {
}

/// Hides all but the start of each credential, so that a report does not spread it.
pub(crate) fn mask_credentials(text: &str) -> Cow<'_, str> {
    text.into()
}
