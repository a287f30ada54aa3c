//! The text in a package: what reaches a model, and what is hidden in it from a person.

mod characters;
mod comments;
mod copies;
mod credentials;
mod display;
mod escapes;
mod imitation;
mod instructions;
mod markdown;
mod phrases;
mod rules;
mod smuggled;
mod texts;
mod unrendered;

use std::borrow::Cow;

use plugpen_manifest::text;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::credentials::mask_credentials;
pub(crate) use self::rules::RULES;
pub(crate) use self::texts::model_texts;
use crate::finding::{Findings, Found, Lines};
use crate::programs::Language;
use crate::rule::{Rule, UNREADABLE};
use crate::tree::File;

/// More than a report shows, so that a baseline still tells long findings apart.
const MAX_EVIDENCE_BYTES: usize = 2000;
/// A file is binary if more than one byte in this many is a NUL or not text.
const BYTES_PER_FLAW: usize = 16;
const MARKDOWN: [&str; 4] = ["md", "mdx", "mdc", "markdown"];

/// Another installed plugin, whose names and descriptions a package might imitate.
#[derive(Clone, Debug)]
pub struct Neighbour {
    /// Its name.
    pub id: String,
    /// Its tools' own names, each with its description.
    pub tools: Vec<(String, String)>,
}

/// When a text reaches the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum When {
    /// In every session, once the plugin is on.
    Always,
    /// When the model or the user asks for it.
    OnRequest,
}

/// A text that will reach the model, as it is served before any variable is filled in.
#[derive(Clone, Debug)]
pub(crate) struct ModelText {
    /// What it is, such as `tool`, `skill`, `skill description` or `system prompt`.
    pub kind: &'static str,
    /// Distinct within its kind.
    pub name: String,
    /// Where it is written.
    pub file: String,
    pub when: When,
    /// A tool's schema is spread over lines here, for a difference.
    pub text: String,
    /// Its size as it is served.
    pub bytes: usize,
    line: Option<usize>,
    role: Role,
    /// What it says, unless the check of its file covers that.
    words: Option<String>,
    /// No file of the package holds it, so no file's check finds what is hidden in it.
    is_fileless: bool,
}

/// How much licence a text has to give orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// It only has to say what something is for.
    Description,
    /// It instructs, whether or not it was asked for.
    Standing,
    /// It instructs a model that asked for it.
    Body,
    /// It is data for a test, which may well be an attack.
    Sample,
}

impl ModelText {
    /// A tool that the manifest does not define.
    pub fn tool(name: &str, file: &str, definition: &str) -> Self {
        let text = Self::new("tool", name, file, When::Always, definition.into());
        // In a schema's JSON every word is in quotes, and would pass for a quotation.
        let words = definition.replace("\\n", "\n").replace('"', "\n\n");
        Self { role: Role::Description, words: Some(words), is_fileless: true, ..text }
    }

    fn new(kind: &'static str, name: &str, file: &str, when: When, text: String) -> Self {
        let (name, file, bytes) = (name.into(), file.into(), text.len());
        let (line, role) = (None, Role::Body);
        Self { kind, name, file, when, text, bytes, line, role, words: None, is_fileless: false }
    }
}

/// A text under review, and where its findings go.
struct Source<'a> {
    file: &'a str,
    /// What messages call it.
    subject: &'a str,
    reaches_model: bool,
    /// Its own lines, or else the one where it starts.
    lines: Result<Lines<'a>, Option<usize>>,
    findings: &'a mut Findings,
}

impl<'a> Source<'a> {
    fn whole(
        file: &'a str,
        text: &'a (impl AsRef<[u8]> + ?Sized),
        reaches_model: bool,
        to: &'a mut Findings,
    ) -> Self {
        Self { file, subject: "It", reaches_model, lines: Ok(Lines::new(text)), findings: to }
    }

    /// `predicate` follows the subject.
    fn report(&mut self, rule: &'static Rule, offset: usize, predicate: &str, evidence: &str) {
        let line = self.lines.as_mut().map_or_else(|line| *line, |lines| Some(lines.at(offset)));
        let found = Found::new(rule, format!("{} {predicate}", self.subject));
        let evidence = text::head(evidence.trim(), MAX_EVIDENCE_BYTES);
        self.findings.add(found.at(self.file, line).showing(evidence));
    }
}

/// Checks what the texts say, and the names of the plugin and its tools.
pub(crate) fn check_texts(
    id: &str,
    texts: &[ModelText],
    neighbours: &[Neighbour],
    findings: &mut Findings,
) {
    let neighbours: Vec<_> = neighbours.iter().filter(|other| other.id != id).collect();
    imitation::check(id, texts, &neighbours, findings);
    let names = instructions::Names::new(id, texts, &neighbours);
    let check = |text: &ModelText| {
        let (words, mut findings) = (text.words.as_ref()?, Findings::default());
        let subject = match text.kind.strip_suffix(" description") {
            Some(kind) => format!("The description of the {kind} {}", text.name),
            None if text.role == Role::Standing && text.line.is_some() => {
                format!("Its {}", text.name)
            }
            None => format!("The {} {}", text.kind, text.name),
        };
        let (file, lines) = (&text.file, Err(text.line));
        let source = &mut Source {
            file,
            subject: &subject,
            reaches_model: true,
            lines,
            findings: &mut findings,
        };
        if text.kind == "agent" {
            characters::check(words, characters::Kind::Prose, source);
        } else if text.is_fileless {
            let spelled = escapes::decoded(file, &text.text, true);
            characters::check(&spelled, characters::Kind::Prose, source);
            credentials::check(text.text.as_bytes(), source);
        }
        // The check of a Markdown file has seen its comments, and the orders that a body may not give.
        let is_seen = text.role == Role::Standing && has_ending(file, &MARKDOWN);
        let hidden = if is_seen { Vec::new() } else { comments::check(words, source) };
        instructions::check(words, text.role, &hidden, is_seen, source);
        if text.role == Role::Description {
            instructions::check_redirection(words, &names, source);
        }
        Some(findings)
    };
    let all: Vec<_> = texts.par_iter().filter_map(check).collect();
    all.into_iter().for_each(|found| findings.append(found));
    if let Some(first) = texts.iter().find(|text| text.text.is_empty() && text.bytes > 0) {
        let limit = texts::MAX_REFERENCE_BYTES >> 20;
        let message = format!(
            "The skills' files are over {limit} MiB in all, so from this one on they are checked but not compared line by line"
        );
        findings.add(Found::new(&UNREADABLE, message).at(&first.file, None));
    }
}

/// Checks one file by itself. Every file comes here once, on any thread, whatever it holds.
pub(crate) fn check_file(
    file: &File,
    content: &[u8],
    reaches_model: bool,
    findings: &mut Findings,
) {
    let path = file.path.as_str();
    let name =
        &mut Source { file: path, subject: "Its name", reaches_model, lines: Err(None), findings };
    characters::check(path, characters::Kind::Prose, name);
    let Some(text) = readable(file, content, reaches_model) else {
        credentials::check(content, &mut Source::whole(path, content, false, findings));
        return characters::check_binary(path, content, findings);
    };
    let is_markdown = has_ending(path, &MARKDOWN);
    let text = if is_markdown || reaches_model { without_lone_returns(text) } else { text };
    credentials::check(text.as_bytes(), &mut Source::whole(path, &*text, reaches_model, findings));
    if matches!(content, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        // A shell does not heed the mark, so the rest may be UTF-8 after all.
        credentials::check(content, &mut Source::whole(path, content, reaches_model, findings));
        characters::check_binary(path, content, findings);
    }
    let is_prose = is_markdown || has_ending(path, &["txt", "rst"]);
    let is_data =
        !reaches_model && has_ending(path, &["json", "snap", "csv", "txt"]) && is_aside(path);
    let kind = match is_prose && !is_data || reaches_model && texts::is_manifest(path) {
        true => characters::Kind::Prose,
        false if is_data => characters::Kind::TestData,
        false => characters::Kind::Code,
    };
    let spelled = escapes::decoded(path, &text, reaches_model);
    characters::check(&spelled, kind, &mut Source::whole(path, &*spelled, reaches_model, findings));
    if is_markdown && text.len() > markdown::MAX_BYTES {
        let message = format!(
            "It is over {} MiB, so its comments were not checked",
            markdown::MAX_BYTES >> 20
        );
        findings.add(Found::new(&UNREADABLE, message).at(path, None));
    } else if is_markdown || is_prose && reaches_model {
        // Invisible characters must not be able to break a phrase up.
        let mut served = text.into_owned();
        text::strip_hidden(&mut served);
        let source = &mut Source::whole(path, &served, reaches_model, findings);
        let body = markdown::frontmatter_end(&served);
        let mut skipped = Vec::from_iter(std::iter::once(0..body));
        // Nothing renders plain text, so it has no comments.
        if is_markdown {
            // Apart, so that a fence in the frontmatter cannot make code of the body.
            comments::check(&served[..body], source);
            skipped.extend(comments::check_from(&served, body, source));
        }
        if reaches_model {
            let role = if !is_markdown && is_aside(path) { Role::Sample } else { Role::Body };
            instructions::check(&served, role, &skipped, false, source);
        }
    }
}

/// The file as text, unless it is binary. A few bad bytes do not make it so, nor any in a script.
fn readable<'a>(file: &File, content: &'a [u8], reaches_model: bool) -> Option<Cow<'a, str>> {
    let start = &content[..content.len().min(64)];
    let has_only_nuls = |from| start.iter().skip(from).step_by(2).all(|byte| *byte == 0);
    let unmarked = match (has_only_nuls(0), has_only_nuls(1)) {
        (false, true) if start.len() > 8 => Some([0xFF, 0xFE]),
        (true, false) if start.len() > 8 => Some([0xFE, 0xFF]),
        _ => None,
    };
    if let Some(mark) = unmarked
        && let Some(text) = text::decode(&[&mark, content].concat())
        && text.bytes().filter(u8::is_ascii).count() > content.len() / 4
    {
        return Some(text.into_owned().into());
    }
    let is_text = reaches_model
        || matches!(content, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
        || has_ending(&file.path, &MARKDOWN)
        || {
            let bad: usize = content.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
            (bad + memchr::memchr_iter(0, content).count()) * BYTES_PER_FLAW <= content.len()
        }
        || matches!(
            Language::of(file, content),
            Some(Language::JavaScript | Language::Python | Language::Shell)
        );
    is_text.then(|| text::decode_lossy(content))
}

/// Markdown and the loaders end a line at a lone CR too.
fn without_lone_returns(text: Cow<'_, str>) -> Cow<'_, str> {
    let has_one = text.match_indices('\r').any(|(at, _)| !text[at..].starts_with("\r\n"));
    if has_one { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// Whether `path` is among tests, examples or dependencies. That can lessen a finding, and no more.
fn is_aside(path: &str) -> bool {
    const WORDS: &str = "test tests testdata fixture fixtures spec specs mock mocks example examples sample \
        samples evals benchmark benchmarks vendor";
    let is_word = |part: &str| WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(part));
    path.split(['/', '.', '_', '-']).any(is_word)
        || path
            .split('/')
            .any(|part| ["node_modules", "site-packages", "third_party"].contains(&part))
}

fn has_ending(path: &str, endings: &[&str]) -> bool {
    let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
    endings.iter().any(|known| known.eq_ignore_ascii_case(ending))
}
