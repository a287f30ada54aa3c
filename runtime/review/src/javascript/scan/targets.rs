//! The origin that an address names, and the programs that a command line starts.

use super::value::{CUT, GAP, HOME, ROOT, TAINTS, Value};

/// Words that begin a command without being a program.
const SHELL_WORDS: &[&str] = &[
    "cd", "echo", "printf", "export", "set", "exit", "true", "false", "test", "[", "[[", "command",
    "type", "fi", "done", "for", "}",
];
const SHELL_PREFIXES: &[&str] = &["if", "then", "else", "elif", "do", "while", "exec", "!", "{"];

/// Where a call goes: an origin for an address, and a host for a socket.
pub fn destinations(name: &str, arguments: &[Value]) -> Vec<Option<String>> {
    let hosts = |value: &Value| value.spellings().map(host).collect();
    let option = |keys: &[&str]| {
        arguments
            .iter()
            .take(2)
            .find_map(|options| keys.iter().find_map(|key| options.property(key)))
    };
    let first = arguments.first().unwrap_or(&Value::Unknown);
    match name.split('.').next() {
        _ if name.contains("erve") => Vec::new(),
        Some("dns") => hosts(first),
        Some("dgram") => Vec::new(),
        Some("net" | "tls") => option(&["host"]).or(arguments.get(1)).map_or_else(Vec::new, hosts),
        _ => match option(&["hostname", "host"]).filter(|_| name != "fetch") {
            Some(value) => hosts(value),
            None => {
                let in_options =
                    option(&["baseURL", "prefixUrl", "url"]).filter(|_| first.texts().is_empty());
                in_options.unwrap_or(first).spellings().map(origin).collect()
            }
        },
    }
}

pub fn origin(address: &str) -> Option<String> {
    let address = address.replace(TAINTS, "");
    let (scheme, rest) = address.trim_start().split_once("://")?;
    let authority = rest.split(['/', '\\', '?', '#']).next()?;
    let host = host(authority.rsplit('@').next()?)?;
    let is_scheme = scheme.chars().all(|c| c.is_ascii_alphabetic());
    is_scheme.then(|| format!("{}://{host}", scheme.to_ascii_lowercase()))
}

/// With its port, if that is known. A gap at the end is taken for a port or a path.
fn host(text: &str) -> Option<String> {
    let text = text.replace(TAINTS, "");
    let host = text.trim_end_matches([GAP, ':']).replace(GAP, "*").to_lowercase();
    let is_whole = !host.ends_with(['.', '-']) && !host.contains([ROOT, HOME, CUT, '/']);
    (is_whole && host.contains(char::is_alphanumeric)).then_some(host)
}

/// As one word for a shell. What is not known stays outside the quotes, where a variable would.
pub fn quoted(word: &str) -> String {
    let quote = |part: &str| {
        let is_plain =
            |c: char| c.is_alphanumeric() || "-_./=:@%+,".contains(c) || TAINTS.contains(&c);
        if part.chars().all(is_plain) {
            part.into()
        } else {
            format!("'{}'", part.replace('\'', r"'\''"))
        }
    };
    let marks = [GAP, ROOT, HOME];
    let parts = word.split_inclusive(marks).map(|part| {
        let text = part.trim_end_matches(marks);
        quote(text) + &part[text.len()..]
    });
    if word.is_empty() { "''".into() } else { parts.collect() }
}

/// The first word of each command in a line, without its quotes.
pub fn programs(line: &str) -> Vec<String> {
    let (mut programs, mut word) = (Vec::new(), String::new());
    let (mut quote, mut is_at_start, mut previous) = (None, true, ' ');
    for c in line.chars().chain(['\n']) {
        let is_escaped = previous == '\\' && quote != Some('\'');
        let separates = matches!(c, ';' | '|' | '\n' | '(' | '`') || (c == '&' && previous != '>');
        match quote {
            _ if is_escaped => word.push(c),
            Some(open) if open == c => quote = None,
            None if matches!(c, '"' | '\'') => quote = Some(c),
            None if separates || c.is_whitespace() || c == ')' => {
                let is_prefix =
                    word.is_empty() || word.contains('=') || SHELL_PREFIXES.contains(&&*word);
                if is_at_start && !is_prefix && !SHELL_WORDS.contains(&&*word) {
                    programs.push(word.clone());
                }
                is_at_start = separates || (is_at_start && is_prefix);
                word.clear();
            }
            _ => word.push(c),
        }
        previous = if is_escaped { ' ' } else { c };
    }
    programs
}

/// `None` if it is not known.
pub fn program_name(word: &str) -> Option<String> {
    let name = word.rsplit(['/', '\\']).next()?.replace(TAINTS, "");
    let name = name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(&name);
    (!name.is_empty() && !name.contains([GAP, ROOT, HOME, CUT])).then(|| name.into())
}
