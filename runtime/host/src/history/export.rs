//! A stored conversation as a file for people or for programs.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

use plugpen_history::Role;
use plugpen_manifest::text;
use plugpen_review::render;
use pulldown_cmark::{Event, Parser};

use super::{Message, Stored};
use crate::error::{IoContext, Result};

/// Larger prose is set as code, which needs no parsing.
const MAX_PROSE_BYTES: usize = 1 << 20;

impl Stored {
    /// Hands each message to `write`, and stops at its first error. `to` names the output in that error.
    pub fn write_each(
        &self,
        to: &Path,
        mut write: impl FnMut(&Message) -> io::Result<()>,
    ) -> Result<()> {
        let failed = self.read(0, |message| {
            write(&message).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        })?;
        failed.map_or(Ok(()), Err).doing("write", to)
    }

    /// One message to a line.
    pub fn write_json_lines(&self, out: &mut dyn Write, to: &Path) -> Result<()> {
        self.write_each(to, |message| {
            writeln!(out, "{}", text::json(&serde_json::to_string(message)?))
        })
    }

    /// Prose keeps its formatting, but cannot leave its message, hold HTML or load an image.
    pub fn write_markdown(&self, out: &mut dyn Write, to: &Path) -> Result<()> {
        let about = &self.conversation;
        let source = format!(
            "Imported from {} ({}) on {:.0}",
            about.external_id, about.format, about.imported_at
        );
        let mut head = format!("# {}\n\n{}\n", markdown_line(&about.title), markdown_line(&source));
        head.extend(about.losses.first().map(|_| "\nNot imported:\n\n"));
        for loss in &about.losses {
            head += &format!("- {}: {}\n", markdown_line(&loss.detail), loss.count);
        }
        out.write_all(head.as_bytes()).doing("write", to)?;
        self.write_each(to, |message| {
            let (role, content) = (message.was.unwrap_or(message.role), text::lines(&message.text));
            let is_prose =
                matches!(role, Role::User | Role::Assistant) && content.len() <= MAX_PROSE_BYTES;
            let body = if is_prose { quoted(&content) } else { fenced(&content) };
            writeln!(out, "\n## {}\n\n{body}", markdown_line(&message.heading()))
        })
    }
}

impl Message {
    /// Whose it is and from when, such as `tool call Bash, 2027-01-31T09:00:00Z`.
    pub fn heading(&self) -> String {
        let mut heading = self.was.unwrap_or(self.role).to_string();
        heading.extend(self.tool_name.iter().map(|name| format!(" {name}")));
        heading.extend(self.timestamp.iter().map(|time| format!(", {time}")));
        heading
    }
}

fn markdown_line(words: &str) -> String {
    render::markdown_line(&text::line(words))
}

fn quoted(prose: &str) -> String {
    let quote = prose.lines().map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n");
    let is_html = |event| matches!(event, Event::Html(_) | Event::InlineHtml(_));
    // An image may be defined in one message and used in another.
    if quote.contains("![") || quote.contains('<') && Parser::new(&quote).any(is_html) {
        return fenced(prose);
    }
    quote
}

fn fenced(content: &str) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", content.trim_end_matches('\n'))
}
