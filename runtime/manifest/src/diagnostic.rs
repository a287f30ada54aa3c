use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The plugin cannot be installed or used.
    Error,
    /// One part of the plugin has no effect.
    Warn,
    /// Worth knowing, with nothing to fix.
    Info,
}

/// Something wrong with a package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// The file, the key and the fix.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.severity {
            Severity::Error => "error",
            Severity::Warn => "warning",
            Severity::Info => "note",
        };
        write!(f, "{label}: {}", self.message)
    }
}

/// All that is wrong with a package that cannot be used. At least one item is an error.
#[derive(Clone, Debug)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// A single error.
    pub fn error(message: String) -> Self {
        Self(vec![Diagnostic { severity: Severity::Error, message }])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.0.iter().filter(|item| item.severity == Severity::Error);
        let lines: Vec<_> = errors.map(|item| crate::text::line(&item.message)).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Diagnostics {}

/// Collects the diagnostics of one file.
pub(crate) struct Report<'a> {
    pub file: &'a str,
    pub items: Vec<Diagnostic>,
}

impl Report<'_> {
    pub fn error(&mut self, key: &str, problem: impl fmt::Display) {
        self.add(Severity::Error, key, problem);
    }

    pub fn warn(&mut self, key: &str, problem: impl fmt::Display) {
        self.add(Severity::Warn, key, problem);
    }

    pub fn info(&mut self, key: &str, fact: impl fmt::Display) {
        self.add(Severity::Info, key, fact);
    }

    /// Says that a part is not in the model, and why.
    pub fn left_out(&mut self, key: &str, problem: impl fmt::Display) {
        self.warn(key, format_args!("{problem}; this part is left out"));
    }

    /// The part, unless it has a problem, which is then reported.
    pub fn keep<T>(&mut self, key: &str, part: Result<T, String>) -> Option<T> {
        part.map_err(|problem| self.left_out(key, problem)).ok()
    }

    pub fn has_errors(&self) -> bool {
        self.items.iter().any(|item| item.severity == Severity::Error)
    }

    fn add(&mut self, severity: Severity, key: &str, problem: impl fmt::Display) {
        let message = format!("{}: {key}: {problem}", self.file);
        self.items.push(Diagnostic { severity, message });
    }
}
