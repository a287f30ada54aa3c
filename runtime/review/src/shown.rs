//! Every text of a package's passes through here on its way into a report.

use std::fmt;
use std::ops::Deref;

use plugpen_manifest::text;
use schemars::JsonSchema;
use serde::Serialize;

use crate::prose::mask_credentials;

/// About three lines on a screen.
const MAX_BRIEF_BYTES: usize = 300;
/// A credential that is cut in two is not recognised, so more than is shown is searched.
const MASKED_BEYOND: usize = 4096;

/// One line of text with no control or hidden character, and no credential.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub struct Shown(String);

impl Shown {
    pub(crate) fn whole(words: &str) -> Self {
        Self(text::line(&mask_credentials(words)).into_owned())
    }

    /// Its start, without the runs of blanks that could push the rest out of sight.
    pub(crate) fn brief(words: &str) -> Self {
        Self::within(words, MAX_BRIEF_BYTES)
    }

    pub(crate) fn within(words: &str, bytes: usize) -> Self {
        let mut joined = String::new();
        for word in words.split([' ', '\t', '\r', '\n']).filter(|word| !word.is_empty()) {
            if joined.len() > bytes + MASKED_BEYOND {
                break;
            }
            joined.extend([" ", text::head(word, bytes + MASKED_BEYOND)]);
        }
        let masked = mask_credentials(joined.strip_prefix(' ').unwrap_or_default());
        let cut = if masked.len() > bytes { "…" } else { "" };
        Self(format!("{}{cut}", text::line(text::head(&masked, bytes))))
    }
}

impl Deref for Shown {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
