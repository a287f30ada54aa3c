//! The example `extract` beside MarkItDown, both as whole commands, and on the largest files that it takes.

#[path = "../../../e2e/extract/documents.rs"]
mod documents;

use std::fs;
use std::iter::repeat_with;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use self::documents::{Text, pdf_of, pptx_of};
use super::command::time;
use crate::machine::peak_memory;
use crate::options::Options;
use crate::programs::{Programs, output_of, plain_command};
use crate::report::{MILLISECONDS, Row};
use crate::rounds::medians;

pub const PEER: &str = "MarkItDown";
pub const EXAMPLE: &str = "plugins-examples/extract";

const HEADING: &str = "Harvest";
const FORMATS: [&str; 6] = ["pdf", "docx", "xlsx", "xls", "pptx", "html"];
/// A page has this many lines in its list, and as many rows in its table.
const LINES: usize = 15;
const MOST_BYTES: usize = 50 << 20;
/// The format has no room for more.
const MOST_XLS_PAGES: usize = 65_535 / LINES;

pub fn run(programs: &Programs, _: &Options) -> Result<Vec<Row>> {
    let python = output_of(Command::new("scripts/python-tools").arg("markitdown"))?;
    let markitdown = Path::new(python.trim()).with_file_name("markitdown");
    let (output, mut rows) = (programs.workspace().join("out"), Vec::new());
    for format in FORMATS {
        let file = programs.workspace().join(format!("document.{format}"));
        let arguments = json!({"file": file, "output": output}).to_string();
        let call = ["call", "extract", "extract", &arguments];
        for (label, pages) in [("1 page", 1), ("100 pages", 100)] {
            fs::write(&file, document(format, pages))?;
            let times = medians(2, |index| match index {
                0 => {
                    Ok((time(&mut programs.plugpen(&call), HEADING)?, fs::remove_dir_all(&output)?)
                        .0)
                }
                _ => time(plain_command(&markitdown).arg(&file), HEADING),
            })?;
            rows.push(
                Row::new(format!("{format}, {label}, ms"), &times, MILLISECONDS).at_most(0.2),
            );
        }

        let largest = largest(format);
        let label = format!("{format}, {} MiB of text, once", largest.len() >> 20);
        fs::write(&file, largest)?;
        let start = Instant::now();
        let memory = peak_memory(&mut programs.plugpen(&call))?;
        rows.push(Row::new(format!("{label}, s"), &[start.elapsed().as_secs_f64()], 1.0));
        rows.push(Row::new(format!("{label}, MB"), &[memory], 1e-6));
        let record = fs::read_to_string(output.join("extraction.json"))?;
        ensure!(record.contains(r#""warnings": []"#), "a part of {label} was left out: {record}");
        fs::remove_dir_all(&output)?;
    }
    Ok(rows)
}

fn largest(format: &str) -> Vec<u8> {
    const SAMPLE_PAGES: usize = 2000;
    let pages = SAMPLE_PAGES * (MOST_BYTES / 100 * 99) / document(format, SAMPLE_PAGES).len();
    document(format, if format == "xls" { MOST_XLS_PAGES } else { pages })
}

/// Of random words, which compress about as little as real ones.
fn document(format: &str, pages: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut words = |count| {
        let word = |_| {
            let letters = random.usize(2..8);
            repeat_with(|| random.lowercase()).take(letters).collect::<String>()
        };
        (0..count).map(word).collect::<Vec<_>>().join(" ")
    };
    let texts: Vec<_> = repeat_with(|| [12, 3, 3].map(&mut words)).take(pages * LINES).collect();
    let lines: Vec<_> = texts.iter().map(|[line, ..]| line.as_str()).collect();
    let rows: Vec<_> = texts.iter().map(|[_, left, right]| [&**left, &**right]).collect();
    let whole = Text { heading: HEADING, lines: &lines, rows: &rows };
    let pages = lines.chunks(LINES).zip(rows.chunks(LINES));
    let pages: Vec<_> = pages.map(|(lines, rows)| Text { heading: HEADING, lines, rows }).collect();
    match format {
        "pdf" => pdf_of(&pages.iter().map(Text::pdf_page).collect::<Vec<_>>(), ""),
        "docx" => whole.docx(),
        // Longer rows, or the most that a sheet may have would not fill the largest file.
        "xlsx" => {
            let rows: Vec<_> = texts.iter().map(|[line, _, right]| [&**line, &**right]).collect();
            Text { rows: &rows, ..whole }.xlsx()
        }
        "xls" => whole.xls(),
        "pptx" => pptx_of(&pages),
        _ => whole.html(),
    }
}
