//! What a review looks for. Each module keeps the rules that it applies.

use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// How much a finding should worry a reviewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "FindingSeverity")]
pub enum Severity {
    /// For information.
    Low,
    /// A reviewer must decide.
    Medium,
    /// A sound plugin almost never does this.
    High,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

/// One kind of finding.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// Baselines and scripts rely on it, so it never changes.
    pub id: &'static str,
    /// That of each of its findings.
    pub severity: Severity,
    /// A few words, with a capital and no full stop.
    pub title: &'static str,
    /// A paragraph of Markdown: what is found, why it matters, and what to check.
    pub explanation: &'static str,
}

impl Rule {
    /// Every rule, by subject.
    pub const SUBJECTS: [(&str, &[&Self]); 5] = [
        ("Permissions and components", crate::reach::RULES),
        ("Commands and programs", crate::programs::RULES),
        ("JavaScript", crate::javascript::RULES),
        ("Text", crate::prose::RULES),
        ("The package", crate::package::RULES),
    ];
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id)
    }
}

pub(crate) static UNREADABLE: Rule = Rule {
    id: "not-reviewed",
    severity: Severity::Medium,
    title: "A file was not reviewed in full",
    explanation: "The file could not be read or parsed, or is past one of the review's limits. It may \
        still run or reach the model, and other rules may have missed what is in it. Read it yourself, or \
        ask its author for the source.",
};
