//! The preview of an install, and the details of what is installed.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

use plugpen_manifest::{AccessLevel, Contribution, Diagnostic, Kind, Severity};
use plugpen_review::render::finding_lines;

use super::{Line, Tone, summary, title};
use crate::{Ask, PluginInfo, Preview, ToolInfo};

const MOST_NAMES: usize = 50;

/// What is asked for comes last, so that no amount of the plugin's own text scrolls it away.
///
/// `whole_report` names the command or key that shows all of the review.
pub fn preview(preview: &Preview, whole_report: &str) -> Vec<Line> {
    let Preview { metadata, location, difference, asks, .. } = preview;
    let is_update = difference.is_update;
    let before = difference.installed_version.as_deref().filter(|_| is_update);
    let name = title(metadata.id.as_str(), metadata.version.as_deref())
        + &before.map(|version| format!(" (installed: {})", summary(version))).unwrap_or_default();
    let mut lines = heading(&name, metadata.description.as_deref());
    lines.push(Line::new("From: ", location, Tone::Plain));
    lines.extend(parts(&preview.tools, &preview.contributions));
    lines.extend(preview.diagnostics.iter().map(diagnostic));
    let mut findings = finding_lines(&preview.findings, whole_report);
    if !asks.is_empty() {
        lines.append(&mut findings);
    }
    if let Some(other) = difference.replaces.as_ref().filter(|_| !is_update) {
        let loss = "gets none of its grants, settings, secrets or storage";
        let words = format!("It replaces the plugin from {other}, and {loss}.");
        lines.push(Line::new("", &words, Tone::Caution));
    }
    let dropped = difference.dropped_permissions.iter();
    lines.extend(dropped.map(|ask| Line::plain(&format!("It no longer asks to {ask}."))));
    lines.push(match preview.access {
        AccessLevel::None => access(AccessLevel::None, " It has no code that plugpen runs."),
        AccessLevel::Sandboxed if asks.is_empty() && difference.kept_grants.is_empty() => {
            access(AccessLevel::Sandboxed, " It reaches none of your files, and no network.")
        }
        AccessLevel::Sandboxed => access(AccessLevel::Sandboxed, " It may only:"),
        AccessLevel::Full => access(AccessLevel::Full, " It may:"),
    });
    let new: HashSet<_> =
        difference.new_permissions.iter().filter(|_| is_update).map(Ask::key).collect();
    let (added, known): (Vec<_>, Vec<_>) = asks.iter().partition(|ask| new.contains(&ask.key()));
    lines.extend(known.iter().map(bullet));
    lines.extend(added.iter().map(|ask| Line::new("  - NEW: ", &ask.to_string(), Tone::Caution)));
    lines.extend(section(
        "As you have granted, it also:",
        difference.kept_grants.iter().map(bullet),
    ));
    lines.extend(findings);
    lines
}

/// Names a level, warns if it is full, and goes on with `more`.
pub fn access(level: AccessLevel, more: &str) -> Line {
    let (words, tone) = match level {
        AccessLevel::None => ("none.", Tone::Heading),
        AccessLevel::Sandboxed => ("sandboxed.", Tone::Heading),
        AccessLevel::Full => {
            ("FULL. It is not sandboxed, and can do all that you can.", Tone::Danger)
        }
    };
    Line::new("", &format!("Access: {words}{more}"), tone)
}

/// All that is known of an installed plugin.
pub fn details(plugin: &PluginInfo) -> Vec<Line> {
    let name = title(&plugin.summary.id, plugin.summary.version.as_deref());
    let mut lines = heading(&name, plugin.description.as_deref());
    lines.extend([
        Line::new("State: ", &plugin.reason, Tone::Plain),
        match plugin.summary.access {
            AccessLevel::Full => Line::new("Access: ", "full (not sandboxed)", Tone::Danger),
            level => Line::new("Access: ", &level.to_string(), Tone::Plain),
        },
        Line::new("From: ", &plugin.location, Tone::Plain),
        Line::new("Digest: ", &plugin.digest, Tone::Plain),
    ]);
    lines.extend(parts(&plugin.tools, &plugin.contributions));
    lines.extend(section("Its manifest lets it:", plugin.permissions.iter().map(bullet)));
    let rules = plugin.rules.iter().map(bullet);
    lines.extend(section("You have said, the latest last, that it:", rules));
    lines.extend(plugin.diagnostics.iter().map(diagnostic));
    lines
}

fn heading(name: &str, description: Option<&str>) -> Vec<Line> {
    let description = description.map(super::description);
    [Line::new("", name, Tone::Heading)].into_iter().chain(description).collect()
}

/// A line for each tool, and one for each other kind.
fn parts(tools: &[ToolInfo], contributions: &[Contribution]) -> Vec<Line> {
    let width = tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0);
    let tool = |tool: &ToolInfo| {
        Line::new(&format!("  {:width$}  ", tool.name), &summary(&tool.description), Tone::Plain)
    };
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for contribution in contributions {
        kinds.entry(contribution.kind).or_default().push(summary(&contribution.name));
    }
    let of_kind = |(kind, mut names): (Kind, Vec<String>)| {
        let more = match names.len().saturating_sub(MOST_NAMES) {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        names.truncate(MOST_NAMES);
        Line::new(&format!("  {}: ", kind.plural()), &(names.join(", ") + &more), Tone::Plain)
    };
    let (used, unused): (Vec<_>, Vec<_>) = kinds.into_iter().partition(|(kind, _)| kind.is_used());
    let not_run =
        "It also has these, which your consent covers although plugpen does not run them:";
    section("Tools:", tools.iter().map(tool))
        .chain(section("It adds:", used.into_iter().map(of_kind)))
        .chain(section(not_run, unused.into_iter().map(of_kind)))
        .collect()
}

/// Nothing, if it has no lines.
fn section(
    heading: &str,
    lines: impl ExactSizeIterator<Item = Line>,
) -> impl Iterator<Item = Line> {
    (lines.len() > 0).then(|| Line::new("", heading, Tone::Heading)).into_iter().chain(lines)
}

fn bullet(item: impl Display) -> Line {
    Line::new("  - ", &item.to_string(), Tone::Plain)
}

fn diagnostic(diagnostic: &Diagnostic) -> Line {
    let tone = match diagnostic.severity {
        Severity::Error => Tone::Danger,
        Severity::Warn => Tone::Caution,
        Severity::Info => Tone::Plain,
    };
    Line::new("", &diagnostic.to_string(), tone)
}
