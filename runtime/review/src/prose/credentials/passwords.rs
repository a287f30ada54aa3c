//! Passwords that their place gives away: in a URL, after a command's option, or in a header.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use memchr::memmem::{Finder, FinderRev};

use super::randomness::{is_placeholder, is_random};
use super::{Credential, Secrecy, run};

const MAX_BYTES: usize = 4096;
const MAX_AUTHORITY_BYTES: usize = 400;
/// Shorter ones are masked, but cannot be told from words.
const MIN_BYTES: usize = 8;
/// How far a `-p` may be from the program that takes it for a password.
const MAX_COMMAND_BYTES: usize = 300;
/// A mask stops at these, so that it cannot cover a command.
const SHELL_MARKS: &[u8] = b";|&<>()";
const EXAMPLE_HOSTS: [&str; 3] = ["example.com", "example.org", "example.net"];
const LOCAL_HOSTS: [&str; 4] = [".local", ".localhost", ".test", "docker.internal"];
const SCHEMES: [&str; 7] = ["bearer", "basic", "token", "digest", "bot", "apikey", "key"];
const CUES: [&str; 7] = ["-", "authorization", "mysql", "mariadb", "sshpass", "login", "7z"];

static CUE_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(CUES).expect("the cues are few")
});

/// In order. With each, whether its host is one that no real service has.
pub(super) fn in_urls(content: &[u8]) -> impl Iterator<Item = (Credential, bool)> {
    let (first, last, mut from) = (Finder::new("://"), FinderRev::new("://"), 0);
    // It leaps from one mark to the other, so a flood of either costs nothing.
    let starts = std::iter::from_fn(move || {
        let mark = from + first.find(&content[from..])?;
        from = mark + memchr::memchr(b'@', &content[mark..])?;
        Some(mark + last.rfind(&content[mark..from])? + "://".len())
    });
    starts.filter_map(|start| in_url(content, start))
}

fn in_url(content: &[u8], start: usize) -> Option<(Credential, bool)> {
    let is_authority = |c: &u8| c.is_ascii_graphic() && !b"/\"'`<>\\,".contains(c);
    let authority = run(content, start, MAX_AUTHORITY_BYTES, is_authority);
    let (user, host) = str::from_utf8(authority).ok()?.rsplit_once('@')?;
    let (name, password) = user.split_once(':')?;
    let secret = start + name.len() + 1..start + user.len();
    // Sentry's older DSNs have two keys and a project's number. They only let a client send reports.
    let is_key = |part: &str| part.len() == 32 && part.bytes().all(|c| c.is_ascii_hexdigit());
    let is_dsn = is_key(name)
        && is_key(password)
        && matches!(content[start + authority.len()..], [b'/', b'0'..=b'9', ..]);
    let is_drawn = is_drawn(password.as_bytes());
    if is_dsn || !is_drawn && !is_chosen(password) {
        return Some((masked(content, secret)?, true));
    }
    let host = host.split([':', '?', ')']).next()?.to_ascii_lowercase();
    let is_example = EXAMPLE_HOSTS.iter().any(|end| host.ends_with(end));
    let is_local = !host.contains('.')
        || host.starts_with("127.")
        || host == "0.0.0.0"
        || LOCAL_HOSTS.iter().any(|end| host.ends_with(end));
    if (is_example || is_local) && !is_drawn {
        return Some((masked(content, secret)?, true));
    }
    let secrecy = if is_local { Secrecy::Doubtful } else { Secrecy::Secret };
    let what = format!("a password in a URL of {host}").into();
    Some((Credential { secret, public_bytes: 0, what, secrecy }, is_example || is_local))
}

/// Those of options and of `Authorization` headers.
pub(super) fn in_commands(content: &[u8]) -> impl Iterator<Item = Credential> {
    let (mut program, mut from) = (None, 0);
    CUE_FINDER.find_iter(content).filter_map(move |cue| {
        let found = match CUES[cue.pattern().as_usize()] {
            _ if cue.start() < from => None,
            "-" => after_option(content, cue.start(), program),
            "authorization" => {
                let value = in_header(content, cue.end())?;
                from = value.end;
                // Whether it is reported is a matter of its name.
                masked(content, value)
            }
            name => {
                program = Some((name, cue.end()));
                None
            }
        }?;
        from = found.secret.end;
        Some(found)
    })
}

/// `program` is the last one that takes a password after `-p`, and where its name ends.
fn after_option(content: &[u8], at: usize, program: Option<(&str, usize)>) -> Option<Credential> {
    if !matches!(content[..at].last(), None | Some(b' ' | b'\t' | b'\n' | b'"' | b'\'' | b'`')) {
        return None;
    }
    let option = run(content, at, 32, |c| c.is_ascii_alphanumeric() || *c == b'-');
    let program = program.filter(|(_, end)| {
        at - end <= MAX_COMMAND_BYTES
            && memchr::memchr3(b';', b'|', b'&', &content[*end..at]).is_none()
    });
    let apart = || {
        let gap = gap(content, at + option.len());
        let start = at + option.len() + gap.len();
        let is_value = gap.contains(&b'=') || content.get(start) != Some(&b'-');
        (!gap.is_empty() && is_value).then_some(start)
    };
    let ends_with = |ends: &[&str]| ends.iter().any(|end| option.ends_with(end.as_bytes()));
    let secret = match (option, program) {
        ([_, b'-', ..], _) if ends_with(&["-password", "-passwd", "-pass"]) => {
            word(content, apart()?)
        }
        ([_, b'-', ..], _) if ends_with(&["-user"]) => after_user(content, apart()?)?,
        ([_, b'-', ..], _) => return None,
        (b"-p", Some(("sshpass" | "login", _))) => word(content, apart()?),
        ([_, b'p', ..], Some(("mysql" | "mariadb" | "sshpass" | "7z", _))) => {
            word(content, at + 2 + run(content, at + 2, 2, |c| b"\\\"'".contains(c)).len())
        }
        // Alone, or the last of several letters, as in `-su`.
        ([.., b'u'] | b"-U", _) if apart().is_some() => after_user(content, apart()?)?,
        ([_, b'u', ..], _) => after_user(content, at + 2)?,
        _ => return None,
    };
    if !is_drawn(&content[secret.clone()]) {
        return masked(content, secret);
    }
    let what = "a password in a command".into();
    Some(Credential { secret, public_bytes: 0, what, secrecy: Secrecy::Secret })
}

/// The second half of `name:password`. A date's format, a URL and a pair of ids are none.
fn after_user(content: &[u8], start: usize) -> Option<Range<usize>> {
    let both = word(content, start);
    let name = &content[start..start + memchr::memchr(b':', &content[both.clone()])?];
    let secret = start + name.len() + 1..both.end;
    let is_other = name.starts_with(b"+")
        || content[secret.clone()].starts_with(b"//")
        || content[both].iter().all(|c| c.is_ascii_digit() || *c == b':');
    (!is_other).then_some(secret)
}

/// The value of the header whose name ends at `end`, without its scheme.
fn in_header(content: &[u8], end: usize) -> Option<Range<usize>> {
    let gap = run(content, end, 8, |c| b" \t\"'\\:=".contains(c));
    gap.iter().find(|c| b":=".contains(c))?;
    let first = word(content, end + gap.len());
    let second = word(content, first.end + run(content, first.end, 8, |c| *c == b' ').len());
    let name = &content[first.clone()];
    let is_scheme = SCHEMES.iter().any(|scheme| scheme.as_bytes().eq_ignore_ascii_case(name))
        || name.iter().all(u8::is_ascii_alphabetic) && is_drawn(&content[second.clone()]);
    Some(if is_scheme { second } else { first })
}

/// What parts an option from its value, on a command line or in a list.
fn gap(content: &[u8], start: usize) -> &[u8] {
    let gap = run(content, start, 40, |c| b" \t\r\n\"'\\=,".contains(c));
    let ends_command = gap.contains(&b'\n') && !gap.iter().any(|c| b",\\".contains(c));
    if ends_command { &[] } else { gap }
}

/// The shell's word at `start`, or all up to a closing quote if that is random.
fn word(content: &[u8], start: usize) -> Range<usize> {
    let is_part = |c: &u8| *c > b' ' && !b"\"'`\\".contains(c);
    let bare = run(content, start, MAX_BYTES, |c| is_part(c) && !SHELL_MARKS.contains(c));
    let whole = matches!(content[..start].last(), Some(b'"' | b'\''))
        .then(|| run(content, start, MAX_BYTES, is_part))
        .filter(|whole| whole.len() > bare.len() && is_random(whole) && !is_reference(whole));
    // The limit may fall inside a character.
    let length = whole.unwrap_or(bare).utf8_chunks().next().map_or(0, |it| it.valid().len());
    start..start + length
}

/// One that is no finding, but that a report still does not show.
fn masked(content: &[u8], secret: Range<usize>) -> Option<Credential> {
    let whole = &content[secret.clone()];
    let plain = whole.split(|c| SHELL_MARKS.contains(c)).next()?;
    (!plain.is_empty() && !is_reference(whole)).then(|| Credential {
        secret: secret.start..secret.start + plain.len(),
        public_bytes: 0,
        what: "".into(),
        secrecy: Secrecy::Placeholder,
    })
}

/// A variable or a command stands for the password, and a reviewer needs to see which.
fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.iter().all(|c| c.is_ascii_uppercase() || *c == b'_');
    let last = value.iter().rposition(|c| *c == b'$').map(|at| &value[at + 1..]);
    matches!(value, [b'{', .., b'}'] | [b'%', .., b'%'] | [b'$'])
        || value.starts_with(b"$") && !is_random(value)
        || value.windows(2).any(|pair| matches!(pair, b"${" | b"$(" | b"{{"))
        || last.is_some_and(|name| name.len() > 2 && is_name(name))
}

/// Whether a machine seems to have made it.
fn is_drawn(password: &[u8]) -> bool {
    password.len() >= MIN_BYTES
        && is_random(password)
        && !is_reference(password)
        && !is_word(&String::from_utf8_lossy(password))
}

/// Whether a person may have picked it for real use.
fn is_chosen(password: &str) -> bool {
    password.len() >= MIN_BYTES
        && password.contains(|c: char| c.is_ascii_digit())
        && password.contains(char::is_alphabetic)
        && !password.contains(['{', '(', '[', '*'])
        && !password.starts_with('$')
        && !is_placeholder(password.as_bytes())
        && !is_word(password)
}

/// `P4ssw0rd` and its like.
fn is_word(password: &str) -> bool {
    let lower = password.to_ascii_lowercase().replace('0', "o").replace(['@', '4'], "a");
    let lower = lower.replace("%ao", "a");
    password.len() < 16 && ["pass", "secret", "pwd", "token"].iter().any(|it| lower.contains(it))
}
