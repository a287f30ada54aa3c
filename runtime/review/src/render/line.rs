//! A line for a terminal, before it is fitted to a width and given colour.

use std::fmt;

use plugpen_manifest::text;
use textwrap::core::{Word, break_words, display_width};
use textwrap::wrap_algorithms::wrap_first_fit;

/// The least room that the words get beside their lead.
const MIN_ROOM: usize = 20;
/// Of words that go beneath a lead which leaves them less.
const BENEATH: &str = "      ";

/// What a line means to its reader, from which its colour follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Tone {
    Plain,
    Heading,
    Faint,
    Added,
    Removed,
    Good,
    Caution,
    Danger,
}

/// Words after a lead of ours, such as a bullet. Nothing in it can act on a terminal.
#[derive(Clone, Debug)]
pub struct Line {
    lead: String,
    words: String,
    /// How to show it.
    pub tone: Tone,
}

impl Line {
    /// Control and hidden characters are spelled out.
    pub fn new(lead: &str, words: &str, tone: Tone) -> Self {
        Self { lead: text::line(lead).into(), words: text::line(words).into(), tone }
    }

    /// One with no lead and no colour.
    pub fn plain(words: &str) -> Self {
        Self::new("", words, Tone::Plain)
    }

    /// Later rows start beneath the end of the lead, so a plugin's words never start where ours do.
    pub fn rows(&self, width: usize) -> Vec<String> {
        let Self { lead, words, tone } = self;
        let (width, lead_width) = (width.max(MIN_ROOM + BENEATH.len()), display_width(lead));
        if lead_width + display_width(words) <= width {
            return vec![self.to_string()];
        }
        if lead_width > width - MIN_ROOM {
            let parts = [Self::new("  ", lead.trim(), *tone), Self::new(BENEATH, words, *tone)];
            return parts.iter().flat_map(|part| part.rows(width)).collect();
        }
        let indent = " ".repeat(lead_width.max(2));
        let room = width - indent.len();
        let words = break_words(words.split_inclusive(' ').map(Word::from), room);
        let row = |(index, words): (usize, &[Word])| {
            let words = words.iter().flat_map(|word| [word.word, word.whitespace]);
            let start = if index == 0 { lead } else { &indent };
            [start.as_str()].into_iter().chain(words).collect::<String>().trim_end().to_owned()
        };
        wrap_first_fit(&words, &[room as f64]).into_iter().enumerate().map(row).collect()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str([&*self.lead, &self.words].concat().trim_end())
    }
}
