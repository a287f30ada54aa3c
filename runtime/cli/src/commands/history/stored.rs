use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use plugpen_host::Host;
use plugpen_host::history::{Hit, Stored};
use plugpen_manifest::text;

use super::{confirm, kind, show_losses};
use crate::context::{Context, Exit, OUTPUT};
use crate::terminal::{note, say, write_line};
use crate::wording::{print_columns, summary};

#[derive(clap::Args)]
pub struct Which {
    /// The conversation's id, or its first four or more digits
    id: String,
    /// An archive's earlier revision, from 1
    #[arg(long, value_name = "NUMBER")]
    revision: Option<u32>,
}

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    which: Which,
    /// The default is jsonl with --json or a file that ends in .jsonl, and otherwise markdown
    #[arg(long, ignore_case = true)]
    format: Option<Form>,
    /// A new file to write, in place of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    #[value(alias = "md")]
    Markdown,
    Jsonl,
}

impl Which {
    pub fn show(self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let stored = host.conversation(&self.id, self.revision)?;
        let out = &mut BufWriter::new(io::stdout());
        if context.json { show_json(&stored, out) } else { show_text(&stored, out) }?;
        Ok(out.flush().map(|()| Exit::Done)?)
    }
}

/// Written piece by piece, since a conversation may be larger than memory.
fn show_json(stored: &Stored, out: &mut impl Write) -> anyhow::Result<()> {
    let about = text::json(&serde_json::to_string(&stored.conversation)?);
    write!(out, "{},\"records\":[", about.strip_suffix('}').unwrap_or(&about))?;
    stored.write_each(OUTPUT.as_ref(), |message| {
        let comma = if message.index == 0 { "" } else { "," };
        write!(out, "{comma}\n{}", text::json(&serde_json::to_string(message)?))
    })?;
    Ok(writeln!(out, "\n]}}")?)
}

/// What was said is indented, so that it cannot pass for the start of another message.
fn show_text(stored: &Stored, out: &mut impl Write) -> anyhow::Result<()> {
    let about = &stored.conversation;
    say!("Title: {}", summary(&about.title))?;
    say!(
        "The {} {}, revision {}, from {} in {}",
        kind(about.mode),
        about.id,
        about.revision_number,
        about.external_id,
        about.home
    )?;
    show_losses(&about.losses)?;
    Ok(stored.write_each(OUTPUT.as_ref(), |message| {
        writeln!(out)?;
        write_line(&mut *out, &format!("[{}] {}", message.index, message.heading()))?;
        text::lines(&message.text).lines().try_for_each(|line| writeln!(out, "  {line}"))
    })?)
}

impl Export {
    pub fn run(self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let stored = host.conversation(&self.which.id, self.which.revision)?;
        let is_lines = context.json
            || self.output.iter().any(|path| path.extension().is_some_and(|it| it == "jsonl"));
        let write = |out: &mut dyn Write, to: &Path| {
            let out = &mut BufWriter::new(out);
            match self.format.map_or(is_lines, |form| form == Form::Jsonl) {
                true => stored.write_json_lines(out, to),
                false => stored.write_markdown(out, to),
            }?;
            anyhow::Ok(out.flush()?)
        };
        let Some(path) = &self.output else {
            return write(&mut io::stdout(), OUTPUT.as_ref()).map(|()| Exit::Done);
        };
        let file = File::options().write(true).create_new(true).mode(0o600).open(path);
        let mut file = file.with_context(|| {
            format!("cannot create {}, which must be a new file", path.display())
        })?;
        write(&mut file, path).inspect_err(|_| drop(std::fs::remove_file(path)))?;
        note!("Wrote {}.", path.display());
        Ok(Exit::Done)
    }
}

pub fn search(context: &Context, host: &Host, phrase: &str, in_text: bool) -> anyhow::Result<Exit> {
    context.print(&host.search_conversations(phrase, in_text)?, |hits| {
        if hits.is_empty() {
            match (phrase.is_empty(), in_text) {
                (true, _) => {
                    note!("Nothing has been imported. `plugpen history formats` shows what can be.")
                }
                (false, false) => note!("No title has that. Add --text to search what was said."),
                (false, true) => note!("No conversation has that."),
            }
            return Ok(());
        }
        let rows = hits.iter().map(|Hit { conversation: it, message, excerpt }| {
            let found =
                message.zip(excerpt.as_ref()).map(|(index, words)| format!(" [{index}] {words}"));
            let title = if found.is_some() { text::head(&it.title, 40) } else { &it.title };
            let day = it.imported_at.to_string()[..10].to_owned();
            let title = format!("{title}{}", found.unwrap_or_default());
            [
                it.id.clone(),
                kind(it.mode).into(),
                it.format.clone(),
                day,
                it.messages.to_string(),
                title,
            ]
        });
        print_columns(["ID", "KIND", "FORMAT", "IMPORTED", "MESSAGES", "TITLE"], rows)
    })
}

pub async fn remove(context: &Context, host: &Host, id: &str, yes: bool) -> anyhow::Result<Exit> {
    let found = host.conversation(id, None)?.conversation;
    let name = format!("the {} {} ({})", kind(found.mode), found.id, summary(&found.title));
    if !yes && !confirm(context, format!("remove {name}")).await? {
        return Ok(Exit::ConsentNeeded);
    }
    context.print(&host.remove_conversation(&found.id)?, |_| say!("Removed {name}."))
}
