//! A PDF's text layer.

use std::fs;
use std::path::Path;

use plugpen_sdk::Result;
use unpdf::render::{PageMarkerStyle, RenderOptions, to_markdown};
use unpdf::{Error, Page, ParseOptions, PdfParser};

use crate::document::{Document, named};
use crate::fault::{Fault, MAX_PAGES};

pub fn read(file: &Path) -> Result<Document> {
    let fault = |error| match error {
        Error::Encrypted | Error::InvalidPassword => Fault::Encrypted,
        other => Fault::Damaged(other.to_string()),
    };
    let options = ParseOptions::new().lenient().sequential();
    let parser = PdfParser::from_bytes_with_options(&fs::read(file)?, options).map_err(fault)?;
    if parser.page_count() > MAX_PAGES {
        return Err(Fault::TooLong.into());
    }
    let pdf = parser.parse().map_err(fault)?;
    let numbers = |holds: fn(&Page) -> bool| -> Vec<u32> {
        pdf.pages.iter().filter(|page| holds(page)).map(|page| page.number).collect()
    };
    let textless = numbers(|page| page.plain_text().trim().is_empty());
    let undecodable = numbers(|page| page.suppressed_text_runs > 0);
    let broken = numbers(|page| page.undecodable_content_streams > 0);
    let lacks_pages = pdf.extraction_quality.pages_incomplete;
    if textless.len() == pdf.pages.len() {
        return Err(match () {
            _ if pdf.pages.is_empty() || lacks_pages || !broken.is_empty() => {
                Fault::Damaged("none of its pages can be read".into())
            }
            _ if !undecodable.is_empty() => Fault::Undecodable,
            _ if pdf.pages.iter().any(|page| page.image_op_count > 0) => Fault::Scan,
            _ => Fault::Empty,
        }
        .into());
    }

    let shortfalls = [
        (textless, "No text", "Such a page is blank, or a scan that needs OCR"),
        (undecodable, "Text is missing", "A font there does not say which characters it shows"),
        (broken, "Content is missing", "The file is damaged there"),
    ];
    let shortfalls = shortfalls.iter().filter(|(pages, ..)| !pages.is_empty());
    let warnings = shortfalls
        .map(|(pages, what, why)| format!("{what} on {}. {why}.", named("page", pages)))
        .chain(lacks_pages.then(|| "Some pages are missing, as the file is damaged.".into()));
    let layout = RenderOptions::new().with_page_markers(PageMarkerStyle::Comment);
    Ok(Document {
        engine: "unpdf",
        markdown: to_markdown(&pdf, &layout)?,
        pages: Some(pdf.pages.len()),
        warnings: warnings.collect(),
    })
}
