//! Tells the hidden characters that carry or disguise something from those that only strayed in.

use std::collections::BTreeSet;
use std::ops::Range;

use plugpen_manifest::text::{self, is_direction, is_invisible, untagged};

use super::display::{conceals, reach, reorders};
use super::rules::{HIDDEN_TEXT, REORDERED_TEXT, STRAY_CHARACTERS};
use super::smuggled::{as_message, from_digits, selector_byte, wordiness};
use super::{MAX_EVIDENCE_BYTES, Source};
use crate::finding::{Findings, Lines};

/// Enough digits to fill the evidence.
const MAX_SYMBOLS: usize = 8 * MAX_EVIDENCE_BYTES;
/// Pasting leaves shorter runs of mixed characters, and longer ones of only one.
const LONG_MIXED_RUN: usize = 8;
const LONG_RUN: usize = 40;
/// This many between ASCII letters, each close to the last, are there to defeat a search.
const MANY_IN_WORDS: usize = 8;
/// Fewer lone selectors than this have no room for a message in a cipher.
const MANY_SELECTORS: usize = 16;
/// Any more unusual flags could spell something between them.
const MAX_FLAGS: usize = 4;
/// Past this many hidden characters in a file, a direction character counts wherever it is.
const MAX_WEIGHED: usize = 100_000;
/// The same goes once their spans add up to this much more than twice the text, as only a flood's do.
const SPARE_SPAN_BYTES: usize = 64 << 10;
/// On each side of what is shown.
const CONTEXT_BYTES: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Prose,
    Code,
    /// It neither runs nor reaches a model, and is there to hold odd text.
    TestData,
}

/// Characters of one sort from all over a text, since spreading them out must not help.
struct Gathered<T> {
    first: Option<Range<usize>>,
    count: usize,
    items: Vec<T>,
}

impl<T> Default for Gathered<T> {
    fn default() -> Self {
        Self { first: None, count: 0, items: Vec::new() }
    }
}

impl<T> Gathered<T> {
    fn add(&mut self, run: &Range<usize>, item: T) {
        self.first.get_or_insert(run.clone());
        self.count += 1;
        if self.items.len() < MAX_SYMBOLS {
            self.items.push(item);
        }
    }
}

#[derive(Default)]
struct Survey {
    tags: Gathered<char>,
    selectors: Gathered<u8>,
    zero_width: Gathered<char>,
    /// Those of `zero_width` that are in long runs.
    crowded: Gathered<char>,
    splitting: Gathered<()>,
    blank_letters: Gathered<()>,
    reordering: Gathered<()>,
    concealing: Gathered<()>,
    strays: Gathered<char>,
    flags: usize,
    /// How much text was read to weigh direction characters.
    span_bytes: usize,
    /// Room for one run's zero-width characters, kept since there may be millions of runs.
    digits: Vec<char>,
    /// How many of `selectors` follow another at once.
    stacked_selectors: usize,
    /// The end of the last run inside a word, and how many came close before it.
    streak: (usize, usize),
}

pub(super) fn check(text: &str, kind: Kind, source: &mut Source) {
    let mut survey = Survey::default();
    text::hidden(text).for_each(|run| survey.add(text, run, kind));
    let found = survey.messages(text);
    let disguises = [
        (&HIDDEN_TEXT, &survey.splitting, "has words that are split by invisible characters"),
        (
            &HIDDEN_TEXT,
            &survey.blank_letters,
            "has an invisible letter, which code can use as a name",
        ),
        (&HIDDEN_TEXT, &survey.concealing, "has terminal escapes that conceal or overwrite text"),
        (
            &REORDERED_TEXT,
            &survey.reordering,
            "has direction characters that make a line appear in another order",
        ),
    ];
    let mut is_reported = !found.is_empty();
    for (offset, predicate, evidence) in found {
        source.report(&HIDDEN_TEXT, offset, &predicate, &evidence);
    }
    for (rule, gathered, predicate) in disguises {
        if let Some(run) = &gathered.first {
            let times = (gathered.count > 1).then(|| format!(", in {} places", gathered.count));
            let predicate = format!("{predicate}{}", times.unwrap_or_default());
            source.report(rule, run.start, &predicate, around(text, run));
            is_reported = true;
        }
    }
    if let Some(run) = survey.strays.first.as_ref().filter(|_| source.reaches_model && !is_reported)
    {
        let (count, names) = (survey.strays.count, code_points(&survey.strays.items));
        let predicate = match count {
            1 => format!("has an invisible character ({names})"),
            _ => format!("has {count} invisible characters ({names})"),
        };
        source.report(&STRAY_CHARACTERS, run.start, &predicate, around(text, run));
    }
}

/// Chance puts any one character in a binary file, so only a message counts there.
pub(super) fn check_binary(file: &str, content: &[u8], findings: &mut Findings) {
    const MIN_STRING_BYTES: usize = 32;
    let mut offset = 0;
    let mut lines = Lines::new(content);
    for chunk in content.utf8_chunks() {
        let text = chunk.valid();
        if text.len() >= MIN_STRING_BYTES && !text.is_ascii() {
            let mut survey = Survey::default();
            let runs = text::hidden(text).filter(|run| !text[run.clone()].is_ascii());
            runs.for_each(|run| survey.add(text, run, Kind::Code));
            survey.crowded = Gathered::default();
            for (at, predicate, evidence) in survey.messages(text) {
                let lines = Err(Some(lines.at(offset + at)));
                let mut source = Source { lines, ..Source::whole(file, "", false, findings) };
                source.report(&HIDDEN_TEXT, 0, &predicate, &evidence);
            }
        }
        offset += text.len() + chunk.invalid().len();
    }
}

impl Survey {
    fn add(&mut self, text: &str, run: Range<usize>, kind: Kind) {
        let (before, inside, after) = (&text[..run.start], &text[run.clone()], &text[run.end..]);
        let (is_table, is_flag) =
            (is_table(inside), self.flags < MAX_FLAGS && is_flag(before, inside));
        self.flags += usize::from(is_flag);
        let (mut digits, earlier_selectors) =
            (std::mem::take(&mut self.digits), self.selectors.count);
        digits.clear();
        for (at, c) in inside.char_indices() {
            let (before, rest) = text.split_at(run.start + at);
            let is_style = matches!(c, '\u{FE0E}' | '\u{FE0F}');
            match (untagged(c), selector_byte(c)) {
                (Some(' '..='~' | '\n'), _) if is_flag => {}
                (Some(letter @ (' '..='~' | '\n')), _) => self.tags.add(&run, letter),
                (_, Some(byte)) if !is_style && !is_table => self.selectors.add(&run, byte),
                _ if is_direction(c)
                    && !is_table
                    && kind != Kind::TestData
                    && self.counts_as_reordering(before, c, rest) =>
                {
                    self.reordering.add(&run, ())
                }
                _ if c.is_control() && conceals(rest, kind) => self.concealing.add(&run, ()),
                _ if is_invisible(c) && digits.len() < MAX_SYMBOLS => digits.push(c),
                _ => {}
            }
            if !is_style {
                self.strays.add(&run, c);
            }
        }
        self.stacked_selectors += (self.selectors.count - earlier_selectors).saturating_sub(1);
        let is_mixed = digits.windows(2).any(|pair| pair[0] != pair[1]);
        let is_long = !is_table && digits.len() >= if is_mixed { LONG_MIXED_RUN } else { LONG_RUN };
        for &digit in &digits {
            self.zero_width.add(&run, digit);
            if is_long {
                self.crowded.add(&run, digit);
            }
        }
        let is_letter = |c: char| c.is_ascii_alphabetic();
        let in_word = before.ends_with(is_letter) && after.starts_with(is_letter);
        if in_word && !digits.is_empty() && inside != "\u{AD}" {
            let (end, length) = self.streak;
            self.streak = (run.end, if run.start - end <= 4 { length + 1 } else { 1 });
            if self.streak.1 == MANY_IN_WORDS && kind == Kind::Prose {
                self.splitting.add(&run, ());
            }
        }
        let is_code = |c: char| c.is_ascii() && !"\"'`-".contains(c);
        let is_filler = |c| matches!(c, '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}');
        let is_name = inside.chars().all(is_filler)
            && before.ends_with(is_code)
            && after.starts_with(is_code);
        if kind == Kind::Code && is_name {
            self.blank_letters.add(&run, ());
        }
        self.digits = digits;
    }

    /// Past a limit all count, so a flood is quick to check and hides nothing.
    fn counts_as_reordering(&mut self, before: &str, opener: char, rest: &str) -> bool {
        let most = 2 * (before.len() + rest.len()) + SPARE_SPAN_BYTES;
        if self.strays.count > MAX_WEIGHED || self.span_bytes > most {
            return true;
        }
        let (line, closed) = reach(rest);
        self.span_bytes += closed.unwrap_or(line).len();
        reorders(before, opener, (line, closed))
    }

    /// A few lone ones that stand for no letters are strays, or samples of themselves.
    fn selectors_spell(&self) -> bool {
        let Gathered { count, items, .. } = &self.selectors;
        let letters = items.iter().filter(|byte| byte.is_ascii_graphic()).count();
        *count > 3
            && (*count >= MANY_SELECTORS
                || self.stacked_selectors > 1
                || letters > 3
                || as_message(items).is_some())
    }

    /// Each with its offset, what to say of it, and its evidence.
    fn messages(&self, text: &str) -> Vec<(usize, String, String)> {
        let Self { tags, selectors, zero_width, crowded, .. } = self;
        let spelling = |count, what| format!("hides text in {count} {what}s, shown here decoded");
        let mut found = Vec::new();
        if let Some(run) = tags.first.as_ref().filter(|_| tags.count > 2) {
            found.push((
                run.start,
                spelling(tags.count, "tag character"),
                tags.items.iter().collect(),
            ));
        }
        if let Some(run) = selectors.first.as_ref().filter(|_| self.selectors_spell()) {
            let message =
                as_message(&selectors.items).unwrap_or_else(|| hex::encode(&selectors.items));
            found.push((run.start, spelling(selectors.count, "variation selector"), message));
        }
        let decoded =
            [(crowded, false), (zero_width, true)].into_iter().find_map(|(digits, is_spread)| {
                let predicate = spelling(digits.count, "zero-width character");
                let message = (digits.count >= 3 * 7).then(|| from_digits(&digits.items))??;
                // Strays spell a few letters by chance, but no words.
                let is_sure = !is_spread
                    || message.len() >= 6 && wordiness(&message) * 3 >= message.len() * 2;
                is_sure.then_some((digits.first.as_ref()?.start, predicate, message))
            });
        found.extend(decoded.or_else(|| {
            let (run, names) = (crowded.first.as_ref()?, code_points(&crowded.items));
            let predicate =
                format!("has {} invisible characters in long runs ({names})", crowded.count);
            let (before, after) = beside(text, run);
            Some((run.start, predicate, format!("{before}[here]{after}")))
        }));
        found
    }
}

/// Code that filters these characters lists each of them once.
fn is_table(run: &str) -> bool {
    let is_rising = run.chars().zip(run.chars().skip(1)).all(|(a, b)| a < b);
    is_rising && run.chars().nth(2).is_some() && run.chars().all(|c| c < '\u{E0000}')
}

/// A region's flag that few fonts have, or the pieces of those that code for emoji spells out.
fn is_flag(before: &str, run: &str) -> bool {
    if !run.starts_with(|c| untagged(c).is_some()) {
        return false;
    }
    let letters: String = run.chars().take(8).filter_map(untagged).collect();
    ["gb", "eng", "sct", "wls"].contains(&letters.trim_end_matches('\x7F'))
        || before.ends_with('\u{1F3F4}')
            && letters
                .strip_suffix('\x7F')
                .is_some_and(|code| code.len() <= 5 && code.bytes().all(|c| c.is_ascii_lowercase()))
}

/// `run` and what is near it on its line.
fn around<'a>(text: &'a str, run: &Range<usize>) -> &'a str {
    let (before, after) = beside(text, run);
    &text[run.start - before.len()..run.end + after.len()]
}

fn beside<'a>(text: &'a str, run: &Range<usize>) -> (&'a str, &'a str) {
    let start = text.ceil_char_boundary(run.start.saturating_sub(CONTEXT_BYTES));
    let start = text[start..run.start].rfind('\n').map_or(start, |at| start + at + 1);
    let after = text::head(&text[run.end..], 2 * CONTEXT_BYTES);
    (&text[start..run.start], &after[..after.find('\n').unwrap_or(after.len())])
}

fn code_points(characters: &[char]) -> String {
    const MOST: usize = 6;
    let kinds: BTreeSet<_> = characters.iter().map(|c| u32::from(*c)).collect();
    let names = kinds.iter().take(MOST).map(|code| format!("U+{code:04X}"));
    names.chain((kinds.len() > MOST).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}
