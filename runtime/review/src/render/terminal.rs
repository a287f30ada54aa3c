//! A report for a terminal. The findings come last, where the screen stops.

use textwrap::core::display_width;

use super::{Block, Item, Length, Line, Section, Tone, changes, findings, inventory};
use crate::{Finding, Report, Severity};

/// Longer lines are hard to read, and shorter ones leave a table no room.
const WIDTHS: (usize, usize) = (40, 120);
/// A longer cell pushes the rest of its own row aside, and no other's.
const MAX_COLUMN: usize = 44;
const MOST_IN_PREVIEW: usize = 8;

/// How to print.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    /// Its columns. Without them, no line is broken.
    pub width: Option<usize>,
    /// Whether to use colour.
    pub colour: bool,
}

impl Terminal {
    /// The lines as text, each with its end.
    pub fn print(self, lines: &[Line]) -> String {
        let width = self.width.map_or(usize::MAX, |width| width.clamp(WIDTHS.0, WIDTHS.1));
        let mut text = String::new();
        for line in lines {
            for row in line.rows(width) {
                match colour_code(line.tone).filter(|_| self.colour) {
                    Some(code) => text.extend(["\x1b[", code, "m", &row, "\x1b[0m\n"]),
                    None => text.extend([&row, "\n"]),
                }
            }
        }
        text
    }
}

/// The whole report.
pub fn report_lines(report: &Report, length: Length) -> Vec<Line> {
    let mut page = Page::default();
    page.write("", &inventory::title(report), Tone::Heading);
    inventory::heading(report).iter().for_each(|block| page.block(block));
    let sections = [inventory::reach(report, length)].into_iter();
    let sections = sections.chain(inventory::sections(report, length));
    let sections = sections.chain(changes::sections(report, length));
    for section in sections.chain([findings::section(&report.findings, length)]) {
        page.section(&section);
    }
    page.write("", "", Tone::Plain);
    let gravest = report.findings.first().map(|finding| finding.severity);
    page.write("", &findings::verdict(report), gravest.map_or(Tone::Good, tone));
    page.write("", findings::caveat(report), Tone::Faint);
    page.0
}

/// Its short form, for an install: the findings that need a decision. `whole` says how to get the rest.
pub fn finding_lines(findings: &[Finding], whole: &str) -> Vec<Line> {
    if findings.is_empty() {
        return vec![Line::plain("Review: no findings.")];
    }
    let (mut page, tally) = (Page::default(), findings::tally(findings));
    page.write("", &format!("Review: {tally}. {whole} has the whole report."), Tone::Plain);
    let rules = findings.chunk_by(|a, b| a.rule.id == b.rule.id);
    for (index, of_rule) in rules.enumerate() {
        let (first, others) = (&of_rule[0], of_rule.len() - 1);
        if first.severity == Severity::High
            || first.severity == Severity::Medium && index < MOST_IN_PREVIEW
        {
            let Item { place, message, .. } = findings::item(first);
            let mut line = place.map(|place| place + ": ").unwrap_or_default() + &message;
            line.extend((others > 0).then(|| format!(" (and {others} more like it)")));
            page.write(&format!("  {:8}", label(first.severity)), &line, tone(first.severity));
        }
    }
    page.0
}

#[derive(Default)]
struct Page(Vec<Line>);

impl Page {
    fn section(&mut self, Section { title, blocks }: &Section) {
        if !blocks.is_empty() {
            self.write("", "", Tone::Plain);
            self.write("", title, Tone::Heading);
            blocks.iter().for_each(|block| self.block(block));
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Line(line) => self.write("  ", line, Tone::Plain),
            Block::Aside(line) => self.write("  ", line, Tone::Faint),
            Block::List(items) => {
                items.iter().for_each(|item| self.write("  - ", item, Tone::Plain))
            }
            Block::Difference(lines) => lines.iter().for_each(|line| {
                let (sign, rest) = line.split_at(1);
                let tone = if sign == "+" { Tone::Added } else { Tone::Removed };
                self.write(&format!("    {sign} "), rest.strip_prefix(' ').unwrap_or(rest), tone);
            }),
            Block::Table(headings, rows) => self.table(headings, rows),
            Block::Findings { severity, title, rule, items } => {
                let lead = format!("  {:8}", label(*severity));
                self.write(&lead, &format!("{title} [{rule}]"), tone(*severity));
                items.iter().for_each(|item| self.item(item));
            }
        }
    }

    fn item(&mut self, Item { place, message, evidence, is_new }: &Item) {
        let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let lead = if *is_new { "    NEW - " } else { "        - " };
        self.write(lead, &format!("{place}{message}"), Tone::Plain);
        evidence.iter().for_each(|evidence| self.write("          | ", evidence, Tone::Faint));
    }

    /// The last column takes the rest of the line.
    fn table(&mut self, headings: &[&str], rows: &[Vec<String>]) {
        let headings: Vec<_> = headings.iter().map(ToString::to_string).collect();
        let all = || [&headings].into_iter().chain(rows);
        let width = |column: usize| {
            let widths = all().map(|row| display_width(&row[column]));
            widths.filter(|width| *width <= MAX_COLUMN).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..headings.len() - 1).map(width).collect();
        for (index, row) in all().enumerate() {
            let mut lead = "  ".to_owned();
            for (cell, width) in row.iter().zip(&widths) {
                lead.extend([cell, &*" ".repeat(width.saturating_sub(display_width(cell)) + 2)]);
            }
            self.write(
                &lead,
                &row[widths.len()],
                if index == 0 { Tone::Faint } else { Tone::Plain },
            );
        }
    }

    fn write(&mut self, lead: &str, words: &str, tone: Tone) {
        self.0.push(Line::new(lead, words, tone));
    }
}

fn label(severity: Severity) -> String {
    if severity == Severity::High { "HIGH".into() } else { severity.to_string() }
}

fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::High => Tone::Danger,
        Severity::Medium => Tone::Caution,
        Severity::Low => Tone::Heading,
    }
}

fn colour_code(tone: Tone) -> Option<&'static str> {
    Some(match tone {
        Tone::Plain => return None,
        Tone::Heading => "1",
        Tone::Faint => "2",
        Tone::Added => "32",
        Tone::Removed => "31",
        Tone::Good => "1;32",
        Tone::Caution => "1;33",
        Tone::Danger => "1;31",
    })
}
