//! The origin that an address names, and the programs that a command line starts.

use plugpen_manifest::shell::Script;

use super::value::{CUT, GAP, HOME, ROOT, TAINTS, Value};

/// Words that begin a command without being a program.
const SHELL_WORDS: &[&str] = &[
    "cd", "echo", "printf", "export", "set", "exit", "true", "false", "test", "[", "[[", "command",
    "type", "case", "esac", "umask", "fi", "done", "for", "}",
];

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

/// Those that a line starts, with the likes of `sudo` and what they run.
pub fn programs(line: &str) -> Vec<String> {
    let script = Script::read(line, &[]);
    let firsts = script.commands.iter().flat_map(|it| [it.words.first(), it.unwrapped().first()]);
    firsts.flatten().filter(|word| !SHELL_WORDS.contains(&word.as_str())).cloned().collect()
}

/// `None` if it is not known.
pub fn program_name(word: &str) -> Option<String> {
    let name = word.rsplit(['/', '\\']).next()?.replace(TAINTS, "");
    let name = name.strip_suffix(".exe").or(name.strip_suffix(".cmd")).unwrap_or(&name);
    (!name.is_empty() && !name.contains([GAP, ROOT, HOME, CUT, '$', '*'])).then(|| name.into())
}
