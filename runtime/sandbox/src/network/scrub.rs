//! Masks secrets, in the spellings that servers echo them in.
//!
//! Each byte of a match becomes `*`, so that lengths, and with them `Content-Length`, stay right.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, BuildError};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use http::{HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::secret::{PATH_RESERVED, URL_RESERVED};

const KEEPING_SLASHES: &AsciiSet = &URL_RESERVED.remove(b'/');

/// Recognises the secrets of one plugin.
pub struct Scrubber {
    matcher: AhoCorasick,
    /// Whether a match can go on past the end of a line.
    spans_lines: bool,
}

impl Scrubber {
    /// Scrubbing more than this at once would stall an event loop.
    pub const EVENT_LOOP_BYTES: usize = 256 << 10;

    /// A scrubber for `secrets`, none of which is empty.
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Result<Self, BuildError> {
        let mut spellings: Vec<_> = secrets
            .into_iter()
            .flat_map(spellings)
            .filter(|spelling| !spelling.is_empty())
            .collect();
        spellings.sort();
        spellings.dedup();
        let matcher = AhoCorasick::builder().ascii_case_insensitive(true).build(&spellings)?;
        Ok(Self { matcher, spans_lines: spellings.iter().any(|spelling| spelling.contains('\n')) })
    }

    /// `text` with every secret masked.
    pub fn text(&self, text: String) -> String {
        // Matches are whole characters, so nothing is lost here.
        if self.matcher.is_match(&text) {
            String::from_utf8_lossy(&self.masked(text.as_bytes())).into_owned()
        } else {
            text
        }
    }

    pub(super) fn headers(&self, headers: &mut HeaderMap) {
        let telling: Vec<_> =
            headers.keys().filter(|name| self.matcher.is_match(name.as_str())).cloned().collect();
        for name in telling {
            headers.remove(name);
        }
        for value in headers.values_mut().filter(|value| self.matcher.is_match(value.as_bytes())) {
            *value = HeaderValue::from_bytes(&self.masked(value.as_bytes()))
                .unwrap_or(HeaderValue::from_static("*"));
        }
    }

    pub(super) fn masked(&self, bytes: &[u8]) -> Vec<u8> {
        let mut masked = bytes.to_vec();
        for found in self.matcher.find_overlapping_iter(bytes) {
            masked[found.range()].fill(b'*');
        }
        masked
    }
}

fn spellings(secret: &str) -> Vec<String> {
    let quoted = serde_json::Value::from(secret).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let mut spellings = vec![
        secret.to_owned(),
        json.to_owned(),
        json.replace('/', "\\/"),
        secret
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;"),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        hex::encode(secret),
    ];
    for reserved in [URL_RESERVED, PATH_RESERVED, KEEPING_SLASHES, NON_ALPHANUMERIC] {
        let once = utf8_percent_encode(secret, reserved).to_string();
        // A URL inside a URL, as in a redirect to a login page.
        spellings.extend([once.replace('%', "%25"), once]);
    }
    // In longer text the secret starts at any of three offsets, and its neighbours blur both ends.
    for offset in 0..3 {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        let own = encoded
            .get((offset * 4).div_ceil(3)..(offset + secret.len()) * 4 / 3)
            .unwrap_or_default();
        spellings.extend([
            own.to_owned(),
            own.replace('/', "\\/"),
            own.replace('+', "-").replace('/', "_"),
        ]);
    }
    spellings
}

/// Scrubs a body as it arrives, in pieces of any size.
pub(super) struct Stream {
    scrubber: Arc<Scrubber>,
    held: Vec<u8>,
    /// How many of the held bytes end a match whose start has been released.
    masked: usize,
}

impl Stream {
    pub fn new(scrubber: Arc<Scrubber>) -> Self {
        Self { scrubber, held: Vec::new(), masked: 0 }
    }

    /// The bytes that are now safe to pass on.
    ///
    /// What is held back never depends on whether it looks like the start of a secret. If it did,
    /// a guest with a server of its own could guess the secret a byte at a time.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        let certain = self
            .held
            .len()
            .saturating_sub(self.scrubber.matcher.max_pattern_len().saturating_sub(1));
        // Event streams must not stall on their last line.
        let last_line = self.held[certain..]
            .iter()
            .rposition(|&byte| byte == b'\n')
            .filter(|_| !self.scrubber.spans_lines);
        self.release(certain + last_line.map_or(0, |at| at + 1))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.release(self.held.len())
    }

    fn release(&mut self, length: usize) -> Vec<u8> {
        let mut released = self.held[..length].to_vec();
        released[..self.masked.min(length)].fill(b'*');
        for found in self
            .scrubber
            .matcher
            .find_overlapping_iter(&self.held)
            .filter(|found| found.start() < length)
        {
            released[found.start()..found.end().min(length)].fill(b'*');
            self.masked = self.masked.max(found.end());
        }
        self.masked = self.masked.saturating_sub(length);
        self.held.drain(..length);
        released
    }
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SECRET: &str = "s3cr/t+Value=9";

    fn scrubber() -> Arc<Scrubber> {
        Arc::new(Scrubber::new([SECRET]).unwrap())
    }

    #[test]
    fn usual_spellings_are_masked_and_other_text_is_not() {
        for echo in [SECRET, "s3cr%2ft%2bValue%3d9", "s3cr\\/t+Value=9"] {
            assert_eq!(
                scrubber().text(format!("é {echo}.")),
                format!("é {}.", "*".repeat(echo.len()))
            );
        }
        for user in ["a:", "ab:", "abc:"] {
            let masked = scrubber().text(STANDARD.encode(format!("{user}{SECRET}")));
            assert!(masked.matches('*').count() >= SECRET.len() * 4 / 3 - 1, "{masked}");
        }
        assert_eq!(scrubber().text("s3cr and Value".into()), "s3cr and Value");
    }

    #[test]
    fn what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one() {
        let released = |guess: &str| {
            Stream::new(scrubber()).push(format!("{}{guess}", "x".repeat(100)).as_bytes()).len()
        };
        assert_eq!(released("s3cr"), released("zzzz"));
        assert_eq!(Stream::new(scrubber()).push(b"data: 1\n\n"), b"data: 1\n\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_split_gives_what_the_whole_body_gives(around in prop::collection::vec("[s3\na-c]{0,70}", 2..5), size in 1..90usize) {
            let body = around.join(SECRET);
            let mut stream = Stream::new(scrubber());
            let mut output: Vec<u8> = body.as_bytes().chunks(size).flat_map(|chunk| stream.push(chunk)).collect();
            output.extend(stream.finish());
            prop_assert_eq!(String::from_utf8(output).unwrap(), around.join(&"*".repeat(SECRET.len())));
        }
    }
}
