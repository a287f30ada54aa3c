//! Finds the matching lines in a list of files.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkMatch};
use plugpen_sdk::{Context, Result, fs::read_files};

use crate::report::Report;

/// Longer files are streamed, which lets a binary one be dropped after its first bytes.
const MAX_BULK_BYTES: u32 = 256 << 10;
/// A line must be held whole, well within the default memory limit.
const MAX_LINE_BYTES: usize = 64 << 20;
/// How much of a long line is shown, around its first match.
const EXCERPT_BYTES: usize = 300;

pub struct Search {
    matcher: RegexMatcher,
    searcher: Searcher,
}

impl Search {
    pub fn new(pattern: &str, ignore_case: bool) -> Result<Self> {
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(ignore_case)
            .multi_line(true)
            .crlf(true)
            .build(pattern)
            .context("`pattern` is not a regular expression that matches within one line")?;
        let searcher = SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_LINE_BYTES))
            .build();
        Ok(Self { matcher, searcher })
    }

    pub fn run(&mut self, files: &[PathBuf], report: &mut Report) {
        for (path, contents) in files.iter().zip(read_files(files).max_bytes(MAX_BULK_BYTES)) {
            if let Err(error) = self.search_file(path, contents, report) {
                report.add_problem(path, error);
            }
            if report.room() == 0 {
                break;
            }
        }
    }

    fn search_file(
        &mut self,
        path: &Path,
        contents: io::Result<Vec<u8>>,
        report: &mut Report,
    ) -> io::Result<()> {
        let Self { matcher, searcher } = self;
        let matcher = &*matcher;
        let mut found = Found { matcher, room: report.room(), lines: Vec::new() };
        match contents {
            Ok(bytes) => searcher.search_slice(matcher, &bytes, &mut found)?,
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                searcher.search_reader(matcher, File::open(path)?, &mut found)?;
            }
            Err(error) => return Err(error),
        }
        report.add_file(path, found.lines);
        Ok(())
    }
}

/// One file's matches, held back in case it turns out to be binary.
struct Found<'a> {
    matcher: &'a RegexMatcher,
    room: usize,
    lines: Vec<(u64, String)>,
}

impl Sink for Found<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        let first_match = self.matcher.find(found.bytes())?.map_or(0, |span| span.start());
        let text = excerpt(found.bytes().trim_ascii_end(), first_match);
        self.lines.push((found.line_number().unwrap_or_default(), text));
        Ok(self.lines.len() < self.room)
    }

    fn binary_data(&mut self, _: &Searcher, _offset: u64) -> io::Result<bool> {
        self.lines.clear();
        Ok(false)
    }
}

fn excerpt(line: &[u8], first_match: usize) -> String {
    let latest_start = line.len().saturating_sub(EXCERPT_BYTES);
    let start = first_match.saturating_sub(EXCERPT_BYTES / 3).min(latest_start);
    let end = line.len().min(start + EXCERPT_BYTES);
    let text = String::from_utf8_lossy(&line[start..end]);
    if end - start == line.len() {
        return text.into_owned();
    }
    // A cut may fall inside a character.
    let text = text.trim_matches(char::REPLACEMENT_CHARACTER);
    let mark = |is_cut| if is_cut { "..." } else { "" };
    format!("{}{text}{}", mark(start > 0), mark(end < line.len()))
}
