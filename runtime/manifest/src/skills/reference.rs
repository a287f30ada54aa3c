//! Decides whether a skill's other file is served as text or as bytes.

use std::path::Path;

use crate::frontmatter::as_served;
use crate::scan::is_markdown;
use crate::text;

/// A picture or an archive does not have this many invisible characters in a row.
const TELLING_RUN: usize = 8;

/// The text that a model gets for the file at `path`, unless it is not text.
///
/// Bytes are served as they are, so a NUL or a bad byte must not be enough to pass for them.
pub fn reference_text(path: &Path, bytes: &[u8]) -> Option<String> {
    if let Some(whole) = text::decode(bytes).filter(|whole| !whole.contains('\0')) {
        return Some(as_served(&whole));
    }
    let damaged = text::decode_lossy(bytes);
    let is_telling = |run: &str| run.matches(text::is_invisible).count() >= TELLING_RUN;
    (is_markdown(path) || text::hidden(&damaged).any(|run| is_telling(&damaged[run])))
        .then(|| as_served(&damaged))
}
