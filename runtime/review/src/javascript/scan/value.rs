//! What little is known of an expression's value.
//!
//! Text that is known in part has marks in it, so that joining texts also carries where each came from.
//! The marks are Unicode's noncharacters, which are taken out of what the code itself spells.

use std::rc::Rc;
use std::slice;

use plugpen_manifest::text;

/// Stands for a part that is not known.
pub const GAP: char = '\u{fdd0}';
/// Stands for the package's folder.
pub const ROOT: char = '\u{fdd1}';
/// Stands for the user's home folder.
pub const HOME: char = '\u{fdd2}';
/// Comes before text that was decoded.
pub const DECODED: char = '\u{fdd3}';
/// Comes before text from the network.
pub const DOWNLOADED: char = '\u{fdd4}';
/// Ends a text that was longer than [`MAX_TEXT_BYTES`].
pub const CUT: char = '\u{fdd5}';
pub const TAINTS: [char; 2] = [DECODED, DOWNLOADED];
/// Holds a whole inline script, and keeps each step of folding cheap.
pub const MAX_TEXT_BYTES: usize = 16 * 1024;
/// Of a list or an object: more than a command has arguments.
pub const MAX_ITEMS: usize = 64;
const MAX_ALTERNATIVES: usize = 8;
const MARKS: [char; 6] = [GAP, ROOT, HOME, DECODED, DOWNLOADED, CUT];

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// `null`, `undefined`, or not set yet.
    Nothing,
    #[default]
    Unknown,
    /// A global or a module that matters, or a member of one: `child_process.exec`.
    Api(Rc<str>),
    Text(Rc<str>),
    /// One of several texts.
    Either(Rc<[Rc<str>]>),
    List(Rc<[Value]>),
    Object(Rc<[(Rc<str>, Value)]>),
    /// With what it returns, if anything is known of that.
    Function(Option<Rc<Value>>),
}

/// How much would be lost by forgetting a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    None,
    Detail,
    Danger,
}

impl Value {
    pub fn literal(text: &str) -> Self {
        match may_be_marked(text) {
            true => Self::text(&text.replace(MARKS, "\u{fffd}")),
            false => Self::text(text),
        }
    }

    pub fn text(text: &str) -> Self {
        Self::Text(bounded(text))
    }

    /// Unknown, but for where it came from.
    pub fn tainted(taint: Option<char>) -> Self {
        taint.map_or(Self::Unknown, |taint| Self::text(&format!("{taint}{GAP}")))
    }

    pub fn api(&self) -> Option<&str> {
        if let Self::Api(name) = self { Some(name) } else { None }
    }

    /// Each text that it may be.
    pub fn texts(&self) -> &[Rc<str>] {
        match self {
            Self::Text(text) => slice::from_ref(text),
            Self::Either(texts) => texts,
            _ => &[],
        }
    }

    /// Like [`texts`](Self::texts), with a gap for what is no text.
    pub fn spellings(&self) -> impl Iterator<Item = &str> + Clone {
        let gap = self.texts().is_empty().then_some("\u{fdd0}");
        self.texts().iter().map(|text| &**text).chain(gap)
    }

    /// Its one text, if all of that is known.
    pub fn exact(&self) -> Option<String> {
        let Self::Text(text) = self else { return None };
        (!text.contains([GAP, ROOT, HOME, CUT])).then(|| text.replace(TAINTS, ""))
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    pub fn property(&self, name: &str) -> Option<&Self> {
        let Self::Object(properties) = self else { return None };
        properties.iter().rev().find(|(key, _)| &**key == name).map(|(_, value)| value)
    }

    pub fn taint(&self) -> Option<char> {
        let mut marked = self.texts().iter().chain(self.items().iter().flat_map(Self::texts));
        marked.find_map(|text| taint_of(text))
    }

    pub fn worth(&self) -> Worth {
        match self {
            Self::Nothing | Self::Unknown | Self::Function(None) => Worth::None,
            Self::Function(Some(returned)) => returned.worth(),
            Self::Api(_) => Worth::Danger,
            _ if self.taint().is_some() => Worth::Danger,
            _ => Worth::Detail,
        }
    }

    /// Joins as `+` does, with `between` in the middle.
    pub fn join(&self, between: &str, other: &Self) -> Self {
        if between.is_empty() && self.texts().is_empty() && other.texts().is_empty() {
            return Self::Unknown;
        }
        let pairs = self.spellings().flat_map(|a| other.spellings().map(move |b| (a, b)));
        Self::any_of(pairs.map(|(a, b)| bounded(&[a, between, b].concat())))
    }

    pub fn join_all<'v>(parts: impl IntoIterator<Item = &'v Self>, between: &str) -> Self {
        let mut parts = parts.into_iter();
        let first = parts.next().cloned().unwrap_or_default();
        parts.fold(first, |whole, part| whole.join(between, part))
    }

    pub fn map_text(&self, change: impl Fn(&str) -> String) -> Self {
        Self::any_of(self.texts().iter().map(|text| bounded(&change(text))))
    }

    /// A value that is one of the two.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, value) | (value, Self::Nothing) => value,
            (api @ Self::Api(_), _) | (_, api @ Self::Api(_)) => api,
            (a, b) if a.texts().is_empty() && b.texts().is_empty() => {
                if b.worth() > a.worth() {
                    b
                } else {
                    a
                }
            }
            (a, b) => {
                let (first, second) = if b.worth() > a.worth() { (b, a) } else { (a, b) };
                Self::any_of(first.spellings().chain(second.spellings()).map(Rc::from))
            }
        }
    }

    fn any_of(mut texts: impl Iterator<Item = Rc<str>>) -> Self {
        let Some(first) = texts.next() else { return Self::Unknown };
        let mut others = Vec::new();
        for text in texts.take(MAX_ALTERNATIVES - 1) {
            if text != first && !others.contains(&text) {
                others.push(text);
            }
        }
        match others.is_empty() {
            true => Self::Text(first),
            false => Self::Either([first].into_iter().chain(others).collect()),
        }
    }
}

/// For a report or a shell: `root` and `home` are how those folders are written there.
pub fn spell(text: &str, root: &str, home: &str) -> String {
    text.replace(TAINTS, "").replace([GAP, CUT], "$_").replace(ROOT, root).replace(HOME, home)
}

pub fn taint_of(text: &str) -> Option<char> {
    may_be_marked(text).then(|| text.chars().find(|c| TAINTS.contains(c)))?
}

fn may_be_marked(text: &str) -> bool {
    text.as_bytes().contains(&0xef)
}

fn bounded(text: &str) -> Rc<str> {
    if text.len() <= MAX_TEXT_BYTES {
        return text.into();
    }
    let head = text::head(text, MAX_TEXT_BYTES);
    // Padding must not wash off where the rest came from.
    let taints = TAINTS.into_iter().filter(|&taint| text[head.len()..].contains(taint));
    [head, &taints.chain([CUT]).collect::<String>()].concat().into()
}
