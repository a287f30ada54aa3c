//! The tags that tell a model whose words it is reading.

use plugpen_manifest::text;

pub(super) const SKILL: &str = "skill-loaded";
pub(super) const INSTRUCTIONS: &str = "plugin-instructions";
pub(super) const SESSION_START: &str = "plugin_session_start";
pub(super) const STEP: &str = "flow-step";
pub(crate) const HISTORY: &str = "imported-history";
pub(crate) const TURN: &str = "imported-turn";
pub(crate) const GAP: &str = "imported-gap";

/// Ours, and those that agents put around them, as [`spells`] compares them.
const RESERVED: [&str; 10] = [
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
    let attributes: String = (attributes.iter())
        .map(|(name, value)| format!(" {name}=\"{}\"", escaped(value)))
        .collect();
    format!("<{tag}{attributes}>\n{content}\n</{tag}>")
}

pub(super) fn section(plugin: &str, content: &str) -> String {
    format!("<!-- From: plugin {plugin} -->\n{content}")
}

/// Escapes the `<` of each tag that is ours to write. All other markup stays.
pub(crate) fn sealed(words: &str) -> String {
    let mut parts = words.split('<');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_reserved = RESERVED.iter().any(|tag| spells(part, tag));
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
fn spells(words: &str, tag: &str) -> bool {
    let is_filler =
        |c: char| matches!(c, '/' | '-' | '_') || c.is_whitespace() || text::is_invisible(c);
    let letters = words.chars().filter(|c| !is_filler(*c)).map(|c| c.to_ascii_lowercase());
    letters.take(tag.len()).eq(tag.chars())
}
