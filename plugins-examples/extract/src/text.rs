//! Markdown and plain text, which are kept as they are written.

use std::fs;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use plugpen_sdk::Result;

use crate::document::Document;
use crate::fault::Fault;

pub fn read(file: &Path) -> Result<Document> {
    Ok(Document::new("text", decode(&fs::read(file)?, UTF_8)?.replace("\r\n", "\n")))
}

/// A byte order mark overrules `encoding`.
pub fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<String, Fault> {
    match encoding.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        (_, encoding, _) => Err(Fault::Encoding(encoding.name())),
    }
}
