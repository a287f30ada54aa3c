//! A conversation that is one JSON document, which is loaded whole.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::fields::first_bytes;
use super::{Opened, Rows};
use crate::error::{Result, refuse};
use crate::lines::BOM;
use crate::output::Output;
use crate::{Error, Losses, json};

const MAX_BYTES: u64 = 64 << 20;
/// Text that is not JSON and has none of these was never a conversation.
const SIGNS: [&str; 4] = [r#""role""#, r#""messages""#, r#""info""#, r#""sessionID""#];
/// OpenCode has printed this ahead of the JSON, after whatever its plugins print.
pub(super) const BANNER: &str = "Exporting session";

pub(super) struct Document {
    pub value: Value,
    /// It has taken the whole file.
    pub hasher: Sha256,
    pub bytes: u64,
}

impl Document {
    pub fn load(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_BYTES {
            refuse!("it is over the limit of {} MiB for one JSON document", MAX_BYTES >> 20);
        }
        let mut bytes = Vec::new();
        file.take(MAX_BYTES).read_to_end(&mut bytes)?;
        if matches!(bytes[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            refuse!("it is in UTF-16; save it as UTF-8");
        }
        let text = json::repaired(bytes.strip_prefix(BOM).unwrap_or(&bytes));
        let value = serde_json::from_str(&text).map_err(|error| explain(&text, &error))?;
        Ok(Self { value, hasher: Sha256::new_with_prefix(&bytes), bytes: bytes.len() as u64 })
    }

    /// Hands over `items`, which were taken from this document, one at a time through `emit`.
    pub fn opened<T: Send + 'static>(
        self,
        title: Option<String>,
        losses: Losses,
        items: Vec<T>,
        emit: impl FnMut(T, &mut Output) + Send + 'static,
    ) -> Opened {
        let (count, bytes) = (items.len() as u64, self.bytes);
        let rows = Box::new(Items { left: items.into_iter(), count, bytes, emit });
        let revision = hex::encode(self.hasher.finalize());
        Opened { revision, title, total_bytes: bytes, losses, rows }
    }
}

fn explain(text: &str, error: &serde_json::Error) -> Error {
    Error::Refused(if text.trim().is_empty() {
        "it is empty; export it again".into()
    } else if text.split('{').next().is_some_and(|ahead| ahead.contains(BANNER)) {
        format!("it has a banner, `{BANNER}`, ahead of the JSON; delete all before the first `{{`")
    } else if error.is_eof() {
        format!(
            "it is cut short at line {}, as happens to an export that is piped; export it again, straight into a file",
            error.line()
        )
    } else if SIGNS.iter().any(|sign| text.contains(sign)) {
        format!("it is not one JSON document: {error}; mend it there, or export it again")
    } else {
        return Error::Empty(format!("it is no conversation, nor JSON: {error}"));
    })
}

struct Items<T, F> {
    left: std::vec::IntoIter<T>,
    count: u64,
    bytes: u64,
    emit: F,
}

impl<T: Send, F: FnMut(T, &mut Output) + Send> Rows for Items<T, F> {
    fn next(&mut self, output: &mut Output) -> Result<Option<u64>> {
        Ok(self.left.next().map(|item| {
            (self.emit)(item, output);
            self.bytes * (self.count - self.left.len() as u64) / self.count
        }))
    }
}

/// The string under the first of `keys` that has one near the start, ahead of the messages.
pub(super) fn glance(path: &Path, keys: &[&str]) -> Option<String> {
    let bytes = first_bytes(path)?;
    let text = json::repaired(&bytes);
    let head = text.split(r#""messages""#).next()?;
    keys.iter().find_map(|key| {
        let value = head.split_once(&format!("\"{key}\""))?.1.trim_start().strip_prefix(':')?;
        let title: String = serde_json::Deserializer::from_str(value).into_iter().next()?.ok()?;
        (!title.trim().is_empty()).then_some(title)
    })
}
