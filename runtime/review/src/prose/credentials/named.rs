//! Random values that are given a secret's name, in a setting, a header or a command's option.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::randomness::is_random;
use super::{Credential, Secrecy, run};

const MAX_NAME_BYTES: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;
const MIN_TOKEN_BYTES: usize = 16;
const MIN_PASSWORD_BYTES: usize = 10;
/// Before `key`, these make it a secret one.
const SECRET_KEYS: [&str; 9] =
    ["api", "secret", "access", "private", "auth", "master", "signing", "encryption", "service"];
const PUBLIC_NAMES: [&str; 9] =
    ["public", "publishable", "anon", "site", "page", "next", "csrf", "address", "cancel"];
/// Keys that are made to be shipped, digests, and addresses on a blockchain.
const PUBLIC_VALUES: [&str; 7] =
    ["pk_", "pk.", "phc_", "sb_publishable_", "sha256", "sha512", "0x"];

static ENDINGS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let endings = [
        "key",
        "token",
        "secret",
        "password",
        "passwd",
        "passphrase",
        "_pass",
        "_pwd",
        "_pat",
        "authorization",
        "bearer",
    ];
    AhoCorasick::builder().ascii_case_insensitive(true).build(endings).expect("the endings are few")
});

pub(super) fn find(content: &[u8]) -> impl Iterator<Item = Credential> {
    let mut from = 0;
    // `_pass` must not use up the start of `password`.
    ENDINGS.find_overlapping_iter(content).filter_map(move |ending| {
        let found = (ending.start() >= from).then(|| value_after(content, ending.end()))??;
        from = found.secret.end;
        Some(found)
    })
}

/// The value of the name that ends at `end`.
fn value_after(content: &[u8], end: usize) -> Option<Credential> {
    let is_filler = |c: &u8| b" \t\r\n\"'\\:=,".contains(c);
    let gap = run(content, end, 40, is_filler);
    if gap.is_empty() {
        return None;
    }
    let is_name = |c: &&u8| c.is_ascii_alphanumeric() || b"_-".contains(c);
    let length = content[..end].iter().rev().take(MAX_NAME_BYTES).take_while(is_name).count();
    let name = &content[end - length..end];
    let is_assigned =
        gap.iter().any(|c| b":=".contains(c)) && !gap.iter().any(|c| b",\n".contains(c));
    if name.eq_ignore_ascii_case(b"key")
        || !(is_assigned || name.starts_with(b"--") || name.eq_ignore_ascii_case(b"bearer"))
    {
        return None;
    }
    let mut start = end + gap.len();
    let skip = |start: usize, word: &[u8]| {
        start + word.len() + run(content, start + word.len(), 8, is_filler).len()
    };
    if content.get(start) == Some(&b'{') {
        // A setting's definition.
        let definition = run(content, start, 400, |c| *c != b'}');
        start = skip(start + memchr::memmem::find(definition, b"\"default\"")?, b"\"default\"");
    }
    let schemes: [&[u8]; 3] = [b"Bearer ", b"Basic ", b"token "];
    let scheme = schemes.into_iter().find(|scheme| content[start..].starts_with(scheme));
    start = scheme.map_or(start, |scheme| skip(start, scheme));
    // With more, it is a list of settings, and each name in it would have all the rest read again.
    let mut separators = 0;
    let value = run(content, start, MAX_VALUE_BYTES, |c| {
        separators += usize::from(b":=".contains(c));
        separators <= 4 && c.is_ascii_graphic() && !b"\"'`\\,;<>(){}[]&".contains(c)
    });
    // Nearly every value ends here, before anything is allocated for it.
    if value.len() < MIN_PASSWORD_BYTES || !is_random(value) {
        return None;
    }
    let name = str::from_utf8(name).ok()?;
    let lower = name.to_ascii_lowercase();
    let is_secret = !lower.ends_with("key")
        || name.ends_with("_KEY")
        || SECRET_KEYS.iter().any(|word| lower.contains(word));
    let is_long =
        value.len() >= MIN_TOKEN_BYTES || lower.contains("pass") || lower.ends_with("pwd");
    let is_code = matches!(content.get(start + value.len()), Some(b'(' | b'[' | b'{'))
        || matches!(value, [b'$' | b'%' | b'/' | b'.' | b'~' | b'^', ..])
        || memchr::memmem::find(value, b"://").is_some()
        || value.contains(&b'.') && !value.iter().any(u8::is_ascii_digit);
    let is_public = PUBLIC_VALUES.iter().any(|prefix| value.starts_with(prefix.as_bytes()))
        || PUBLIC_NAMES.iter().any(|word| lower.contains(word))
        || is_anonymous(value);
    (is_secret && is_long && !is_code && !is_public).then(|| Credential {
        secret: start..start + value.len(),
        public_bytes: 0,
        what: format!("a random value for {name}").into(),
        secrecy: Secrecy::Secret,
    })
}

/// Supabase's key for web pages is a JSON Web Token whose role is nobody's.
fn is_anonymous(value: &[u8]) -> bool {
    let claims = value.strip_prefix(b"eyJ").and_then(|rest| rest.split(|c| *c == b'.').nth(1));
    let claims = claims.and_then(|claims| BASE64_URL_SAFE_NO_PAD.decode(claims).ok());
    claims.is_some_and(|claims| memchr::memmem::find(&claims, br#""role":"anon""#).is_some())
}
