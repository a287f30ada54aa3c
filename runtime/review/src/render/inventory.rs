//! The sections that say what a plugin is, whether or not anything is wrong with it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use plugpen_manifest::AccessLevel;

use super::{Block, Length, Section, counted, size, words};
use crate::{CodeUse, Report, Start, When};

const MOST_ROWS: usize = 12;
/// So that a row of a table usually fits a line.
const DETAIL_BYTES: usize = 64;
const TARGET_BYTES: usize = 40;
/// Enough of a digest to compare by eye.
const SHORT_DIGEST: usize = 12;

pub(super) fn title(Report { id, version, .. }: &Report) -> String {
    let id = if id.is_empty() { "a plugin with no valid manifest" } else { id };
    format!("Review of {id} {}", version.as_deref().unwrap_or_default()).trim_end().into()
}

pub(super) fn heading(report: &Report) -> Vec<Block> {
    let Report { description, location, files, bytes, digest, .. } = report;
    let description = description.iter().map(|words| Block::Line(format!("It says: {words}")));
    let files = format!("{}, {}, digest {digest}", counted(*files, "file"), size(*bytes));
    description.chain([Block::Aside(format!("From {location}")), Block::Aside(files)]).collect()
}

pub(super) fn reach(report: &Report, length: Length) -> Section {
    let Report { access, permissions, grants, imports, .. } = report;
    let level = match access {
        _ if report.id.is_empty() => "Access: unknown, so take it to be FULL.",
        AccessLevel::None => "Access: none. It has no code that plugpen runs.",
        AccessLevel::Sandboxed if permissions.is_empty() => {
            "Access: sandboxed. It asks for none of your files, and no network."
        }
        AccessLevel::Sandboxed => "Access: sandboxed. It may only:",
        AccessLevel::Full => {
            "Access: FULL. It is not sandboxed, and can do all that you can. It may:"
        }
    };
    let mut blocks = vec![Block::Line(level.into())];
    blocks.push(Block::List(permissions.iter().map(|it| it.words.to_string()).collect()));
    if !report.when_trusted.is_empty() {
        let (asked, more) = length.cut(&report.when_trusted, MOST_ROWS);
        let asked = asked.iter().map(|words| length.start(words, DETAIL_BYTES * 4));
        blocks.push(Block::Line(
            "If you trust it, its texts also make the agent run or approve this:".into(),
        ));
        blocks.extend([Block::List(asked.collect())].into_iter().chain(more));
    }
    if !grants.is_empty() {
        blocks.push(Block::Line("By your own grants and revocations, it:".into()));
        blocks.push(Block::List(grants.iter().map(ToString::to_string).collect()));
    }
    let mut packages: Vec<_> =
        imports.iter().filter_map(|it| it.split(['/', '@']).next()).collect();
    packages.sort_unstable();
    packages.dedup();
    if !packages.is_empty() {
        let packages = packages[..packages.len().min(MOST_ROWS * 2)].join(", ");
        blocks.push(Block::Aside(format!("Its component imports from {packages}.")));
    }
    Section { title: "What it can reach".into(), blocks }
}

/// Those that have anything to say.
pub(super) fn sections(report: &Report, length: Length) -> Vec<Section> {
    let all = [contributions, texts, executables, uses].map(|section| section(report, length));
    let has_rows = |block: &Block| matches!(block, Block::Table(_, rows) if !rows.is_empty());
    all.into_iter().filter(|section| section.blocks.iter().any(has_rows)).collect()
}

fn table<T>(
    headings: &'static [&'static str],
    items: &[T],
    length: Length,
    row: impl Fn(&T) -> Vec<String>,
) -> Vec<Block> {
    let (items, more) = length.cut(items, MOST_ROWS);
    [Block::Table(headings, items.iter().map(row).collect())].into_iter().chain(more).collect()
}

fn contributions(report: &Report, length: Length) -> Section {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for part in &report.contributions {
        kinds.entry((Reverse(part.access), &part.kind)).or_default().push(part);
    }
    let mut rows = Vec::new();
    for ((Reverse(access), kind), parts) in kinds {
        let row = |name, detail| vec![words(kind), access.to_string(), name, detail];
        if kind == "script" && length == Length::Usual {
            rows.push(row(counted(parts.len(), "file"), "which only the agent runs".into()));
            continue;
        }
        let (shown, _) = length.cut(&parts, MOST_ROWS);
        rows.extend(shown.iter().map(|part| {
            let detail = part.detail.as_deref().unwrap_or_default();
            row(part.name.to_string(), length.start(detail, DETAIL_BYTES))
        }));
        let rest = parts.len() - shown.len();
        rows.extend((rest > 0).then(|| row(format!("and {rest} more"), "--all shows them".into())));
    }
    let blocks = vec![Block::Table(&["Kind", "Access", "Name", "Detail"], rows)];
    Section { title: "What it adds".into(), blocks }
}

fn texts(report: &Report, length: Length) -> Section {
    let total = |when| {
        let texts = report.texts.iter().filter(|text| text.when == when);
        size(texts.map(|text| text.bytes as u64).sum())
    };
    let (always, on_request) = (total(When::Always), total(When::OnRequest));
    let mut texts: Vec<_> = report.texts.iter().collect();
    texts.sort_by_key(|text| (text.when, Reverse(text.bytes)));
    let blocks = table(&["When", "Size", "Kind", "Name"], &texts, length, |text| {
        vec![words(text.when), size(text.bytes as u64), text.kind.into(), text.name.to_string()]
    });
    let title = format!("Text for the model: {always} in every session, {on_request} on request");
    Section { title, blocks }
}

fn executables(report: &Report, length: Length) -> Section {
    let headings = &["Started by", "Kind", "Size", "SHA-256", "File"];
    let blocks = table(headings, &report.executables, length, |program| {
        let starter = match program.started_by {
            Start::Plugin => "the plugin",
            Start::Agent => "the agent",
            Start::Unknown => "not seen",
        };
        let digest = &program.sha256;
        let digest = if length == Length::All { digest } else { &digest[..SHORT_DIGEST] };
        let (language, path) = (words(program.language), program.path.to_string());
        vec![starter.into(), language, size(program.bytes), digest.into(), path]
    });
    Section { title: "Executable files".into(), blocks }
}

fn uses(report: &Report, length: Length) -> Section {
    let mut powers = BTreeMap::<_, Vec<_>>::new();
    report.uses.iter().for_each(|used| powers.entry(used.power).or_default().push(used));
    let mut rows = Vec::new();
    for (power, mut uses) in powers {
        uses.sort_by_key(|used| (used.declared != Some(false), used.target.is_none()));
        let (shown, _) = length.cut(&uses, MOST_ROWS / 2);
        rows.extend(
            shown.iter().map(|used| vec![words(power), described(used, length), place(used)]),
        );
        let rest = uses.len() - shown.len();
        let more = || vec![words(power), format!("and {rest} more"), "--all shows them".into()];
        rows.extend((rest > 0).then(more));
    }
    let blocks = vec![Block::Table(&["Use", "What", "Where"], rows)];
    Section { title: "What its JavaScript is seen to use".into(), blocks }
}

pub(super) fn place(CodeUse { file, line, .. }: &CodeUse) -> String {
    format!("{file}:{line}")
}

pub(super) fn described(
    CodeUse { through, target, count, declared, .. }: &CodeUse,
    length: Length,
) -> String {
    let mut words = through.to_string();
    words.extend(target.iter().map(|target| format!(" {}", length.start(target, TARGET_BYTES))));
    words.extend((*count > 1).then(|| format!(" ({count} places)")));
    words.extend(declared.map(|is| if is { " (declared)" } else { " (NOT declared)" }));
    words
}
