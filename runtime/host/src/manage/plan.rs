//! A preview that is shown in one request, and agreed to in another.

use std::collections::HashSet;
use std::path::Path;

use plugpen_manifest::kiki::Kiki;
use plugpen_manifest::{AccessLevel, Contribution, Diagnostic, Kind, Manifest, ManifestFile};
use plugpen_review::{Changes, Finding};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::summary::display_name;
use super::{AskInfo, RuleInfo};
use crate::error::{Error, Result};
use crate::package::Digest;
use crate::review::INSTALLED;
use crate::{Ask, Consent, Host, Preview, ToolInfo, Wanted};

/// Near enough for English and for code.
const BYTES_A_TOKEN: usize = 4;

/// What agreeing to a plan amounts to.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Needs {
    /// It asks for nothing new.
    Nothing,
    /// Its sandboxed permissions.
    Allow,
    /// Those, and code that runs with all of the user's rights.
    Trust,
}

/// What an install or update would add and allow. None of the plugin has run.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the rest are as in a summary")]
pub struct Plan {
    pub id: String,
    pub display_name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    pub author: Option<String>,
    pub homepage: Option<String>,
    pub license: Option<String>,
    /// The exact path, address or revision that was read.
    pub location: String,
    /// The SHA-256 of its files.
    pub digest: String,
    /// Of its files, its source, what it newly asks for, and the copy that it replaces.
    pub fingerprint: String,
    pub access: AccessLevel,
    pub consent_required: bool,
    pub needs: Needs,
    /// All that it asks for.
    pub asks: Vec<AskInfo>,
    /// What the installed version has, and this one does not ask for.
    pub dropped: Vec<AskInfo>,
    /// What the user has granted to the installed version, and this one gets too.
    pub kept_grants: Vec<RuleInfo>,
    pub tools: Vec<ToolInfo>,
    /// All else that it declares.
    pub parts: Vec<Contribution>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub diagnostics: Vec<Diagnostic>,
    /// A version from this source is installed.
    pub is_update: bool,
    /// These very files are.
    pub unchanged: bool,
    pub installed_version: Option<String>,
    /// The source of the installed plugin of this name.
    pub replaces: Option<String>,
    /// How it differs from that plugin.
    pub difference: Option<Changes>,
    /// Its tools and parts, each as `KIND:NAME`.
    pub contributions: Vec<String>,
    /// What it newly asks for, and no longer does.
    pub changes: Vec<String>,
    /// What its author says that its Node entry does. Nothing holds it to that.
    pub permissions: Option<Value>,
    /// Whether it keeps running in the background.
    pub app_service: bool,
    /// About how much of a model's context the lists of its tools and texts take.
    pub context_tokens: usize,
    /// The contributions that plugpen does not start.
    pub unsupported: Vec<String>,
}

impl Preview {
    fn fingerprint(&self) -> String {
        let new: Vec<_> = self.difference.new_permissions.iter().map(Ask::key).collect();
        let shown = json!([self.digest, self.source, new, self.difference.installed_digest]);
        Digest::of(shown.to_string().as_bytes()).to_string()
    }

    fn ask_infos(&self) -> Vec<AskInfo> {
        let added = &self.difference.new_permissions;
        let mut new: HashSet<_> = added.iter().map(Ask::key).collect();
        let mut infos: Vec<_> = self.asks.iter().map(|it| it.info(new.remove(&it.key()))).collect();
        // Taking another plugin's place is in no manifest.
        infos.extend(added.iter().filter(|it| new.contains(&it.key())).map(|it| it.info(true)));
        infos
    }

    fn context_tokens(&self) -> usize {
        let is_listed = |part: &&Contribution| matches!(part.kind, Kind::Skill | Kind::Agent);
        let texts = self.contributions.iter().filter(is_listed);
        let texts = texts.map(|part| part.name.len() + part.detail.as_ref().map_or(0, String::len));
        let tools = self.tools.iter().map(|tool| json!(tool).to_string().len());
        texts.chain(tools).sum::<usize>().div_ceil(BYTES_A_TOKEN)
    }
}

fn label(Contribution { kind, name, .. }: &Contribution) -> String {
    match kind {
        Kind::McpServer => format!("mcp:{name}"),
        _ => format!("{}:{name}", json!(kind).as_str().unwrap_or_default()),
    }
}

impl Host {
    /// `wanted` with one meaning from any folder: a bare word is a marketplace's id, and a relative
    /// path is refused.
    pub async fn anchor(&self, mut wanted: Wanted) -> Result<Wanted> {
        let source = wanted.source.trim();
        let is_whole = source.contains("://")
            || ["~/", INSTALLED].iter().any(|start| source.starts_with(start));
        let is_path = Path::new(source).is_absolute();
        if is_path && !Path::new(source).exists() {
            return Err(Error::NotFound(format!("there is no folder or file at {source}")));
        }
        if wanted.marketplace.is_some() || is_whole || is_path {
            return Ok(wanted);
        }
        if source.is_empty() || source.contains('/') || source.starts_with('.') {
            return Err(Error::Invalid(format!(
                "{source:?} is not a source; give an absolute path, a URL or a marketplace's id"
            )));
        }
        wanted.marketplace = Some(self.marketplace(None).await?.location);
        Ok(wanted)
    }

    /// What to show of `preview`, so that [`install_as_planned`](Self::install_as_planned) can follow.
    pub async fn plan(&self, preview: Preview) -> Result<Plan> {
        let difference = &preview.difference;
        let (findings, changed) = if difference.replaces.is_some() && !difference.unchanged {
            let report = self.review_preview(&preview).await?;
            (report.findings, report.changes)
        } else {
            (preview.findings.clone(), None)
        };
        let file = ManifestFile::read(&preview.files())?;
        let permissions =
            file.document.get(Kiki::KEY).and_then(|it| it.get("permissions").cloned());
        let manifest = Manifest::new(file, &preview.files())?;
        let has_settings = manifest.settings().any(|settings| !settings.properties.is_empty());
        let is_idle =
            |part: &&Contribution| !part.kind.is_used() && part.kind != Kind::Prerequisite;
        let needs = match difference.needs() {
            Consent::NotGiven => Needs::Nothing,
            Consent::Given => Needs::Allow,
            Consent::Trusted => Needs::Trust,
        };
        Ok(Plan {
            display_name: display_name(&manifest),
            fingerprint: preview.fingerprint(),
            consent_required: needs != Needs::Nothing,
            asks: preview.ask_infos(),
            kept_grants: difference.kept_grants.iter().map(RuleInfo::from).collect(),
            dropped: difference.dropped_permissions.iter().map(|ask| ask.info(false)).collect(),
            contributions: (preview.tools.iter().map(|tool| format!("tool:{}", tool.name)))
                .chain(preview.contributions.iter().map(label))
                .chain(has_settings.then(|| "settings".into()))
                .collect(),
            changes: (difference.new_permissions.iter().map(|ask| format!("asks to {ask}")))
                .chain(
                    difference
                        .dropped_permissions
                        .iter()
                        .map(|it| format!("no longer asks to {it}")),
                )
                .collect(),
            app_service: manifest.kiki.iter().flat_map(|kiki| &kiki.entry).any(|entry| entry.app),
            context_tokens: preview.context_tokens(),
            unsupported: preview.contributions.iter().filter(is_idle).map(label).collect(),
            is_update: difference.is_update,
            unchanged: difference.unchanged,
            installed_version: preview.difference.installed_version,
            replaces: preview.difference.replaces,
            id: preview.metadata.id.to_string(),
            version: preview.metadata.version,
            description: preview.metadata.description,
            author: preview.metadata.author,
            homepage: preview.metadata.homepage,
            license: preview.metadata.license,
            location: preview.location,
            digest: preview.digest,
            access: preview.access,
            tools: preview.tools,
            parts: preview.contributions,
            diagnostics: preview.diagnostics,
            difference: changed,
            needs,
            findings,
            permissions,
        })
    }

    /// Installs `preview` if it is what the plan with this `fingerprint` showed. Agreeing gives what
    /// that plan needs and no more, so a sandboxed plugin is never trusted by it.
    pub fn install_as_planned(
        &self,
        preview: Preview,
        fingerprint: &str,
        agrees: bool,
    ) -> Result<()> {
        if preview.fingerprint() != fingerprint {
            return Err(Error::Invalid(format!(
                "{} was not installed, because it or the installed plugin has changed since the preview with that fingerprint; preview it again",
                preview.metadata.id
            )));
        }
        let consent = if agrees { preview.difference.needs() } else { Consent::NotGiven };
        self.install_as_shown(preview, consent)
    }
}
