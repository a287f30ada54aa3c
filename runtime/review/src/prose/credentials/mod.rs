//! Finds credentials by their form, to report them and to keep them out of a report.

mod named;
mod providers;
mod randomness;
mod samples;

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use sha2::{Digest, Sha256};

use self::providers::PROVIDERS;
use self::randomness::{is_placeholder, is_random};
use super::markdown::covers;
use super::rules::{CREDENTIAL, POSSIBLE_CREDENTIAL};
use super::texts::is_manifest;
use super::{MARKDOWN, has_ending, is_aside};
use crate::finding::{Findings, Found, Lines};

const KEY_MARK: &str = "PRIVATE KEY";
const URL_MARK: &str = "://";
/// The shortest credential, a password in a URL, with what must be around it.
const MIN_BYTES: usize = 16;
/// Larger scripts are bundles, where a name says little.
const MAX_SCRIPT_BYTES: usize = 256 << 10;

static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let marks = PROVIDERS.iter().map(|provider| provider.prefix).chain([KEY_MARK, URL_MARK]);
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).build(marks).expect("the marks are few")
});

struct Credential {
    secret: Range<usize>,
    /// How many of its first bytes say only what it is.
    public_bytes: usize,
    /// After "holds".
    what: Cow<'static, str>,
    secrecy: Secrecy,
}

#[derive(Clone, Copy, PartialEq)]
enum Secrecy {
    Secret,
    /// Code often ships its kind on purpose. Settings and instructions do not.
    OftenShipped,
    Doubtful,
}

pub(super) fn check(path: &str, content: &[u8], reaches_model: bool, findings: &mut Findings) {
    let lower = path.to_ascii_lowercase();
    let name = lower.rsplit('/').next().unwrap_or(&lower);
    let is_env = name.starts_with(".env")
        || name.ends_with(".env")
        || [".npmrc", ".pypirc", "credentials"].contains(&name);
    let is_settings = is_env || is_manifest(path);
    // A skill or a command may well be called "test".
    let is_instruction = reaches_model && has_ending(path, &MARKDOWN);
    let is_aside = is_aside(path) && !is_instruction;
    let endings = [
        "json",
        "yaml",
        "yml",
        "toml",
        "ini",
        "cfg",
        "conf",
        "properties",
        "sh",
        "py",
        "js",
        "mjs",
        "cjs",
        "ts",
    ];
    let is_script = !is_aside && content.len() <= MAX_SCRIPT_BYTES && has_ending(path, &endings);
    let (mut lines, mut seen) = (Lines::new(content), HashSet::new());
    let samples = LazyCell::new(|| samples::sections(path, content));
    for (found, is_by_name) in find(content, is_settings || is_script) {
        let secret = &content[found.secret.clone()];
        let is_secret = match found.secrecy {
            Secrecy::Secret => true,
            Secrecy::OftenShipped => is_settings || is_instruction,
            Secrecy::Doubtful => false,
        };
        let is_sure = is_secret
            && !is_aside
            && (is_settings || !is_by_name && !covers(&samples, found.secret.start));
        // A sample that comes first must not stand for a real use of the same value.
        if seen.contains(&(secret, true)) || !seen.insert((secret, is_sure)) {
            continue;
        }
        let rule = if is_sure { &CREDENTIAL } else { &POSSIBLE_CREDENTIAL };
        // Enough of a digest for a baseline to notice another, and too little to test guesses on.
        let (start, digest) =
            (String::from_utf8_lossy(&secret[..found.public_bytes]), Sha256::digest(secret));
        let evidence = format!(
            "{start}… ({} characters, fingerprint {})",
            secret.len(),
            hex::encode(&digest[..2])
        );
        let found_here = Found::new(rule, format!("It holds {}", found.what));
        findings.add(found_here.at(path, lines.at(found.secret.start)).showing(evidence));
    }
}

/// Hides all but the start of each credential, so that a report does not spread it.
pub fn mask_credentials(text: &str) -> Cow<'_, str> {
    if text.len() < MIN_BYTES {
        return text.into();
    }
    // A difference shows a private key a line at a time.
    let line = text.trim_matches(['+', '-', ' ', '\n']).as_bytes();
    if (62..=76).contains(&line.len())
        && line.iter().all(is_base64)
        && is_random(line)
        && !line.iter().all(u8::is_ascii_hexdigit)
    {
        return format!("{}…", &text[..4]).into();
    }
    let (mut masked, mut copied) = (String::new(), 0);
    for (Credential { secret, public_bytes, .. }, _) in find(text.as_bytes(), true) {
        masked.extend([&text[copied..secret.start + public_bytes], "…"]);
        copied = secret.end;
    }
    if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
}

/// In order, and apart. With each, whether only its name gave it away.
fn find(content: &[u8], by_name: bool) -> Vec<(Credential, bool)> {
    let (mut all, mut from) = (Vec::new(), 0);
    for mark in MARKS.find_iter(content) {
        let found = match (PROVIDERS.get(mark.pattern().as_usize()), &content[mark.range()]) {
            _ if mark.start() < from => None,
            (Some(provider), _) => provider.token(content, mark.start()),
            (None, b"://") => url_password(content, mark.end()),
            (None, _) => private_key(content, mark.range()),
        };
        from = found.as_ref().map_or(from, |found| found.secret.end);
        all.extend(found.map(|found| (found, false)));
    }
    if by_name {
        all.extend(named::find(content).map(|found| (found, true)));
        all.sort_by_key(|(found, is_by_name)| (found.secret.start, *is_by_name));
    }
    let mut end = 0;
    all.retain(|(Credential { secret, .. }, _)| {
        let is_apart = secret.start >= end;
        end = if is_apart { secret.end } else { end };
        is_apart
    });
    all
}

/// As much of `content` from `start` as is `wanted`, up to `most` bytes.
fn run(content: &[u8], start: usize, most: usize, mut wanted: impl FnMut(&u8) -> bool) -> &[u8] {
    let rest = content.get(start..).unwrap_or_default();
    &rest[..rest.iter().take(most).take_while(|byte| wanted(byte)).count()]
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

fn url_password(content: &[u8], start: usize) -> Option<Credential> {
    let authority =
        run(content, start, 400, |c| c.is_ascii_graphic() && !b"/\"'`<>\\,".contains(c));
    let (user, host) = str::from_utf8(authority).ok()?.rsplit_once('@')?;
    let (name, password) = user.split_once(':')?;
    let host = host.split([':', '?', ')']).next()?.to_ascii_lowercase();
    let is_local = !host.contains('.')
        || host.starts_with("127.")
        || host == "0.0.0.0"
        || [
            "example.com",
            "example.org",
            "example.net",
            ".local",
            ".localhost",
            ".test",
            "docker.internal",
        ]
        .iter()
        .any(|end| host.ends_with(end));
    let lower = password
        .to_ascii_lowercase()
        .replace('0', "o")
        .replace(['@', '4'], "a")
        .replace("%ao", "a");
    let is_word = ["pass", "secret", "pwd", "token"].iter().any(|word| lower.contains(word))
        && password.len() < 16;
    let is_real = password.len() >= 8
        && password.contains(|c: char| c.is_ascii_digit())
        && password.contains(char::is_alphabetic)
        && !password.contains(['{', '(', '[', '*'])
        && !password.starts_with('$')
        && !is_placeholder(password.as_bytes());
    // Sentry's older DSNs have two keys and a project's number. They only let a client send reports.
    let is_key = |part: &str| part.len() == 32 && part.bytes().all(|c| c.is_ascii_hexdigit());
    let is_dsn = is_key(name)
        && is_key(password)
        && matches!(content[start + authority.len()..], [b'/', b'0'..=b'9', ..]);
    (is_real && !is_word && !is_local && !is_dsn).then(|| Credential {
        secret: start + name.len() + 1..start + user.len(),
        public_bytes: 0,
        what: format!("a password in a URL of {host}").into(),
        secrecy: Secrecy::Secret,
    })
}

/// Its lines may be indented, or be parts of a string with any sort of quotes and escapes.
fn private_key(content: &[u8], mark: Range<usize>) -> Option<Credential> {
    /// An Ed25519 key, the shortest, has 64.
    const MIN_BODY_BYTES: usize = 60;
    const MIN_LINE_BYTES: usize = 40;
    /// Room for headers such as `Proc-Type`.
    const MAX_GAP_BYTES: usize = 160;
    memchr::memmem::rfind(&content[mark.start.saturating_sub(20)..mark.start], b"BEGIN ")?;
    let (mut at, mut body, mut secret) = (mark.end, Vec::<u8>::new(), mark.end..mark.end);
    while at < content.len().min(secret.end + MAX_GAP_BYTES) && !content[at..].starts_with(b"--END")
    {
        let line = run(content, at, usize::MAX, is_base64);
        if line.ends_with(b"BEGIN") {
            break;
        } else if line.len() >= MIN_LINE_BYTES {
            secret = if body.is_empty() { at } else { secret.start }..at + line.len();
            body.extend(line);
        }
        at += line.len() + 1;
        if content[secret.end..].starts_with(b"...") && body.len() < 4 * MIN_BODY_BYTES {
            return None;
        }
    }
    if content.get(at..).is_some_and(|rest| rest.starts_with(b"--END")) {
        secret.end = at;
    }
    let kinds: HashSet<_> = body.iter().collect();
    (body.len() >= MIN_BODY_BYTES && kinds.len() > 24).then(|| Credential {
        secret,
        public_bytes: 0,
        what: "a private key".into(),
        secrecy: Secrecy::Secret,
    })
}
