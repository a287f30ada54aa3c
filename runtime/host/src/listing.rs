//! What is installed. Nothing here compiles or runs anything.

use std::sync::Arc;

use plugpen_manifest::{AccessLevel, Contribution, Diagnostic, Diagnostics, FileArgument, Tool};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::catalogue::{Catalogue, Entry};
use crate::error::Result;
use crate::install::{asks, without_query};
use crate::package::warning;
use crate::{Ask, Host, Rule};

/// Whether an installed copy can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It can.
    Ok,
    /// It contributes nothing, and its diagnostics say why.
    Error,
}

/// One line of the list of plugins.
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "the names and types say it")]
pub struct PluginSummary {
    pub id: String,
    pub version: Option<String>,
    /// Whether it is on in this workspace and session.
    pub enabled: bool,
    pub state: State,
    pub access: AccessLevel,
}

/// All that is known of an installed plugin.
#[derive(Debug, Serialize)]
#[expect(missing_docs, reason = "the rest are said by their names")]
pub struct PluginInfo {
    #[serde(flatten)]
    pub summary: PluginSummary,
    pub description: Option<String>,
    /// Why it is on or off here: the words that follow "it is".
    pub reason: String,
    /// Which dependency keeps it from being used.
    pub unmet: Option<String>,
    /// What consent, grants and secrets are tied to.
    pub source: String,
    /// The exact path, address or revision that was read.
    pub location: String,
    /// The SHA-256 of the installed files.
    pub digest: String,
    pub diagnostics: Vec<Diagnostic>,
    pub tools: Vec<ToolInfo>,
    /// All else that it declares.
    pub contributions: Vec<Contribution>,
    /// What its manifest asks for.
    pub permissions: Vec<Ask>,
    /// What the user has granted and revoked since.
    pub rules: Vec<Rule>,
}

/// A tool's definition.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "the names are the manifest's keys")]
pub struct ToolInfo {
    pub name: String,
    pub description: String,
    pub parameters: Arc<Map<String, Value>>,
    /// The arguments that name files.
    pub files: Vec<FileArgument>,
}

impl From<&Tool> for ToolInfo {
    fn from(tool: &Tool) -> Self {
        let Tool { name, description, parameters, files, .. } = tool.clone();
        Self { name: name.to_string(), description, parameters, files }
    }
}

pub(crate) fn summary(catalogue: &Catalogue, entry: &Entry) -> PluginSummary {
    let record = &entry.record;
    PluginSummary {
        id: record.id.to_string(),
        version: record.current.version.clone(),
        enabled: entry.position.is_on,
        state: if entry.plugin.package().is_ok() && catalogue.unmet(entry).is_none() {
            State::Ok
        } else {
            State::Error
        },
        access: record.current.access,
    }
}

impl Host {
    /// The installed plugins.
    pub fn list(&self) -> Result<Vec<PluginSummary>> {
        let catalogue = self.0.catalogue()?;
        Ok(catalogue.entries.iter().map(|entry| summary(&catalogue, entry)).collect())
    }

    /// One installed plugin.
    pub fn info(&self, id: &str) -> Result<PluginInfo> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let (package, copy) = (entry.plugin.package(), &entry.record.current);
        let manifest = package.as_ref().ok().map(|package| &package.manifest);
        let unmet = catalogue.unmet(entry).map(str::to_owned);
        let mut diagnostics = package
            .clone()
            .map_or_else(|errors| errors.0, |package| package.manifest.warnings.clone());
        diagnostics
            .extend(unmet.clone().into_iter().flat_map(|problem| Diagnostics::error(problem).0));
        let survey = manifest.map(|it| it.survey(&entry.root(), entry.record.is_trusted()));
        let survey = survey.unwrap_or_default();
        diagnostics.extend(survey.diagnostics);
        diagnostics.extend(entry.server_diagnostics(&self.0));
        let left_out = catalogue.start_text(&self.0).left_out.into_iter();
        for problem in left_out.filter(|it| it.plugin == id).map(|it| warning(it.message)) {
            if !diagnostics.contains(&problem) {
                diagnostics.push(problem);
            }
        }
        Ok(PluginInfo {
            summary: summary(&catalogue, entry),
            description: manifest.and_then(|manifest| manifest.metadata.description.clone()),
            reason: entry.position.explain(id),
            source: without_query(&entry.record.source),
            location: copy.provenance.location(),
            digest: copy.digest.to_string(),
            tools: entry.plugin.tools().iter().map(ToolInfo::from).collect(),
            contributions: crate::review::masked(survey.contributions),
            permissions: manifest.map(asks).unwrap_or_default(),
            rules: entry.record.rules.clone(),
            unmet,
            diagnostics,
        })
    }
}
