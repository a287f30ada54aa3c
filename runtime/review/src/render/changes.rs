//! The sections that say what an update changes.

use super::{Block, Length, Section, counted, inventory, more, words};
use crate::{Changes, Delta, Edit, Report};

const MOST_EDITS: usize = 20;
const MOST_LINES: usize = 16;

pub(super) fn sections(report: &Report, length: Length) -> Vec<Section> {
    let Some(changes) = &report.changes else { return Vec::new() };
    let Changes { from, .. } = changes;
    let version = from.version.as_deref().unwrap_or_default();
    let mut summary =
        vec![Block::Aside(format!("Against {} {version} from {}", from.id, from.location))];
    let mut say = |is_so: bool, line: String| summary.extend(is_so.then_some(Block::Line(line)));
    say(from.digest == report.digest, "The files are the same.".into());
    say(from.id != report.id, format!("Its name changes from {} to {}.", from.id, report.id));
    say(
        from.access != report.access,
        format!("Its access goes from {} to {}.", from.access, report.access),
    );
    say(
        changes.permissions.added.is_empty() && changes.when_trusted.added.is_empty(),
        "It asks for nothing new.".into(),
    );
    let gone = changes.gone_findings.len();
    say(gone > 0, format!("It no longer has {}.", counted(gone, "finding")));
    let parts = [
        ("permissions", delta(&changes.permissions, Length::All, |it| it.words.to_string())),
        (
            "what it runs or approves with --trust",
            delta(&changes.when_trusted, Length::All, ToString::to_string),
        ),
        (
            "contributions",
            delta(&changes.contributions, length, |it| {
                format!("{} {} (access: {})", words(&it.kind), it.name, it.access)
            }),
        ),
        ("text for the model", edits(&changes.texts, length)),
        ("imports", delta(&changes.imports, length, ToString::to_string)),
        (
            "what its JavaScript uses",
            delta(&changes.uses, length, |it| {
                format!(
                    "{}: {} at {}",
                    words(it.power),
                    inventory::described(it, Length::All),
                    inventory::place(it)
                )
            }),
        ),
        ("code", edits(&changes.code, length)),
        ("other files", edits(&changes.other_files, length)),
    ];
    let parts = parts.into_iter().filter(|(_, blocks)| !blocks.is_empty());
    let parts = parts.map(|(name, blocks)| Section { title: format!("Changes to {name}"), blocks });
    [Section { title: "What changes".into(), blocks: summary }].into_iter().chain(parts).collect()
}

fn delta<T>(delta: &Delta<T>, length: Length, line: impl Fn(&T) -> String) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = Vec::new();
    for (sign, items) in [('+', &delta.added), ('-', &delta.removed)] {
        let (items, more) = length.cut(items, MOST_EDITS);
        lines.extend(items.iter().map(|item| format!("{sign} {}", line(item))));
        if !lines.is_empty() && (more.is_some() || sign == '-') {
            blocks.push(Block::Difference(std::mem::take(&mut lines)));
        }
        blocks.extend(more);
    }
    blocks
}

fn edits(edits: &[Edit], length: Length) -> Vec<Block> {
    let (edits, rest) = length.cut(edits, MOST_EDITS);
    let mut blocks = Vec::new();
    for Edit { name, change, lines, more_lines } in edits {
        let item = format!("{change}: {name}");
        match blocks.last_mut() {
            Some(Block::List(items)) => items.push(item),
            _ => blocks.push(Block::List(vec![item])),
        }
        let (shown, _) = length.cut(lines, MOST_LINES);
        blocks.extend((!shown.is_empty()).then(|| Block::Difference(shown.to_vec())));
        blocks.extend(match (lines.len() - shown.len(), *more_lines) {
            (0, 0) => None,
            (cut, 0) => Some(more(cut)),
            (cut, unlisted) => Some(Block::Aside(format!("and {} more lines", cut + unlisted))),
        });
    }
    blocks.into_iter().chain(rest).collect()
}
