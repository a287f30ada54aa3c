//! Turns a document into Markdown. A call reaches its one file, and one new folder.

mod document;
mod fault;
mod format;
mod html;
mod office;
mod pdf;
mod report;
mod tables;
mod text;
mod workbook;

use std::path::Path;

use plugpen_sdk::{Context, Json, NewFolder, ReadFile, Result, export, progress, tool};

use crate::document::Document;
use crate::fault::{Fault, MAX_INPUT_BYTES};
use crate::format::Format;
use crate::report::Report;

/// Turn a PDF, DOCX, XLSX, XLS, PPTX, HTML, Markdown or text file into Markdown. It writes
/// `document.md` and `extraction.json` into a new folder, and returns the start of the text with
/// any warnings. It does no OCR.
#[tool]
fn extract(
    /// The document, of up to 50 MiB. It is not changed.
    file: ReadFile,
    /// The folder to create for the result. It must not exist yet.
    output: NewFolder,
) -> Result<Json<Report>> {
    let name = file.file_name().unwrap_or_default().display().to_string();
    fault::blame_panics_on(&name);
    progress(format!("Reading {name}"), None);
    let document = read(&file).with_context(|| format!("{name} was not extracted"))?;
    Ok(Json(report::save(document, &file, &output)?))
}

fn read(file: &Path) -> Result<Document> {
    let bytes = file.metadata()?.len();
    if bytes > MAX_INPUT_BYTES {
        return Err(Fault::TooLarge(bytes).into());
    }
    let document = match Format::of(file)? {
        _ if bytes == 0 => return Err(Fault::Empty.into()),
        Format::Pdf => pdf::read(file)?,
        Format::Office => office::read(file)?,
        Format::Xlsx => workbook::read_xlsx(file)?,
        Format::Xls => workbook::read_xls(file)?,
        Format::Html => html::read(file)?,
        Format::Text => text::read(file)?,
    };
    if document.markdown.trim().is_empty() { Err(Fault::Empty.into()) } else { Ok(document) }
}

export!(extract);
