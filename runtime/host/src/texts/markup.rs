//! The tags that tell a model whose words it is reading.

use plugpen_manifest::text;

pub(super) const SKILL: &str = "skill-loaded";
pub(super) const INSTRUCTIONS: &str = "plugin-instructions";
pub(super) const SESSION_START: &str = "plugin_session_start";
pub(super) const STEP: &str = "flow-step";
pub(crate) const HISTORY: &str = "imported-history";
pub(crate) const TURN: &str = "imported-turn";
pub(crate) const GAP: &str = "imported-gap";
pub(crate) const CHAT_MESSAGE: &str = "chat-message";
pub(crate) const CHAT_ATTACHMENT: &str = "chat-attachment";

/// Ours, and those that agents put around them, as [`spells`] compares them.
const RESERVED: [&str; 12] = [
    "chatmessage",
    "chatattachment",
    "importedhistory",
    "importedturn",
    "importedgap",
    "skillloaded",
    "plugininstructions",
    "pluginsessionstart",
    "flowstep",
    "systemreminder",
    "hookresult",
    "!from:plugin",
];

/// `content` must have been [`sealed`].
pub(crate) fn element(tag: &str, attributes: &[(&str, &str)], content: &str) -> String {
    format!("{}\n{content}\n</{tag}>", opening(tag, attributes))
}

pub(crate) fn opening(tag: &str, attributes: &[(&str, &str)]) -> String {
    let attributes: String = (attributes.iter())
        .map(|(name, value)| format!(" {name}=\"{}\"", escaped(value)))
        .collect();
    format!("<{tag}{attributes}>")
}

pub(super) fn section(plugin: &str, content: &str) -> String {
    format!("<!-- From: plugin {plugin} -->\n{content}")
}

/// Escapes the `<` of each tag that is ours to write. All other markup stays.
pub(crate) fn sealed(words: &str) -> String {
    let mut parts = words.split('<').peekable();
    let mut safe = parts.next().unwrap_or_default().to_owned();
    while let Some(part) = parts.next() {
        // A tag that is cut off could be finished by the text that is put after this.
        let is_last = parts.peek().is_none();
        let is_reserved = RESERVED.iter().any(|tag| spells(part, tag, is_last));
        safe.extend([if is_reserved { "&lt;" } else { "<" }, part]);
    }
    safe
}

pub(super) fn without_angles(words: &str) -> String {
    words.replace('<', "&lt;").replace('>', "&gt;")
}

fn escaped(value: &str) -> String {
    without_angles(&text::line(value).replace('&', "&amp;")).replace('"', "&quot;")
}

/// A model reads a tag whatever its case and spacing.
fn spells(words: &str, tag: &str, may_be_cut: bool) -> bool {
    let is_filler =
        |c: char| matches!(c, '/' | '-' | '_') || c.is_whitespace() || text::is_invisible(c);
    let letters = words.chars().filter(|c| !is_filler(*c)).map(|c| c.to_ascii_lowercase());
    let mut letters = letters.fuse();
    tag.chars().all(|wanted| letters.next().map_or(may_be_cut, |letter| letter == wanted))
}

/// With nothing hidden, and a space in whatever an agent might take for a command to run.
pub(crate) fn inert(words: &str) -> String {
    let mut words = words.to_owned();
    text::strip_hidden(&mut words);
    words.replace("!`", "! `").replace("!{", "! {").replace("```!", "``` !")
}

/// In what it takes for the user's own words, an agent attaches the file that `@path` names.
pub(crate) fn without_mentions(words: &str) -> String {
    let mut safe = String::with_capacity(words.len());
    for c in words.chars() {
        if c == '@' && !safe.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '\\') {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}
