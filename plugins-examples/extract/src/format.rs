use std::path::Path;

use crate::fault::Fault;

/// Which reader a file goes to.
pub enum Format {
    Pdf,
    Office,
    Xlsx,
    Xls,
    Html,
    Text,
}

impl Format {
    /// By its name, as its user would judge it.
    pub fn of(file: &Path) -> Result<Self, Fault> {
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.as_encoded_bytes() {
            b"pdf" => Self::Pdf,
            b"docx" | b"pptx" => Self::Office,
            b"xlsx" => Self::Xlsx,
            b"xls" => Self::Xls,
            b"html" | b"htm" | b"xhtml" => Self::Html,
            b"md" | b"markdown" | b"txt" | b"text" => Self::Text,
            _ => return Err(Fault::Unsupported),
        })
    }
}
