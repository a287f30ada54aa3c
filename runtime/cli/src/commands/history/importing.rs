use std::io;
use std::path::{Path, PathBuf};

use plugpen_host::Host;
use plugpen_host::history::{Imported, Imports, Mode, Opening, Preview, Progress, Request, Source};
use plugpen_review::render::{counted, size};

use super::{Script, confirm, kind, show_losses};
use crate::context::{Context, Exit, WrongUsage, interruption};
use crate::status_line;
use crate::terminal::{note, say};
use crate::wording::summary;

const BAR_CELLS: usize = 24;

#[derive(clap::Args)]
pub struct Choice {
    /// claude-code, codex, pi, grok, opencode, kimi-code, custom or PLUGIN/SOURCE
    format: String,
    /// The folder to read, unless it is the tool's usual one; then the conversation, as `list` shows it
    #[arg(value_name = "[HOME] PATH", num_args = 0..=2)]
    places: Vec<String>,
    /// Keep all that it recorded as a read-only archive, in place of a session that can be continued
    #[arg(long)]
    archive: bool,
    #[command(flatten)]
    script: Script,
}

#[derive(clap::Args)]
pub struct Import {
    #[command(flatten)]
    choice: Choice,
    /// Every conversation in the folder
    #[arg(long)]
    all: bool,
    /// Fail unless it still has the revision that a preview showed
    #[arg(long, conflicts_with = "all")]
    revision: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

pub async fn list(context: &Context, source: &Source) -> anyhow::Result<Exit> {
    let listing = source.list().await?;
    listing.problems.iter().for_each(|problem| note!("warning: {problem}"));
    context.print(&listing.conversations, |conversations| {
        if conversations.is_empty() {
            note!("{} has no conversation of {}.", source.home.display(), source.info.label);
        }
        // The path comes first and whole, since it is what `import` takes.
        conversations.iter().try_for_each(|it| say!("{}  {}", it.external_id, summary(&it.title)))
    })
}

impl Choice {
    fn mode(&self) -> Mode {
        if self.archive { Mode::Archive } else { Mode::Session }
    }

    /// The source, and the conversation unless `all` are wanted. `None` without consent to a script.
    async fn open(
        &self,
        context: &Context,
        host: &Host,
        all: bool,
    ) -> anyhow::Result<Option<(Source, String)>> {
        let (home, path): (Option<PathBuf>, _) = match (&self.places[..], all) {
            ([], true) => (None, String::new()),
            ([home], true) => (Some(home.into()), String::new()),
            // A file that is named from here needs no folder.
            ([path], false) if Path::new(path).is_file() && !self.format.contains('/') => {
                let file = Path::new(path).canonicalize()?;
                (
                    file.parent().map(Into::into),
                    file.file_name().unwrap_or_default().display().to_string(),
                )
            }
            ([path], false) => (None, path.clone()),
            ([home, path], false) => (Some(home.into()), from_here(home, path)),
            _ => Err(WrongUsage(
                "name either one conversation, as `history list` shows it, or --all".into(),
            ))?,
        };
        let opening = Opening { home, ..Opening::default() };
        Ok(self
            .script
            .open(context, host, &self.format, opening)
            .await?
            .map(|source| (source, path)))
    }

    pub async fn preview(self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let Some((source, path)) = self.open(context, host, false).await? else {
            return Ok(Exit::ConsentNeeded);
        };
        context.print(&source.preview(&path, self.mode()).await?, show_preview)
    }
}

/// A shell completes a path from the current folder, and not from the source's.
fn from_here(home: &str, path: &str) -> String {
    let inner =
        Path::new(path).strip_prefix(home).ok().filter(|_| !Path::new(home).join(path).exists());
    inner.map_or(path.into(), |inner| inner.display().to_string())
}

impl Import {
    pub async fn run(self, context: &Context, host: &Host) -> anyhow::Result<Exit> {
        let (mode, mut revision) = (self.choice.mode(), self.revision);
        let Some((source, path)) = self.choice.open(context, host, self.all).await? else {
            return Ok(Exit::ConsentNeeded);
        };
        let mut paths = vec![path];
        let mut is_whole = true;
        if self.all {
            let listing = source.list().await?;
            listing.problems.iter().for_each(|problem| note!("error: {problem}"));
            is_whole = listing.problems.is_empty();
            paths = listing.conversations.into_iter().map(|listed| listed.external_id).collect();
        } else if !self.yes {
            let preview = source.preview(&paths[0], mode).await?;
            context.print(&preview, show_preview)?;
            revision.get_or_insert(preview.revision);
        }
        let what = counted(paths.len(), kind(mode));
        if !self.yes
            && !paths.is_empty()
            && !confirm(context, format!("import {what} from {}", source.home.display())).await?
        {
            return Ok(Exit::ConsentNeeded);
        }
        let count = paths.len();
        let progress = Box::new(move |progress| status_line::show(|| bar(progress, count)));
        let imports =
            source.import(Request { paths, mode, revision, progress }, interruption()?).await?;
        for failed in &imports.failed {
            let label = if failed.is_empty && self.all { "skipped" } else { "error" };
            is_whole &= label != "error";
            note!("{label}: {}: {}", failed.path, failed.cause);
        }
        let printed = match (self.all, imports.imported.first()) {
            (true, _) => context.print(&imports.imported, |_| show_all(&imports, mode)),
            (false, Some(imported)) => context.print(imported, show_one),
            (false, None) => Ok(Exit::Failed),
        };
        if imports.remaining > 0 {
            note!(
                "Stopped, with {} to go. The same command goes on from here.",
                counted(imports.remaining, "conversation")
            );
        }
        if is_whole && imports.remaining == 0 { printed } else { Ok(Exit::Failed) }
    }
}

fn bar(Progress { done, bytes_read, total_bytes }: Progress, count: usize) -> String {
    if count == 1 && total_bytes == 0 {
        return format!("Importing: {}", size(bytes_read));
    }
    let share =
        (done as f64 + (bytes_read as f64 / total_bytes.max(1) as f64).min(1.0)) / count as f64;
    let amount = match count {
        1 => format!("{} of {}", size(bytes_read), size(total_bytes)),
        _ => format!("{done} of {count}"),
    };
    format!(
        "Importing [{:BAR_CELLS$}] {amount}",
        "#".repeat((share.min(1.0) * BAR_CELLS as f64) as usize)
    )
}

fn show_preview(preview: &Preview) -> io::Result<()> {
    let Preview { title, external_id, revision, workspace, kept, text_bytes, bytes_read, .. } =
        preview;
    say!("Title: {}", summary(title))?;
    say!("From: {external_id}, at revision {revision}")?;
    match workspace {
        Some(workspace) => {
            say!("It becomes a session that can be continued in {}.", workspace.display())
        }
        None => say!("It becomes a read-only archive."),
    }?;
    say!("Kept, {} of text:", size(*text_bytes))?;
    let width = kept.values().map(|count| count.to_string().len()).max().unwrap_or(0);
    kept.iter().try_for_each(|(role, count)| say!("  {count:width$}  {role}"))?;
    show_losses(&preview.losses)?;
    match preview.complete {
        true => say!("All of it was read."),
        false => say!(
            "This is a sample: only its first {} were read, and the counts are of those.",
            size(*bytes_read)
        ),
    }?;
    preview
        .reuses
        .iter()
        .try_for_each(|id| say!("This revision is stored already as {id}, which an import reuses."))
}

fn show_one(Imported { conversation, reused, .. }: &Imported) -> io::Result<()> {
    let (id, kind, number) =
        (&conversation.id, kind(conversation.mode), conversation.revision_number);
    let verb = if *reused { "Reused" } else { "Imported" };
    let revision = if number > 1 { format!(", revision {number}") } else { String::new() };
    let messages = counted(conversation.messages as usize, "message");
    say!("{verb} the {kind} {id}{revision}, with {messages}: {}", summary(&conversation.title))?;
    show_losses(&conversation.losses)?;
    match conversation.mode {
        Mode::Session => say!("To carry on with it: plugpen history continue {id}"),
        Mode::Archive => say!("To read it: plugpen history show {id}"),
    }
}

fn show_all(Imports { imported, failed, .. }: &Imports, mode: Mode) -> io::Result<()> {
    let mut losses = plugpen_host::history::Losses::default();
    for Imported { conversation, reused, .. } in imported {
        if !reused {
            say!("{}  {}", conversation.id, summary(&conversation.title))?;
            conversation
                .losses
                .iter()
                .for_each(|loss| losses.add(&loss.code, loss.count, &loss.detail));
        }
    }
    show_losses(&losses.0)?;
    let reused = imported.iter().filter(|it| it.reused).count();
    let empty = failed.iter().filter(|it| it.is_empty).count();
    let new = counted(imported.len() - reused, kind(mode));
    say!(
        "Imported {new}. Stored already: {reused}. Skipped: {empty}. Failed: {}.",
        failed.len() - empty
    )
}
