//! What a package runs: its hooks' and servers' commands, and the programs among its files.

mod call;
mod commands;
mod declared;
mod flow;
mod json;
mod language;
mod npm;
mod obscured;
mod packages;
mod paths;
mod python;
mod rules;
mod streams;
mod tokens;
mod visits;
mod walk;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use plugpen_manifest::Manifest;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::flow::CREDENTIAL_FILES;
pub(crate) use self::flow::is_loopback;
use self::language::{Syntax, is_compressed_data, is_document, opaque_kind};
pub(crate) use self::rules::RULES;
use self::walk::{Place, Walk};
use crate::finding::{Findings, Found, Lines};
use crate::javascript::Command;
use crate::tree::{File, Tree};

/// Files that one finding names. More of a kind in one folder are folded into one finding.
const MOST_NAMED: usize = 3;

/// A script that nothing starts is read only if it has one of these, as a library's thousands seldom do.
static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    #[rustfmt::skip]
    let signs = [
        "curl", "wget", "iwr ", "irm ", "iex", "invoke-", "/dev/tcp", "/dev/udp", "nc -", "| nc ", "ncat ", "netcat", "socat", "scp ",
        "base64", "xxd", "powershell", "pwsh", "eval", "exec(", "dup2", "socket(", "urlopen", "urlretrieve", "requests.", "httpx",
    ];
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(signs)
        .expect("they are few and short")
});

/// What kind of program a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are languages and formats")]
pub enum Language {
    Native,
    Wasm,
    JavaScript,
    Python,
    Shell,
    /// Another interpreter's script, or whatever else has the executable bit.
    Other,
}

/// Who starts a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Start {
    /// Nothing that the review could see.
    Unknown,
    /// The agent, under its own approvals, when a skill tells it to.
    Agent,
    /// The plugin: an entry, a hook, a server or a tool, or a file that those run or import.
    Plugin,
}

/// A file that something starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Started {
    pub by: Start,
    /// Its standard input is a hook's.
    pub is_hook: bool,
    /// What the command runs it as, if that says: `node setup.txt` runs JavaScript.
    pub language: Option<Language>,
}

impl Started {
    pub fn by(by: Start) -> Self {
        Self { by, is_hook: false, language: None }
    }
}

/// By path.
pub(crate) type Reached = BTreeMap<String, Started>;

/// Checks every command that the manifest declares, and follows each into the package's scripts.
///
/// Without a manifest that plugpen can use, it checks what another agent may still find.
pub(crate) fn check_declared(
    manifest: Option<&Manifest>,
    tree: &Tree,
    findings: &mut Findings,
) -> Reached {
    let mut reached = Reached::new();
    Walk::new(Some(tree), &mut reached, findings).declared(manifest, tree);
    reached
}

/// Checks the commands that JavaScript spells out, and follows them likewise.
pub(crate) fn check_commands<'c>(
    commands: impl Iterator<Item = &'c Command>,
    by: Start,
    tree: &Tree,
    reached: &mut Reached,
    findings: &mut Findings,
) {
    let mut walk = Walk::new(Some(tree), reached, findings);
    for Command { text, file, line } in commands {
        let place = Place::new(file, *line, by).showing(text);
        walk.inline(text, Syntax::Shell, &place.input(), &place);
    }
    walk.finish();
}

/// Checks one file by itself. Every file comes here once, on any thread, after all were followed.
pub(crate) fn check_file(
    file: &File,
    content: &[u8],
    language: Option<Language>,
    by: Start,
    findings: &mut Findings,
) {
    let is_started = by != Start::Unknown;
    if let Some(kind) = opaque_kind(content) {
        let rule = if is_started { &rules::NATIVE } else { &rules::OPAQUE };
        if !is_started && is_compressed_data(&file.path, content) {
            let message = "Is compressed data, of which only the start was read";
            findings.add(Found::new(&rules::OBSCURED_UNUSED, message).at(&file.path, None));
        } else if is_started || !is_document(content) {
            let message = format!("Is {kind}, which the review cannot see into");
            findings.add(Found::new(rule, message).at(&file.path, None));
        }
        return;
    }
    let syntax = Syntax::of_file(&file.path, content);
    let is_code = syntax.is_some() || is_started && language != Some(Language::Wasm);
    if let Some((problem, offset)) = is_code.then(|| obscured::find(content)).flatten() {
        let rule = if is_started { &rules::OBSCURED } else { &rules::OBSCURED_UNUSED };
        let line = Lines::new(content).at(offset);
        findings.add(Found::new(rule, format!("The code {problem}")).at(&file.path, line));
    }
    if !is_started {
        let (mut reached, place) = (Reached::new(), Place::new(&file.path, 1, by));
        let mut walk = Walk::new(None, &mut reached, findings);
        match syntax {
            Some(Syntax::JavaScript) => {}
            Some(syntax) if SIGNS.is_match(content) => walk.script(content, syntax, &[], &place),
            None if file.path.ends_with("/package.json") => {
                walk.package_scripts(file, &npm::INSTALL_SCRIPTS, &place)
            }
            _ => {}
        }
    }
}

/// Says which scripts got no parse, and folds floods. Call it once, after every other check.
pub(crate) fn conclude(reached: &Reached, findings: &mut Findings) {
    let is_searched =
        |it: &Started| matches!(it.language, Some(Language::Python | Language::Other));
    let searched: Vec<_> =
        reached.iter().filter(|(_, it)| is_searched(it)).map(|(path, _)| &**path).collect();
    if !searched.is_empty() {
        let message = format!("Only the usual risks were looked for in {}", named(&searched));
        findings.add(Found::new(&rules::NOT_PARSED, message));
    }
    for rule in [&rules::OPAQUE, &rules::OBSCURED_UNUSED] {
        let Some(of_rule) = findings.0.get_mut(rule.id) else { continue };
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for found in of_rule.listed.drain(..) {
            let top = found.file.as_deref().and_then(|path| path.split_once('/'));
            let key = (top.map(|(folder, _)| folder.to_owned()), found.message.clone());
            alike.entry(key).or_default().push(found);
        }
        for mut group in alike.into_values() {
            if group.len() > MOST_NAMED {
                let others: Vec<_> =
                    group[1..].iter().filter_map(|it| it.file.as_deref()).collect();
                let message = format!("{}; likewise {}", group[0].message, named(&others));
                group = vec![Found { message, ..group[0].clone() }];
            }
            of_rule.listed.append(&mut group);
        }
    }
}

fn named(paths: &[&str]) -> String {
    match paths.split_at_checked(MOST_NAMED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => paths.join(", "),
    }
}
