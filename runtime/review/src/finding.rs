//! What a review found, and a list of that which no package can make grow without bound.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::Rule;

/// For one rule in one list. The rest are counted, so a flood of one kind hides no other.
const MAX_OF_A_RULE: usize = 200;

/// One thing that a rule found. Its texts may hold anything: the report masks, cuts and escapes them.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub rule: &'static Rule,
    /// A sentence with no full stop. It names no line, so that it stays the same when code moves.
    pub message: String,
    /// Relative to the package, with `/`.
    pub file: Option<String>,
    /// From 1.
    pub line: Option<usize>,
    /// The text that shows it.
    pub evidence: Option<String>,
}

impl Found {
    pub fn new(rule: &'static Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), file: None, line: None, evidence: None }
    }

    pub fn at(self, file: &str, line: impl Into<Option<usize>>) -> Self {
        Self { file: Some(file.into()), line: line.into(), ..self }
    }

    pub fn showing(self, evidence: impl Into<String>) -> Self {
        Self { evidence: Some(evidence.into()), ..self }
    }

    /// Of all but the line.
    pub fn digest(&self) -> u128 {
        let (file, evidence) = (self.file.as_deref(), self.evidence.as_deref());
        let parts = [self.rule.id, &self.message, file.unwrap_or(""), evidence.unwrap_or("")];
        let with = |hasher: Sha256, part: &str| {
            hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
        };
        let digest = parts.into_iter().fold(Sha256::new(), with).finalize();
        digest[..16].iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
    }
}

#[derive(Default)]
pub(crate) struct Findings(pub BTreeMap<&'static str, OfRule>);

#[derive(Default)]
pub(crate) struct OfRule {
    pub listed: Vec<Found>,
    pub more: usize,
    /// The sum of their digests, so that accepting them accepts no others.
    pub digest_of_more: u128,
}

impl Findings {
    pub fn add(&mut self, found: Found) {
        let of_rule = self.0.entry(found.rule.id).or_default();
        if of_rule.listed.len() < MAX_OF_A_RULE {
            of_rule.listed.push(found);
        } else {
            of_rule.more += 1;
            of_rule.digest_of_more = of_rule.digest_of_more.wrapping_add(found.digest());
        }
    }

    /// Moves the findings about `copy` to the file that it was made from, unless that has them too.
    pub fn move_to_original(&mut self, copy: &str, original: &str) {
        let is_in = |found: &Found, file| found.file.as_deref() == Some(file);
        for OfRule { listed, .. } in self.0.values_mut() {
            let moved = listed.extract_if(.., |found| is_in(found, copy));
            let mut moved: Vec<_> = moved.map(|found| found.at(original, None)).collect();
            moved.retain(|found| listed.iter().all(|known| known.digest() != found.digest()));
            listed.extend(moved);
        }
    }

    pub fn append(&mut self, other: Self) {
        for (id, OfRule { listed, more, digest_of_more }) in other.0 {
            listed.into_iter().for_each(|found| self.add(found));
            let of_rule = self.0.entry(id).or_default();
            of_rule.more += more;
            of_rule.digest_of_more = of_rule.digest_of_more.wrapping_add(digest_of_more);
        }
    }
}

/// Turns offsets into line numbers. Asking in rising order costs one pass over the text in all.
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { text: text.as_ref(), offset: 0, line: 1 }
    }

    pub fn at(&mut self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        let count = |part| memchr::memchr_iter(b'\n', part).count();
        match offset >= self.offset {
            true => self.line += count(&self.text[self.offset..offset]),
            false => self.line -= count(&self.text[offset..self.offset]),
        }
        self.offset = offset;
        self.line
    }
}
