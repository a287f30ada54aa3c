//! What is done to all text from a server, before a model, a person or a file gets it.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use plugpen_manifest::text;
use plugpen_sandbox::Scrubber;
use serde_json::Value;

use crate::segments::Segments;

/// A long session renews its token many times, and those that are this old have expired.
const MAX_TOKENS: usize = 8;
/// One line must not push all else out of the log.
const MAX_LOGGED_BYTES: usize = 8 << 10;
/// How much of its log a failure quotes, as in Kimi.
const LAST_WORDS_BYTES: usize = 4096;
/// Masking anything shorter would blank out ordinary text.
const MIN_SECRET_BYTES: usize = 4;

/// Masks the secrets that one server was given, and keeps its log.
pub(crate) struct Filter {
    server: String,
    log: Segments,
    tail: Mutex<String>,
    secrets: Mutex<Secrets>,
}

#[derive(Default)]
struct Secrets {
    lasting: Vec<String>,
    tokens: Vec<String>,
    scrubber: Option<Arc<Scrubber>>,
    /// A log comes a line at a time, and languages escape quotes and backslashes each in its own way.
    pieces: Option<Arc<Scrubber>>,
}

impl Secrets {
    fn rebuild(&mut self) {
        let all = self.lasting.iter().chain(&self.tokens).map(String::as_str);
        // Building fails only on gigabytes of secrets, which no header or environment holds.
        self.scrubber = Scrubber::new(all.clone()).ok().map(Arc::new).or(self.scrubber.take());
        let pieces = all.flat_map(|secret| secret.split(['\n', '\r', '\t', '\\', '"', '\'', '`']));
        let pieces = pieces.map(str::trim).filter(|piece| piece.len() >= MIN_SECRET_BYTES);
        self.pieces = Scrubber::new(pieces).ok().map(Arc::new).or(self.pieces.take());
    }
}

impl Filter {
    pub fn new(server: &str, log: Segments) -> Self {
        let (tail, secrets) = Default::default();
        Self { server: text::line(server).into(), log, tail, secrets }
    }

    pub fn hide(&self, secret: &str) {
        let mut secrets = self.secrets.lock();
        if secret.len() >= MIN_SECRET_BYTES && secrets.lasting.iter().all(|known| known != secret) {
            secrets.lasting.push(secret.to_owned());
            secrets.rebuild();
        }
    }

    /// Like [`hide`](Self::hide), for a secret that is replaced from time to time.
    pub fn hide_token(&self, token: &str) {
        let mut secrets = self.secrets.lock();
        if token.len() >= MIN_SECRET_BYTES && secrets.tokens.iter().all(|known| known != token) {
            secrets.tokens.insert(0, token.to_owned());
            secrets.tokens.truncate(MAX_TOKENS);
            secrets.rebuild();
        }
    }

    fn scrubber(&self) -> Option<Arc<Scrubber>> {
        self.secrets.lock().scrubber.clone()
    }

    pub fn text(&self, mut words: String) -> String {
        clean(&mut words, self.scrubber().as_deref());
        words
    }

    pub fn within(&self, value: &mut Value) {
        let scrubber = self.scrubber();
        each_text(value, scrubber.is_some(), &|words| clean(words, scrubber.as_deref()));
    }

    /// Like [`within`](Self::within), but a text with no secret keeps its tag characters, so that
    /// the user can be shown them.
    pub fn mask_within(&self, value: &mut Value) {
        let Some(scrubber) = self.scrubber() else { return };
        each_text(value, true, &|words| {
            let mut visible = words.clone();
            text::strip_tags(&mut visible);
            let masked = scrubber.text(visible.clone());
            if masked != visible {
                *words = masked;
            }
        });
    }

    pub fn log(&self, printed: &[u8]) {
        let mut printed = self.text(String::from_utf8_lossy(printed).into_owned());
        let pieces = self.secrets.lock().pieces.clone();
        clean(&mut printed, pieces.as_deref());
        let printed = text::head(&printed, MAX_LOGGED_BYTES);
        let mut tail = self.tail.lock();
        for line in printed.lines().filter(|line| !line.trim().is_empty()) {
            let record = format!("{:.3} {} {line}\n", Timestamp::now(), self.server);
            // A server is not stopped over its log.
            self.log.append(record.as_bytes()).ok();
            tail.extend(["\n", line]);
        }
        let excess = tail.ceil_char_boundary(tail.len().saturating_sub(LAST_WORDS_BYTES));
        tail.drain(..excess);
    }

    /// The end of what was logged, to follow the words for a failure.
    pub fn last_words(&self) -> String {
        match self.tail.lock().trim() {
            "" => String::new(),
            printed => format!(". It last printed:\n{printed}"),
        }
    }
}

fn clean(words: &mut String, scrubber: Option<&Scrubber>) {
    // First, or a tag character could keep a secret from being recognised.
    text::strip_tags(words);
    if let Some(scrubber) = scrubber {
        *words = scrubber.text(std::mem::take(words));
    }
}

/// Keys in ASCII are left alone, unless they may be `secret`.
fn each_text(value: &mut Value, secret: bool, change: &impl Fn(&mut String)) {
    match value {
        Value::String(words) => change(words),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, secret, change)),
        Value::Object(members) => {
            if secret || members.keys().any(|key| !key.is_ascii()) {
                for (mut key, member) in std::mem::take(members) {
                    change(&mut key);
                    members.insert(key, member);
                }
            }
            members.values_mut().for_each(|member| each_text(member, secret, change));
        }
        _ => {}
    }
}
