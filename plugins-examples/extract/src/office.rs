//! Word and PowerPoint files.

use std::path::Path;

use office_oxide::pptx::PptxDocument;
use plugpen_sdk::Result;

use crate::document::{Document, named};
use crate::fault::Fault;

pub fn read(file: &Path) -> Result<Document> {
    let opened = office_oxide::Document::open(file).map_err(|error| {
        // Each of the engine's readers has a type of its own for this, or only words.
        let cause = error.to_string();
        if cause.contains("password-protected") { Fault::Encrypted } else { Fault::Damaged(cause) }
    })?;
    let mut warnings: Vec<_> = opened.damage().iter().map(ToString::to_string).collect();
    let markdown = opened.to_markdown();
    let has_text = if let Some(deck) = opened.as_pptx() {
        let textless = textless_slides(deck);
        if !textless.is_empty() {
            let slides = named("slide", &textless);
            warnings.push(format!("No text on {slides}. Such a slide is blank, or a picture."));
        }
        textless.len() < deck.slides.len()
    } else {
        !opened.plain_text().trim().is_empty()
    };
    if !has_text {
        return Err(Fault::Empty.into());
    }
    Ok(Document { warnings, ..Document::new("office_oxide", markdown) })
}

fn textless_slides(deck: &PptxDocument) -> Vec<u32> {
    let texts = (0..).map_while(|index| deck.slide_plain_text(index));
    (1..).zip(texts).filter(|(_, text)| text.trim().is_empty()).map(|(number, _)| number).collect()
}
