//! Finds credentials by their form, to report them and to keep them out of a report.

mod named;
mod passwords;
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
use self::randomness::is_random;
use super::markdown::covers;
use super::rules::{CREDENTIAL, POSSIBLE_CREDENTIAL};
use super::texts::is_manifest;
use super::{MARKDOWN, Source, has_ending, is_aside};

const KEY_MARK: &str = "PRIVATE KEY";
/// The shortest password, with what must be around it: `-u a:b`.
const MIN_BYTES: usize = 6;
/// Larger scripts are bundles, where a name says little.
const MAX_SCRIPT_BYTES: usize = 256 << 10;

static MARKS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let marks = PROVIDERS.iter().map(|provider| provider.prefix).chain([KEY_MARK]);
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
    /// It stands where a password does, so it is masked, but it is no finding.
    Placeholder,
}

pub(super) fn check(content: &[u8], source: &mut Source) {
    let (path, reaches_model) = (source.file, source.reaches_model);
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
        "bash",
        "zsh",
        "ps1",
        "py",
        "js",
        "mjs",
        "cjs",
        "ts",
    ];
    let is_script = !is_aside
        && content.len() <= MAX_SCRIPT_BYTES
        && (has_ending(path, &endings) || content.starts_with(b"#!"));
    let mut seen = HashSet::new();
    let samples = LazyCell::new(|| samples::sections(path, content));
    for (found, is_by_name) in reportable(content, is_settings || is_script) {
        let secret = &content[found.secret.clone()];
        let is_secret = match found.secrecy {
            Secrecy::Secret => true,
            Secrecy::OftenShipped => is_settings || is_instruction,
            Secrecy::Doubtful | Secrecy::Placeholder => false,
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
        source.report(rule, found.secret.start, &format!("holds {}", found.what), &evidence);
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
    for (Credential { secret, public_bytes, .. }, _) in in_order(find(text.as_bytes(), true)) {
        if secret.start >= copied {
            masked.extend([&text[copied..secret.start + public_bytes], "…"]);
        }
        copied = copied.max(secret.end);
    }
    if copied == 0 { text.into() } else { (masked + &text[copied..]).into() }
}

/// With each, whether only its name or its place gave it away. Those need `by_name`.
fn find(content: &[u8], by_name: bool) -> impl Iterator<Item = (Credential, bool)> {
    let mut from = 0;
    let by_form = MARKS.find_iter(content).filter_map(move |mark| {
        let found = match PROVIDERS.get(mark.pattern().as_usize()) {
            _ if mark.start() < from => None,
            Some(provider) => provider.token(content, mark.start()),
            None => private_key(content, mark.range()),
        }?;
        from = found.secret.end;
        Some((found, false))
    });
    let in_urls = passwords::in_urls(content).filter(move |(_, by_place)| by_name || !by_place);
    let named = by_name.then(|| named::find(content).chain(passwords::in_commands(content)));
    in_urls.chain(by_form).chain(named.into_iter().flatten().map(|found| (found, true)))
}

fn in_order(all: impl Iterator<Item = (Credential, bool)>) -> Vec<(Credential, bool)> {
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|(found, is_by_name)| (found.secret.start, *is_by_name));
    all
}

/// In order. One within another is left out, unless its form tells more than the other's name.
fn reportable(content: &[u8], by_name: bool) -> Vec<(Credential, bool)> {
    let all = find(content, by_name).filter(|(found, _)| found.secrecy != Secrecy::Placeholder);
    let (mut all, mut last) = (in_order(all), (0, false));
    all.retain(|(Credential { secret, .. }, is_by_name)| {
        let (end, was_by_name) = last;
        let is_kept = secret.start >= end || was_by_name && !is_by_name;
        last = if is_kept { (secret.end, *is_by_name) } else { last };
        is_kept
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
