//! Finds imported conversations by their titles or their text.

use std::ops::ControlFlow;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;

use super::store::{Conversation, Store};
use crate::Host;
use crate::error::{Error, Result};

/// On each side of a match.
const EXCERPT_BYTES: usize = 60;
const MAX_QUERY_BYTES: usize = 1024;

/// A conversation that was found.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Hit {
    /// Its latest revision.
    #[serde(flatten)]
    pub conversation: Conversation,
    /// The index of the first message that matches, if text was searched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<u64>,
    /// The words around that match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

impl Host {
    /// The conversations whose title, id or source's id has `phrase` in any letter case, and with
    /// `in_text` also those whose messages do. The latest come first, and an empty phrase finds all.
    pub fn search_conversations(&self, phrase: &str, in_text: bool) -> Result<Vec<Hit>> {
        let (pattern, mut hits) = (pattern(phrase)?, Vec::new());
        let Some(store) = Store::snapshot(self)? else { return Ok(hits) };
        for (key, conversation) in store.latest()? {
            let first_match = || {
                store.read((key, conversation.mode), 0, |message| {
                    match pattern.find(&message.text) {
                        None => ControlFlow::Continue(()),
                        Some(found) => {
                            let text = &message.text;
                            let start = text
                                .floor_char_boundary(found.start().saturating_sub(EXCERPT_BYTES));
                            let end = text.ceil_char_boundary(found.end() + EXCERPT_BYTES);
                            ControlFlow::Break((message.index, text[start..end].to_owned()))
                        }
                    }
                })
            };
            let (message, excerpt) = in_text.then(first_match).transpose()?.flatten().unzip();
            let names = [&conversation.title, &conversation.id, &conversation.external_id];
            if message.is_some() || names.iter().any(|name| pattern.is_match(name)) {
                hits.push(Hit { conversation, message, excerpt });
            }
        }
        Ok(hits)
    }
}

/// A line may break between two words.
fn pattern(phrase: &str) -> Result<Regex> {
    if phrase.len() > MAX_QUERY_BYTES {
        return Err(Error::Invalid(format!("a search is limited to {MAX_QUERY_BYTES} bytes")));
    }
    let words: Vec<_> = phrase.split_whitespace().map(regex::escape).collect();
    let pattern = RegexBuilder::new(&words.join(r"\s+")).case_insensitive(true).build();
    pattern.map_err(|error| Error::Invalid(error.to_string()))
}
