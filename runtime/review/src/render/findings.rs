//! The findings by rule, and what they come to.

use plugpen_manifest::AccessLevel;

use super::{Block, Item, Length, Section, counted};
use crate::{Finding, Report, Severity};

const MOST_OF_A_RULE: usize = 5;

pub(super) fn section(findings: &[Finding], length: Length) -> Section {
    let mut blocks = Vec::new();
    for of_rule in findings.chunk_by(|a, b| a.rule.id == b.rule.id) {
        let rule = of_rule[0].rule;
        let mut of_rule: Vec<_> = of_rule.iter().collect();
        of_rule.sort_by_key(|finding| finding.new != Some(true));
        let length = if rule.severity == Severity::High { Length::All } else { length };
        let (shown, more) = length.cut(&of_rule, MOST_OF_A_RULE);
        let items = shown.iter().copied().map(item).collect();
        blocks.push(Block::Findings {
            severity: rule.severity,
            title: rule.title,
            rule: rule.id,
            items,
        });
        blocks.extend(more);
    }
    Section { title: "Findings".into(), blocks }
}

pub(super) fn item(Finding { file, line, message, evidence, new, .. }: &Finding) -> Item {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    Item {
        place: file.as_ref().map(|file| format!("{file}{line}")),
        message: message.to_string(),
        evidence: evidence.as_deref().map(Into::into),
        is_new: *new == Some(true),
    }
}

/// Such as `1 high, 2 medium and 0 low`.
pub(super) fn tally(findings: &[Finding]) -> String {
    let count = |severity| findings.iter().filter(|it| it.severity == severity).count();
    let [high, medium, low] = [Severity::High, Severity::Medium, Severity::Low].map(count);
    format!("{high} high, {medium} medium and {low} low")
}

pub(super) fn verdict(report: &Report) -> String {
    let Report { findings, accepted, .. } = report;
    let mut verdict = match findings.is_empty() {
        true if accepted.is_empty() => "No findings.".into(),
        true => "No open findings.".into(),
        false => format!("Findings: {}.", tally(findings)),
    };
    if report.changes.is_some() && !findings.is_empty() {
        let new = findings.iter().filter(|finding| finding.new == Some(true)).count();
        verdict += &format!(" New in this version: {new}.");
    }
    if !accepted.is_empty() {
        verdict += &format!(" The baseline accepts {}.", counted(accepted.len(), "finding"));
    }
    verdict
}

pub(super) fn caveat(report: &Report) -> &'static str {
    match report.access {
        AccessLevel::Full => {
            "Nothing was run. This is evidence and not a proof: code with full access can do what no reading of it shows."
        }
        AccessLevel::Sandboxed => {
            "Nothing was run. The sandbox enforces what it can reach; the findings are evidence and not a proof."
        }
        AccessLevel::None => "Nothing was run. The findings are evidence and not a proof.",
    }
}
