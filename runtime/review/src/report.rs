//! All that a review says. It is also the shape of the JSON.

use plugpen_manifest::AccessLevel;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Changes, Language, Power, Rule, Severity, Shown, Start, When};

/// What a plugin can reach and adds, and what is suspicious in it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Its name. Empty if its manifest cannot be read.
    pub id: Shown,
    /// As its manifest says.
    pub version: Option<Shown>,
    /// As its manifest says.
    pub description: Option<Shown>,
    /// The path, address or revision that was read.
    pub location: Shown,
    /// The SHA-256 of its files.
    pub digest: String,
    /// The manifest's path in the package.
    pub manifest: Shown,
    /// How many files it has.
    pub files: usize,
    /// Their size.
    pub bytes: u64,
    /// The highest level of anything in it. Without a manifest to say otherwise, that is full.
    pub access: AccessLevel,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The findings that a baseline accepts, which are not in `findings`.
    pub accepted: Vec<Finding>,
    /// What differs from another version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// All that it asks for.
    pub permissions: Vec<Permission>,
    /// What its texts make an agent run or approve, which counts only if it is installed with `--trust`.
    pub when_trusted: Vec<Shown>,
    /// What the user has granted or revoked since it was installed.
    pub grants: Vec<Shown>,
    /// Its tools, skills, hooks and the rest.
    pub contributions: Vec<Part>,
    /// The text that will reach the model.
    pub texts: Vec<Text>,
    /// Its programs.
    pub executables: Vec<Executable>,
    /// The interfaces that its component imports.
    pub imports: Vec<Shown>,
    /// What its JavaScript is seen to use.
    pub uses: Vec<CodeUse>,
}

impl Report {
    /// Whether any finding that is not accepted is at least this grave.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.severity >= severity)
    }
}

/// Something that a reviewer should know of.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// The rule that found it.
    #[schemars(with = "String")]
    pub rule: &'static Rule,
    /// The rule's.
    pub severity: Severity,
    /// What was found.
    pub message: Shown,
    /// Relative to the package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Shown>,
    /// From 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The text that shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Shown>,
    /// It stays when the finding moves to another line, and changes with what was found.
    pub fingerprint: String,
    /// Whether the version that it was compared with lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<bool>,
}

/// One thing that needs the user's consent.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "ReviewedPermission")]
pub struct Permission {
    /// Completes "It may …".
    pub words: Shown,
    /// The level that it needs.
    pub access: AccessLevel,
    /// Equal keys allow the same thing.
    #[serde(skip)]
    pub(crate) key: String,
}

/// One thing that a plugin adds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Part {
    /// Such as `tool`, `skill` or `mcpServer`.
    pub kind: String,
    /// A hook's is its event.
    pub name: Shown,
    /// The level that it needs.
    pub access: AccessLevel,
    /// Its command, address, label or description.
    pub detail: Option<Shown>,
}

/// A text that will reach the model.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Text {
    /// Such as `tool`, `skill` or `system prompt`.
    pub kind: &'static str,
    /// Distinct within its kind.
    pub name: Shown,
    /// Where it is written.
    pub file: Shown,
    /// When the model gets it.
    pub when: When,
    /// Its size as it is served.
    pub bytes: usize,
}

/// A file that is a program.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Executable {
    /// Relative to the package.
    pub path: Shown,
    /// What it is written in.
    pub language: Language,
    /// Its size.
    pub bytes: u64,
    /// Its digest.
    pub sha256: String,
    /// Who is seen to start it.
    pub started_by: Start,
}

/// Where JavaScript uses a [`Power`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CodeUse {
    /// What it uses.
    pub power: Power,
    /// How, such as `child_process.spawn`.
    pub through: Shown,
    /// The program, origin, variable or path, if the code spells it out.
    pub target: Option<Shown>,
    /// Relative to the package.
    pub file: Shown,
    /// The first such line.
    pub line: usize,
    /// How many places there are.
    pub count: usize,
    /// Whether `x-kiki.permissions` declares it. `None` where that has no say.
    pub declared: Option<bool>,
}
