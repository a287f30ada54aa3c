//! Finds the conversations in one file, holding little more than one of them in memory.

use std::io::{self, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};
use xxhash_rust::xxh3::xxh3_128;

use crate::json;

/// Real ones reach about 20 MB. With its text and a repaired copy, one this size fits in 256 MiB.
const MAX_CONVERSATION_BYTES: usize = 64 << 20;
const FIRST_BUFFER_BYTES: usize = 4 << 20;
/// Real ones have 36.
const MAX_ID_BYTES: usize = 200;
/// plugpen shows no more.
const MAX_TITLE_BYTES: usize = 2000;
const BOM: &[u8] = b"\xef\xbb\xbf";

pub struct Entry {
    pub id: String,
    pub title: String,
    /// Or why it cannot be read. Damage is listed, so that `import --all` reports it.
    pub span: Result<Span, String>,
}

pub struct Span {
    pub offset: u64,
    pub length: usize,
    pub hash: u128,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Head {
    conversation_id: Value,
    id: Value,
    title: Value,
}

impl Entry {
    pub fn broken(id: String, problem: String) -> Self {
        Self { id, title: "(cannot be read)".into(), span: Err(problem) }
    }

    fn new(Head { conversation_id, id, title }: Head, bytes: &[u8], offset: u64) -> Self {
        let span = Span { offset, length: bytes.len(), hash: xxh3_128(bytes) };
        let mut ids = [&conversation_id, &id].into_iter().filter_map(Value::as_str);
        let id = ids.find(|id| (1..=MAX_ID_BYTES).contains(&id.len()));
        let title = title.as_str().unwrap_or_default();
        Self {
            id: id.map_or_else(|| format!("{:032x}", span.hash), Into::into),
            title: title[..title.floor_char_boundary(MAX_TITLE_BYTES)].into(),
            span: Ok(span),
        }
    }
}

/// A part of the file, which slides along it and grows to hold the largest conversation.
struct Window<R> {
    file: R,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Of `start`, in the file.
    offset: u64,
}

impl<R: Read> Window<R> {
    fn rest(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn pass(&mut self, length: usize) {
        (self.start, self.offset) = (self.start + length, self.offset + length as u64);
    }

    /// Whether there was more to read.
    fn refill(&mut self) -> io::Result<bool> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let kept = self.end;
        if kept > self.buffer.len() / 2 && self.buffer.len() < MAX_CONVERSATION_BYTES {
            self.buffer.resize(2 * self.buffer.len(), 0);
        }
        while self.end < self.buffer.len()
            && let length @ 1.. = self.file.read(&mut self.buffer[self.end..])?
        {
            self.end += length;
        }
        Ok(self.end > kept)
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            self.pass(self.rest().len() - self.rest().trim_ascii_start().len());
            if !self.rest().is_empty() || !self.refill()? {
                return Ok(self.rest().first().copied());
            }
        }
    }
}

/// The file is a list of conversations, or one alone as browser extensions save it.
pub fn entries(file: impl Read, name: &str) -> io::Result<Vec<Entry>> {
    let mut window =
        Window { file, buffer: vec![0; FIRST_BUFFER_BYTES], start: 0, end: 0, offset: 0 };
    window.refill()?;
    window.pass(if window.rest().starts_with(BOM) { BOM.len() } else { 0 });
    let (mut entries, mut is_in_list) = (Vec::new(), false);
    let problem = loop {
        match window.peek()? {
            Some(b'[') if !is_in_list => is_in_list = true,
            Some(b']') if is_in_list => is_in_list = false,
            Some(b',') if is_in_list => {}
            Some(b'{') => {
                match head(window.rest()) {
                    Ok((head, length)) => {
                        entries.push(Entry::new(head, &window.rest()[..length], window.offset));
                        window.pass(length);
                    }
                    Err(error) if !error.is_eof() => break "is damaged",
                    Err(_) if window.refill()? => {}
                    Err(_) if window.rest().len() < MAX_CONVERSATION_BYTES => break "is cut off",
                    Err(_) => break "has a conversation of over 64 MiB",
                }
                continue;
            }
            Some(_) => break "is not a list of conversations in UTF-8 JSON",
            None if is_in_list || window.offset == 0 => break "is cut off",
            None => return Ok(entries),
        }
        window.pass(1);
    };
    let (offset, count) = (window.offset, entries.len());
    let problem = format!(
        "{name} {problem} at byte {offset}, so only the {count} conversations before that can be read; \
         download and unzip the export again"
    );
    entries.push(Entry::broken(format!("{name}@{offset}"), problem));
    Ok(entries)
}

/// The names of the conversation that `bytes` start with, and its length.
fn head(bytes: &[u8]) -> serde_json::Result<(Head, usize)> {
    // serde_json calls a number that is cut after its sign, point or `e` invalid, and not unfinished.
    let bytes =
        &bytes[..bytes.iter().rposition(|it| !b"+-.eE".contains(it)).map_or(0, |at| at + 1)];
    match first::<Head>(bytes) {
        Err(error) if !error.is_eof() => {
            // Skipping is more forgiving than reading, as of half an emoji in a title.
            let (IgnoredAny, length) = first(bytes)?;
            Ok((
                serde_json::from_str(&json::repaired(&bytes[..length])).unwrap_or_default(),
                length,
            ))
        }
        other => other,
    }
}

fn first<'a, T: Deserialize<'a> + Default>(bytes: &'a [u8]) -> serde_json::Result<(T, usize)> {
    let mut values = Deserializer::from_slice(bytes).into_iter();
    let value = values.next().transpose()?.unwrap_or_default();
    Ok((value, values.byte_offset()))
}
