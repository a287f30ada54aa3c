//! Fills the folder, and says what is in it.

use std::fs;
use std::path::{Path, PathBuf};

use plugpen_sdk::serde::Serialize;
use plugpen_sdk::{Result, serde_json};

use crate::document::Document;

const MARKDOWN_FILE: &str = "document.md";
const RECORD_FILE: &str = "extraction.json";
/// Enough to see what a document is, at little cost to the model.
const PREVIEW_CHARACTERS: usize = 4000;
/// A damaged file may have one for each of its parts.
const MAX_WARNINGS: usize = 20;

/// What `extraction.json` holds.
#[derive(Serialize)]
#[serde(crate = "plugpen_sdk::serde")]
struct Record {
    version: u32,
    source: PathBuf,
    engine: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pages: Option<usize>,
    characters: usize,
    warnings: Vec<String>,
}

/// What the model gets.
#[derive(Serialize)]
#[serde(crate = "plugpen_sdk::serde", rename_all = "camelCase")]
pub struct Report {
    markdown: PathBuf,
    #[serde(flatten)]
    record: Record,
    preview_truncated: bool,
    preview: String,
}

pub fn save(document: Document, source: &Path, output: &Path) -> Result<Report> {
    let Document { engine, mut markdown, pages, mut warnings } = document;
    if warnings.len() > MAX_WARNINGS {
        let rest = warnings.split_off(MAX_WARNINGS).len();
        warnings.push(format!("And {rest} more."));
    }
    if !markdown.ends_with('\n') {
        markdown.push('\n');
    }
    let characters = markdown.chars().count();
    let record = Record { version: 1, source: source.into(), engine, pages, characters, warnings };
    fs::write(output.join(MARKDOWN_FILE), &markdown)?;
    fs::write(output.join(RECORD_FILE), serde_json::to_string_pretty(&record)? + "\n")?;
    Ok(Report {
        markdown: output.join(MARKDOWN_FILE),
        record,
        preview_truncated: characters > PREVIEW_CHARACTERS,
        preview: markdown.chars().take(PREVIEW_CHARACTERS).collect(),
    })
}
