//! A report's findings in SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::{Finding, Report, Rule, Severity};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// The findings as a SARIF log, with the accepted ones suppressed. Paths are relative to the package.
pub fn sarif(report: &Report) -> Value {
    let rules: Vec<_> = Rule::SUBJECTS.iter().flat_map(|(_, rules)| *rules).collect();
    let result = |finding: &Finding, is_accepted: bool| {
        let mut result = json!({
            "ruleId": finding.rule.id,
            "ruleIndex": rules.iter().position(|rule| rule.id == finding.rule.id),
            "level": level(finding.severity),
            "message": {"text": literal(&finding.message)},
            "locations": [{"physicalLocation": location(finding, report)}],
            "partialFingerprints": {"plugpen/v1": finding.fingerprint},
            "suppressions": Vec::from_iter(is_accepted.then(|| json!({"kind": "external"}))),
        });
        if let Some(is_new) = finding.new {
            result["baselineState"] = if is_new { "new" } else { "unchanged" }.into();
        }
        result
    };
    let open = report.findings.iter().map(|finding| result(finding, false));
    let results: Vec<_> = open.chain(report.accepted.iter().map(|it| result(it, true))).collect();
    let driver = json!({
        "name": "plugpen",
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": Vec::from_iter(rules.iter().map(|rule| descriptor(rule))),
    });
    let Report { id, version, digest, access, .. } = report;
    let properties = json!({"plugin": id, "version": version, "digest": digest, "access": access});
    let run = json!({"tool": {"driver": driver}, "results": results, "properties": properties});
    json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]})
}

fn descriptor(rule: &Rule) -> Value {
    // Code scanning on GitHub sorts by this score.
    let score = match rule.severity {
        Severity::High => "8.0",
        Severity::Medium => "5.0",
        Severity::Low => "2.0",
    };
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": literal(rule.explanation)},
        "help": {"text": literal(rule.explanation)},
        "defaultConfiguration": {"level": level(rule.severity)},
        "properties": {"tags": ["security"], "security-severity": score},
    })
}

/// Services drop a result that has no file, so one about the whole package is put at its manifest.
fn location(finding: &Finding, report: &Report) -> Value {
    let file = finding.file.as_ref().unwrap_or(&report.manifest);
    let uri = utf8_percent_encode(file, IN_PATH).to_string();
    let mut location = json!({"artifactLocation": {"uri": uri}});
    location["region"] = json!({"startLine": finding.line.unwrap_or(1)});
    if let Some(evidence) = &finding.evidence {
        location["region"]["snippet"] = json!({"text": evidence});
    }
    location
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// In a message, brackets make a link and braces a placeholder.
fn literal(text: &str) -> String {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    escapes.into_iter().fold(text.into(), |text: String, (from, to)| text.replace(from, to))
}
