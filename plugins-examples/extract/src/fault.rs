//! Why a file gives no document, in the same words for every format.

use std::{fmt, panic};

pub const MAX_INPUT_BYTES: u64 = 50 << 20;
/// The engine's time grows with the square of their number, and more would not end within the limit.
pub const MAX_PAGES: u32 = 15_000;

#[derive(Debug)]
pub enum Fault {
    TooLarge(u64),
    TooLong,
    Unsupported,
    Encrypted,
    /// With the engine's words.
    Damaged(String),
    /// It has pages or pictures, and no text.
    Scan,
    /// It has text, in fonts that do not say which characters they show.
    Undecodable,
    Empty,
    /// With the name of the encoding that it does not fit.
    Encoding(&'static str),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(bytes) => {
                let limit = MAX_INPUT_BYTES >> 20;
                write!(f, "it is too large, with {bytes} bytes against the limit of {limit} MiB; split it")
            }
            Self::TooLong => write!(f, "it has more than the limit of {MAX_PAGES} pages; split it"),
            Self::Unsupported => f.write_str(
                "its format is unsupported; save it as .pdf, .docx, .xlsx, .xls, .pptx, .html, .md or .txt",
            ),
            Self::Encrypted => f.write_str("it is encrypted; save a copy that needs no password"),
            Self::Damaged(cause) => {
                write!(f, "it is damaged, or is not what its name says ({cause}); get another copy")
            }
            Self::Scan => f.write_str("it has no text, only pictures, as a scan does; run OCR on it first"),
            Self::Undecodable => f.write_str("it has no text that can be decoded from its fonts; run OCR on it first"),
            Self::Empty => f.write_str("it is empty, with no text to extract"),
            Self::Encoding(name) => write!(f, "it is not valid {name} text; save it as UTF-8"),
        }
    }
}

impl std::error::Error for Fault {}

/// A component cannot catch a panic, and an engine's own words would not name the likely cause.
pub fn blame_panics_on(name: &str) {
    let name = name.to_owned();
    panic::set_hook(Box::new(move |panic| {
        let cause = panic.payload_as_str().unwrap_or("the engine gave up");
        eprintln!("{name} was not extracted: {}", Fault::Damaged(cause.into()));
    }));
}
