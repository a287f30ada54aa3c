//! A report for a terminal. The findings come last, where the screen stops.

use textwrap::core::{Word, break_words, display_width};
use textwrap::wrap_algorithms::wrap_first_fit;

use super::{Block, Item, Length, Section, changes, findings, inventory};
use crate::{Finding, Report, Severity};

/// Longer lines are hard to read, and shorter ones leave a table no room.
const WIDTHS: (usize, usize) = (40, 120);
/// A longer cell pushes the rest of its own row aside, and no other's.
const MAX_COLUMN: usize = 44;
const MOST_IN_PREVIEW: usize = 8;

const PLAIN: &str = "";
const BOLD: &str = "1";
const FAINT: &str = "2";
const RED: &str = "31";
const GREEN: &str = "32";

/// How to print.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terminal {
    /// Its columns. Without them, no line is broken.
    pub width: Option<usize>,
    /// Whether to use colour.
    pub colour: bool,
}

impl Terminal {
    /// The whole report.
    pub fn report(self, report: &Report, length: Length) -> String {
        let mut page = Page { terminal: self, text: String::new() };
        page.write("", &inventory::title(report), BOLD);
        inventory::heading(report).iter().for_each(|block| page.block(block));
        let sections = [inventory::reach(report, length)].into_iter();
        let sections = sections.chain(inventory::sections(report, length));
        let sections = sections.chain(changes::sections(report, length));
        for section in sections.chain([findings::section(&report.findings, length)]) {
            page.section(&section);
        }
        page.text.push('\n');
        let gravest = report.findings.first().map(|finding| finding.severity);
        page.write("", &findings::verdict(report), gravest.map_or("1;32", style));
        page.write("", findings::caveat(report), FAINT);
        page.text
    }

    /// Its short form, for an install: the findings that need a decision.
    pub fn preview(self, findings: &[Finding]) -> String {
        let mut page = Page { terminal: self, text: String::new() };
        if findings.is_empty() {
            page.write("", "Review: no findings.", PLAIN);
            return page.text;
        }
        let tally = findings::tally(findings);
        page.write("", &format!("Review: {tally}. `plugpen review` has the whole report."), PLAIN);
        let rules = findings.chunk_by(|a, b| a.rule.id == b.rule.id);
        for (index, of_rule) in rules.enumerate() {
            let (first, others) = (&of_rule[0], of_rule.len() - 1);
            if first.severity == Severity::High
                || first.severity == Severity::Medium && index < MOST_IN_PREVIEW
            {
                let Item { place, message, .. } = findings::item(first);
                let mut line = place.map(|place| place + ": ").unwrap_or_default() + &message;
                line.extend((others > 0).then(|| format!(" (and {others} more like it)")));
                page.write(&format!("  {:8}", label(first.severity)), &line, style(first.severity));
            }
        }
        page.text
    }
}

struct Page {
    terminal: Terminal,
    text: String,
}

impl Page {
    fn section(&mut self, Section { title, blocks }: &Section) {
        if !blocks.is_empty() {
            self.text.push('\n');
            self.write("", title, BOLD);
            blocks.iter().for_each(|block| self.block(block));
        }
    }

    fn block(&mut self, block: &Block) {
        match block {
            Block::Line(line) => self.write("  ", line, PLAIN),
            Block::Aside(line) => self.write("  ", line, FAINT),
            Block::List(items) => items.iter().for_each(|item| self.write("  - ", item, PLAIN)),
            Block::Difference(lines) => lines.iter().for_each(|line| {
                let (sign, rest) = line.split_at(1);
                let style = if sign == "+" { GREEN } else { RED };
                self.write(&format!("    {sign} "), rest.strip_prefix(' ').unwrap_or(rest), style);
            }),
            Block::Table(headings, rows) => self.table(headings, rows),
            Block::Findings { severity, title, rule, items } => {
                let lead = format!("  {:8}", label(*severity));
                self.write(&lead, &format!("{title} [{rule}]"), style(*severity));
                items.iter().for_each(|item| self.item(item));
            }
        }
    }

    fn item(&mut self, Item { place, message, evidence, is_new }: &Item) {
        let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let lead = if *is_new { "    NEW - " } else { "        - " };
        self.write(lead, &format!("{place}{message}"), PLAIN);
        evidence.iter().for_each(|evidence| self.write("          | ", evidence, FAINT));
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
            self.write(&lead, &row[widths.len()], if index == 0 { FAINT } else { PLAIN });
        }
    }

    /// Later lines start beneath the end of `lead`, so a plugin's words never start where ours do.
    fn write(&mut self, lead: &str, words: &str, style: &str) {
        let width = self.terminal.width.map(|width| width.clamp(WIDTHS.0, WIDTHS.1));
        let lead_width = display_width(lead);
        let Some(width) = width.filter(|width| lead_width + display_width(words) > *width) else {
            return self.line(&format!("{lead}{words}"), style);
        };
        if lead_width > width - WIDTHS.0 / 2 {
            self.write("  ", lead.trim(), style);
            return self.write("      ", words, style);
        }
        let indent = " ".repeat(lead_width.max(2));
        let room = width - indent.len();
        let words = break_words(words.split_inclusive(' ').map(Word::from), room);
        for (index, words) in wrap_first_fit(&words, &[room as f64]).into_iter().enumerate() {
            let words = words.iter().flat_map(|word| [word.word, word.whitespace]);
            let start = if index == 0 { lead } else { &indent };
            self.line(&[start].into_iter().chain(words).collect::<String>(), style);
        }
    }

    fn line(&mut self, line: &str, style: &str) {
        match self.terminal.colour && style != PLAIN {
            true => self.text.extend(["\x1b[", style, "m", line.trim_end(), "\x1b[0m\n"]),
            false => self.text.extend([line.trim_end(), "\n"]),
        }
    }
}

fn label(severity: Severity) -> String {
    if severity == Severity::High { "HIGH".into() } else { severity.to_string() }
}

fn style(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "1;31",
        Severity::Medium => "1;33",
        Severity::Low => BOLD,
    }
}
