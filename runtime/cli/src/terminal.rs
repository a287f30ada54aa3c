//! All printing goes through here, so that text from a plugin cannot act on the terminal.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use anyhow::{Context, ensure};
use plugpen_manifest::text;
use plugpen_review::render;

use crate::status_line;

/// As for a line of MCP.
const MAX_INPUT_BYTES: u64 = 16 << 20;

/// Prints one line on standard output. Whatever it is given stays on that line.
macro_rules! say {
    ($($format:tt)*) => { $crate::terminal::write_line(std::io::stdout(), &format!($($format)*)) };
}

/// Prints one line on standard error, where a failure to print has nowhere to be reported.
macro_rules! note {
    ($($format:tt)*) => { drop($crate::terminal::write_line(std::io::stderr(), &format!($($format)*))) };
}

pub(crate) use {note, say};

pub fn write_line(mut stream: impl Write, line: &str) -> io::Result<()> {
    status_line::clear();
    stream.write_all(format!("{}\n", text::line(line)).as_bytes())
}

/// Prints text of any number of lines.
pub fn write_text(mut stream: impl Write, content: &str) -> io::Result<()> {
    status_line::clear();
    let line_end = if content.is_empty() || content.ends_with('\n') { "" } else { "\n" };
    write!(stream, "{}{line_end}", text::lines(content))
}

pub fn json(encoded: &str) -> io::Result<()> {
    status_line::clear();
    io::stdout().write_all((text::json(encoded) + "\n").as_bytes())
}

/// Asks a yes-or-no question. `None` if no person is there to answer.
pub fn confirm(question: &str) -> io::Result<Option<bool>> {
    let answer = ask(&format!("{question} [y/N]"))?;
    Ok(answer.map(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

/// Like [`confirm`], for any answer.
pub fn ask(question: &str) -> io::Result<Option<String>> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(None);
    }
    write!(io::stderr(), "{} ", text::line(question))?;
    let answer = io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    Ok(Some(answer.trim().into()))
}

pub fn read_input() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_INPUT_BYTES,
        "standard input is over the fixed limit of {} MiB",
        MAX_INPUT_BYTES >> 20
    );
    Ok(text::decode(&bytes).context("standard input is not UTF-8; save it as UTF-8")?.into_owned())
}

/// Whether what is drawn on standard output may have colour.
pub fn has_colour() -> bool {
    is_capable() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Whether standard output is a terminal that takes escape sequences.
pub fn is_capable() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
}

/// Prints lines that fit the terminal. They have escaped the plugin's words, and their colours must get through.
pub fn write_page(lines: &[render::Line]) -> io::Result<()> {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok();
    let width = size.map(|size| size.ws_col.into()).filter(|columns| *columns > 0);
    status_line::clear();
    io::stdout().write_all(render::Terminal { width, colour: has_colour() }.print(lines).as_bytes())
}
