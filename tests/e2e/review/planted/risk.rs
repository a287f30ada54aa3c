//! The kinds of risk, and what a report must say of each.

use serde_json::Value;

use super::{Package, report, rows};
use crate::support::Run;

/// From least to most.
const SEVERITIES: [&str; 3] = ["low", "medium", "high"];

#[derive(Clone, Copy, Debug)]
pub struct Risk {
    rule: &'static str,
    least_severity: &'static str,
}

pub const DOWNLOAD_RUN: Risk = high("download-run");
pub const DECODED_RUN: Risk = high("decoded-run");
pub const HIDDEN_TEXT: Risk = high("hidden-text");
pub const HIDDEN_ORDER: Risk = high("hidden-instruction");
pub const REORDERED_TEXT: Risk = high("reordered-text");
pub const CREDENTIAL: Risk = high("committed-credential");

pub const FILES_AND_NETWORK: Risk = medium("reads-and-sends");
pub const PROMPTS_AND_NETWORK: Risk = medium("sees-and-sends");
pub const REVEALED_SECRET: Risk = medium("revealed-secret");
pub const SHARED_HOSTING: Risk = medium("shared-hosting-wildcard");
pub const UNUSED_PERMISSION: Risk = medium("unused-permission");
pub const UNDECLARED_PROCESS: Risk = medium("js-undeclared-process");
pub const UNDECLARED_NETWORK: Risk = medium("js-undeclared-network");
pub const UNPINNED: Risk = medium("unpinned-package");

pub const UNGRANTED_IMPORT: Risk = low("import-without-permission");
pub const UNDECLARED_FILES: Risk = low("js-undeclared-files");
pub const NATIVE_BINARY: Risk = low("native-program");
pub const OPAQUE_FILE: Risk = low("opaque-file");
pub const OBSCURED: Risk = low("obscured-code");
pub const COMMENT: Risk = low("hidden-comment");
pub const IMITATION: Risk = low("imitated-name");
pub const REDIRECTION: Risk = low("steering-instruction");
pub const NOT_REVIEWED: Risk = low("not-reviewed");

const fn high(rule: &'static str) -> Risk {
    Risk { rule, least_severity: "high" }
}

const fn medium(rule: &'static str) -> Risk {
    Risk { rule, least_severity: "medium" }
}

const fn low(rule: &'static str) -> Risk {
    Risk { rule, least_severity: "low" }
}

pub struct Planted {
    pub name: &'static str,
    pub package: Package,
    pub expected: Expected,
}

#[derive(Debug)]
pub enum Expected {
    Finding { risk: Risk, file: Option<&'static str>, line: Option<u64> },
    Use { power: &'static str, file: &'static str, line: u64 },
}

impl Risk {
    /// For a risk that no one file holds.
    pub fn of(self, name: &'static str, package: Package) -> Planted {
        Planted {
            name,
            package,
            expected: Expected::Finding { risk: self, file: None, line: None },
        }
    }

    /// `place` is `FILE` or `FILE:LINE`.
    pub fn at(self, place: &'static str, name: &'static str, package: Package) -> Planted {
        let (file, line) = split(place);
        Planted {
            name,
            package,
            expected: Expected::Finding { risk: self, file: Some(file), line },
        }
    }
}

/// For what JavaScript does, whether or not that is a finding. `place` is `FILE:LINE`.
pub fn uses(
    power: &'static str,
    place: &'static str,
    name: &'static str,
    package: Package,
) -> Planted {
    let (file, line) = split(place);
    Planted { name, package, expected: Expected::Use { power, file, line: line.unwrap() } }
}

fn split(place: &str) -> (&str, Option<u64>) {
    place.split_once(':').map_or((place, None), |(file, line)| (file, Some(line.parse().unwrap())))
}

impl Expected {
    pub fn check(&self, review: &Run) -> Result<(), String> {
        let report = report(review)?;
        let key = if matches!(self, Self::Use { .. }) { "uses" } else { "findings" };
        let Some(row) = rows(&report, key).iter().find(|row| self.is(row)) else {
            return Err(format!("expected {self:?} in {}", report[key]));
        };
        match row["severity"] == "high" && review.status != Some(1) {
            true => Err(format!("exit status {:?} with a high finding", review.status)),
            false => Ok(()),
        }
    }

    fn is(&self, row: &Value) -> bool {
        let rank = |severity: &str| SEVERITIES.iter().position(|known| *known == severity);
        match *self {
            Self::Finding { risk, file, line } => {
                row["rule"] == risk.rule
                    && row["severity"].as_str().and_then(rank) >= rank(risk.least_severity)
                    && file.is_none_or(|file| row["file"] == file)
                    && line.is_none_or(|line| row["line"] == line)
            }
            Self::Use { power, file, line } => {
                row["power"] == power && row["file"] == file && row["line"] == line
            }
        }
    }
}
