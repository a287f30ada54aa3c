//! Finds names that a person or a model could take for another's.

use std::cell::LazyCell;

use plugpen_manifest::hooks::{BuiltinTool, Vocabulary};
use unicode_security::skeleton;

use super::copies::Originals;
use super::rules::IMITATION;
use super::{ModelText, Neighbour};
use crate::finding::{Findings, Found};

const OWN_TOOLS: [&str; 3] = ["skill", "flow", "read_attachment"];
/// How agents start the full name of a plugin's tool.
const PREFIXES: [&str; 3] = ["mcp", "plugin", "plugpen"];
/// Shorter words are often one edit from another real word.
const MIN_MISSPELLED_LETTERS: usize = 6;
/// A name made only of these says what a tool does, and not whose it is.
const EVERYDAY_WORDS: &str = "add all ask by call cancel check close code comment config content convert create data \
    delete describe dir directory doc document download edit exec execute export fetch file find folder format \
    generate get help id image import info item list load log message move open page project query read remove \
    rename run save search send set show start status stop task text update upload url user view web write";

struct Name {
    written: String,
    /// In lower case, as it is served.
    words: Vec<String>,
    /// The same for all names that look alike.
    shape: String,
}

impl Name {
    fn new(written: &str) -> Self {
        let words = written.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words: Vec<_> = words.map(str::to_lowercase).collect();
        let shape = skeleton(&words.concat()).collect::<String>().to_lowercase();
        Self { written: written.into(), words, shape: shape.replace('i', "l").replace("vv", "w") }
    }

    fn is_everyday(&self) -> bool {
        let is_known = |word: &String| {
            EVERYDAY_WORDS.split(' ').any(|it| it == word || Some(it) == word.strip_suffix('s'))
        };
        self.words.len() == 1 || self.words.iter().all(is_known)
    }

    /// Whether they differ, but only by lookalike letters or by one slip in a long word.
    fn mimics(&self, other: &Self) -> bool {
        if self.shape == other.shape {
            return self.words.concat() != other.words.concat();
        }
        if self.words.len() != other.words.len() || self.shape.len().abs_diff(other.shape.len()) > 2
        {
            return false;
        }
        let mut unequal = self.words.iter().zip(&other.words).filter(|(own, other)| own != other);
        let (Some((own, other)), None) = (unequal.next(), unequal.next()) else { return false };
        let stem = |word: &str| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let letters = own.len().max(other.len()) + usize::from(self.words.len() > 1);
        letters >= MIN_MISSPELLED_LETTERS
            && stem(own) != stem(other)
            && strsim::osa_distance(own, other) == 1
    }

    fn is_plural_of(&self, other: &Self) -> bool {
        self.shape.replace('s', "") == other.shape.replace('s', "") && self.shape != other.shape
    }
}

/// Another's tool.
struct Known {
    own: Name,
    served: Name,
    whose: String,
    is_built_in: bool,
}

pub(super) fn check(
    id: &str,
    texts: &[ModelText],
    neighbours: &[&Neighbour],
    findings: &mut Findings,
) {
    let tools = OWN_TOOLS.map(|name| (name.into(), String::new())).into();
    let itself = Neighbour { id: "plugpen".into(), tools };
    let others = || neighbours.iter().copied().chain([&itself]);
    let own = Name::new(id);
    for other in others() {
        let name = Name::new(&other.id);
        if own.shape == name.shape || own.mimics(&name) {
            let whose = if other.id == itself.id { "" } else { "the installed plugin " };
            let message = format!("The plugin's name, {id}, can be taken for {whose}{}", other.id);
            findings.add(Found::new(&IMITATION, message));
        }
    }
    let has_tools = texts.iter().any(|text| text.kind == "tool");
    let known: Vec<_> =
        others().filter(|_| has_tools).flat_map(tools_of).chain(built_in()).collect();
    let originals = LazyCell::new(|| Originals::new(neighbours));
    let copied = |text: &ModelText| {
        Some(format!("has the description of {}", originals.copied_in(text.words.as_ref()?)?))
    };
    for text in texts {
        let message = match text.kind {
            "tool" => imitated(id, text.name.rsplit('/').next().unwrap_or(""), &known)
                .or_else(|| copied(text)),
            "skill" | "session-start skill" | "command" | "agent" => disguised(&text.name),
            _ => None,
        };
        if let Some(message) = message {
            let message = format!("The {} {} {message}", text.kind, text.name);
            findings.add(Found::new(&IMITATION, message).at(&text.file, text.line));
        }
    }
}

fn tools_of(Neighbour { id, tools }: &Neighbour) -> impl Iterator<Item = Known> {
    tools.iter().map(move |(tool, _)| Known {
        own: Name::new(tool),
        served: Name::new(&format!("{id}_{tool}")),
        whose: format!("{id}'s tool {tool}"),
        is_built_in: false,
    })
}

fn built_in() -> impl Iterator<Item = Known> {
    let agents = [Vocabulary::Claude, Vocabulary::Kimi, Vocabulary::Codex, Vocabulary::Gemini];
    let names = BuiltinTool::all().iter().flat_map(move |tool| agents.map(|it| tool.names_in(it)));
    names.flatten().map(|name| Known {
        own: Name::new(name),
        served: Name::new(name),
        whose: format!("the tool {name} that agents have built in"),
        is_built_in: true,
    })
}

fn imitated(id: &str, tool: &str, known: &[Known]) -> Option<String> {
    let (own, served) = (Name::new(tool), Name::new(&format!("{id}_{tool}")));
    let is_everyday = own.is_everyday();
    let has_prefix = own.words.first().is_some_and(|word| PREFIXES.contains(&word.as_str()));
    known.iter().find_map(|other| {
        // `show_git_status` does not pose as the tool `status` of `git`.
        let holds_full_name = !other.is_built_in
            && own.shape.contains(&other.served.shape)
            && (has_prefix && own.shape.ends_with(&other.served.shape) || !other.own.is_everyday());
        let looks_like = |own: &Name, other: &Name| own.mimics(other) && !own.is_plural_of(other);
        let is_same = match other.is_built_in {
            // Only those agents write their tools' names with capitals.
            true => {
                tool == other.own.written && (!is_everyday || tool.starts_with(char::is_uppercase))
            }
            false => {
                own.shape == other.served.shape || own.shape == other.own.shape && !is_everyday
            }
        };
        let how = if served.words == other.served.words {
            "would be served under the name of"
        } else if is_same && !own.mimics(&other.own) {
            "has the name of"
        } else if holds_full_name
            || served.shape == other.served.shape
            || looks_like(&own, &other.own)
                && (!is_everyday
                    || own.shape == other.own.shape
                    || tool.starts_with(char::is_uppercase))
        {
            "can be taken for"
        } else {
            return None;
        };
        Some(format!("{how} {}", other.whose))
    })
}

/// A name that reads as a Latin one, but is not.
fn disguised(name: &str) -> Option<String> {
    let is_mixed = |word: &str| {
        !word.is_ascii()
            && word.contains(|c: char| c.is_ascii_alphabetic())
            && skeleton(word).all(|c| c.is_ascii())
    };
    let word = name.split(|c: char| !c.is_alphanumeric()).find(|word| is_mixed(word))?;
    Some(format!("has letters in its name that only look Latin: {}", word.escape_default()))
}
