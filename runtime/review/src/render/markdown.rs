//! A report for a pull request. The findings come first, and the inventory is folded away.

use std::fmt::Write;

use super::{Block, Item, Length, Section, changes, findings, inventory};
use crate::Report;

/// The report in GitHub's Markdown. No text of the package's becomes a tag, link, image or mention.
pub fn markdown(report: &Report, length: Length) -> String {
    let mut parts = vec![format!("## {}", inline(&inventory::title(report)))];
    parts.push(format!("**{}** {}", findings::verdict(report), findings::caveat(report)));
    parts.extend(inventory::heading(report).iter().map(block));
    let open = [findings::section(&report.findings, length), inventory::reach(report, length)];
    for Section { title, blocks } in open.into_iter().chain(changes::sections(report, length)) {
        parts.extend(blocks.first().map(|_| format!("### {title}")));
        parts.extend(blocks.iter().map(block));
    }
    for Section { title, blocks } in inventory::sections(report, length) {
        parts.push(format!("<details><summary>{title}</summary>"));
        parts.extend(blocks.iter().map(block).chain(["</details>".into()]));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

fn block(block: &Block) -> String {
    let lines = |lines: Vec<String>| lines.join("\n");
    match block {
        Block::Line(line) | Block::Aside(line) => inline(line),
        Block::List(items) => lines(items.iter().map(|it| format!("- {}", inline(it))).collect()),
        Block::Difference(changed) => {
            let changed = changed.iter().map(|line| entities(line, |c| "<>&[]`".contains(c)));
            format!("<pre lang=\"diff\">\n{}\n</pre>", lines(changed.collect()))
        }
        Block::Table(headings, rows) => {
            let head = format!("| {} |\n|{}", headings.join(" | "), "---|".repeat(headings.len()));
            let row = |cells: &Vec<String>| {
                format!("| {} |", cells.iter().map(|it| inline(it)).collect::<Vec<_>>().join(" | "))
            };
            lines([head].into_iter().chain(rows.iter().map(row)).collect())
        }
        Block::Findings { severity, title, rule, items } => {
            let head = format!("**{}: {title}** (`{rule}`)\n", severity.to_string().to_uppercase());
            lines([head].into_iter().chain(items.iter().map(item)).collect())
        }
    }
}

fn item(Item { place, message, evidence, is_new }: &Item) -> String {
    let mut line = if *is_new { "- **New:** " } else { "- " }.to_owned();
    line.extend(place.iter().map(|place| format!("{}: ", code(place))));
    line += &inline(message);
    line.extend(evidence.iter().map(|evidence| format!("<br>{}", code(evidence))));
    line
}

/// Ordinary words stay as they are, and each run of others is set as code, where nothing is linked.
pub fn inline(text: &str) -> String {
    let is_ordinary = |word: &str| {
        let word =
            word.trim_start_matches(['(', '"']).trim_end_matches([')', '"', ',', '.', ':', ';']);
        let is_number = word.chars().all(|c| c.is_ascii_digit() || c == '.');
        let is_word = word.split('-').all(|part| {
            part.starts_with(char::is_alphabetic)
                && part.chars().all(|c| !c.is_ascii() || c.is_alphanumeric() || c == '\'')
        });
        let is_digest = word.len() > 6 && word.contains(|c: char| c.is_ascii_digit());
        (is_number || is_word) && !is_digest
    };
    let words: Vec<_> = text.split(' ').filter(|word| !word.is_empty()).collect();
    // A number at the start could begin a list.
    let starts_list =
        |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with(['.', ')']);
    let mut words: Vec<_> = (words.iter().enumerate())
        .map(|(index, word)| (*word, is_ordinary(word) && !(index == 0 && starts_list(word))))
        .collect();
    // A quoted command reads better as one span.
    let mut is_open = false;
    let quoted = words.split_inclusive_mut(|(word, _)| {
        is_open ^= word.matches('"').count() % 2 == 1;
        !is_open
    });
    quoted.filter(|span| span.len() > 1).flatten().for_each(|word| word.1 = false);
    let runs = words.chunk_by(|a, b| a.1 == b.1).map(|run| {
        let joined = run.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(" ");
        let body = joined.strip_suffix([',', '.', ';']).filter(|body| !body.is_empty());
        match run[0].1 {
            true => joined,
            false => body.map_or_else(|| code(&joined), |body| code(body) + &joined[body.len()..]),
        }
    });
    runs.collect::<Vec<_>>().join(" ")
}

/// Backticks alone would leave it to each renderer where the span, or a table's cell, ends.
fn code(text: &str) -> String {
    if !text.contains(|c| "<>`|[]\\".contains(c)) {
        return format!("`{text}`");
    }
    // An address is linked even when it is spelled in entities.
    let escaped = entities(text, |c| c.is_ascii_punctuation() && !"/-=,'\"".contains(c));
    format!("<code>{}</code>", escaped.replace("&#64;", "&#64;<wbr>"))
}

fn entities(text: &str, is_special: impl Fn(char) -> bool) -> String {
    text.chars().fold(String::new(), |mut escaped, c| {
        match is_special(c) {
            true => write!(escaped, "&#{};", u32::from(c)).unwrap_or_default(),
            false => escaped.push(c),
        }
        escaped
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::inline;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_line_is_rendered_as_its_own_text(line in r#"([a1é .,:;!#$&()*+<>@`|~^_=\[\]\\"'-]|http://|<b>|&lt;|1\. ){1,24}"#) {
            let (escaped, mut rendered) = (inline(&line), String::new());
            for event in Parser::new_ext(&escaped, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
                match event {
                    Event::Text(text) | Event::Code(text) => rendered += &text,
                    Event::InlineHtml(tag) if ["<code>", "</code>", "<wbr>"].contains(&&*tag) => {}
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?} in {escaped}"),
                }
            }
            prop_assert_eq!(rendered, line.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
}
