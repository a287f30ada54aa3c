//! A conversation's title: the user's own, else the model's, else the first prompt that was typed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::row::{self, Row};
use crate::Role;
use crate::error::Result;
use crate::formats::Rows;
use crate::formats::fields::prompt_title;
use crate::lines::BOM;
use crate::output::Output;

/// Claude Code writes a title again as the file grows, to keep it this near the end.
const TAIL_BYTES: u64 = 64 << 10;
/// A list looks so far for a prompt, and then so far.
const HEAD_BYTES: [u64; 2] = [8 << 10, 256 << 10];
const MAX_TITLE_ROW_BYTES: usize = 4 << 10;

/// How the names of Claude Code's own tags start.
const OWN_TAGS: [&str; 9] = [
    "bash-",
    "command-",
    "ide_",
    "local-command-",
    "persisted-output",
    "system-reminder",
    "teammate-",
    "user-memory-",
    "user-prompt-",
];
/// A session that has no prompt in so many records gets no title from one.
const MAX_PEEKED_RECORDS: usize = 200;

static TITLE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#"-title""#));
static USER: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""user""#));

#[derive(Default)]
pub(super) struct Titles {
    custom: Option<String>,
    generated: Option<String>,
    prompt: Option<String>,
}

impl Titles {
    /// It parses only a line that may matter.
    pub fn see(&mut self, line: &[u8]) {
        if (line.len() <= MAX_TITLE_ROW_BYTES && TITLE.find(line).is_some())
            || (self.prompt.is_none() && USER.find(line).is_some())
        {
            row::each(line, |row| row.into_iter().for_each(|row| self.note(row)));
        }
    }

    fn note(&mut self, row: &Row) {
        let named = || Some(row.content.text()).filter(|title| !title.trim().is_empty());
        match row.kind {
            "custom-title" => self.custom = named(),
            "ai-title" => self.generated = named(),
            "user" if !(row.is_meta || row.is_compact_summary || row.is_automatic) => {
                let mut typed = row.content.texts().filter(|text| !is_injected(text));
                self.prompt = self.prompt.take().or_else(|| typed.find_map(prompt_title));
            }
            _ => {}
        }
    }

    /// The file's first prompt may have been undone, so a session takes its own first.
    pub fn of_session(self, mut rows: Box<dyn Rows>) -> Result<(Option<String>, Box<dyn Rows>)> {
        let (mut title, mut earlier) = (self.custom.or(self.generated), Output::default());
        let mut has_more = true;
        while title.is_none() && has_more && earlier.records.len() < MAX_PEEKED_RECORDS {
            let seen = earlier.records.len();
            has_more = rows.next(&mut earlier)?.is_some();
            let typed = earlier
                .records
                .range(seen..)
                .filter(|it| it.role == Role::User && !is_injected(&it.text));
            title = typed.into_iter().find_map(|record| prompt_title(&record.text));
        }
        Ok((title, Box::new(Peeked { earlier: Some(earlier), rest: has_more.then_some(rows) })))
    }

    pub fn best(self) -> Option<String> {
        self.custom.or(self.generated).or(self.prompt)
    }
}

/// Rows of which the first have been emitted already.
struct Peeked {
    earlier: Option<Output>,
    rest: Option<Box<dyn Rows>>,
}

impl Rows for Peeked {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        if let Some(earlier) = self.earlier.take() {
            let found = std::mem::replace(output, earlier).losses;
            found.0.iter().for_each(|it| output.losses.add(&it.code, it.count, &it.detail));
        }
        self.rest.as_mut().map_or(Ok(None), |rest| rest.next(output))
    }
}

/// Claude Code wraps what it adds in tags such as `<command-name>` and `<ide_selection>`.
pub(super) fn is_injected(text: &str) -> bool {
    let text = text.trim_start();
    let tag = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    tag.is_some_and(|tag| {
        OWN_TAGS.iter().any(|own| tag.starts_with(own)) || tag.ends_with("-notification")
    }) || ["Caveat: The messages below", "[Request interrupted"]
        .iter()
        .any(|it| text.starts_with(it))
}

/// From the end and the start of a file.
pub(super) fn glance(path: &Path) -> Option<String> {
    let mut file = File::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    let mut read = |start: u64, most: u64| {
        let mut bytes = Vec::with_capacity(most.min(size) as usize);
        file.seek(SeekFrom::Start(start)).ok()?;
        (&mut file).take(most).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    let mut last = Titles { prompt: Some(String::new()), ..Titles::default() };
    lines(&read(size.saturating_sub(TAIL_BYTES), TAIL_BYTES)?).for_each(|line| last.see(line));
    let mut first = Titles::default();
    for most in HEAD_BYTES {
        if last.custom.is_none() && first.prompt.is_none() {
            lines(&read(0, most)?).for_each(|line| first.see(line));
        }
    }
    last.custom.or(first.custom).or(last.generated).or(first.generated).or(first.prompt)
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let (bytes, mut start) = (bytes.strip_prefix(BOM).unwrap_or(bytes), 0);
    let ends = memchr::memchr_iter(b'\n', bytes).chain([bytes.len()]);
    ends.map(move |end| bytes[std::mem::replace(&mut start, end + 1)..end].trim_ascii())
}
