//! `history`: a file for reading from a source, one for what is stored, and one for handing it on.

mod continuing;
mod importing;
mod stored;

use std::io;
use std::path::PathBuf;

use plugpen_host::history::{Loss, Mode, Opening, Source};
use plugpen_host::{Consent, Host};

use super::stoppable;
use crate::context::{Context, Exit};
use crate::terminal::say;
use crate::wording::{print_columns, summary};

#[derive(clap::Subcommand)]
pub enum History {
    /// List the formats that can be imported, and their usual folders
    Formats,
    /// List the conversations in a tool's folder, or without FORMAT those that were imported
    List {
        /// claude-code, codex, pi, grok, opencode, kimi-code, custom or PLUGIN/SOURCE
        format: Option<String>,
        /// The folder to read. The default is the tool's usual one
        home: Option<PathBuf>,
        #[command(flatten)]
        script: Script,
    },
    /// Say what an import would keep and lose
    #[command(override_usage = "plugpen history preview FORMAT [HOME] PATH [OPTIONS]")]
    Preview(importing::Choice),
    /// Import one conversation or all. Run it again to go on after a stop
    #[command(
        override_usage = "plugpen history import FORMAT [HOME] (PATH | --all) [OPTIONS]",
        after_help = "Example: plugpen history import claude-code --all --archive --yes"
    )]
    Import(importing::Import),
    /// Have an agent's next session begin with an imported one
    #[command(after_help = "It waits in the session's own workspace, or in that of --workspace. \
        With --client, only that agent takes it.")]
    Continue(continuing::Continue),
    /// Print an imported conversation
    Show(stored::Which),
    /// Find imported conversations by title
    Search {
        /// A phrase, in any letter case
        #[arg(required = true)]
        phrase: Vec<String>,
        /// Also search what was said
        #[arg(long)]
        text: bool,
    },
    /// Write an imported conversation as Markdown or JSON Lines
    Export(stored::Export),
    /// Remove an imported conversation. Its source stays
    Remove {
        /// The conversation's id
        id: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

#[derive(clap::Args)]
pub struct Script {
    /// For the format custom: a Node module that reads your own format. It is not sandboxed
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Agree to run that script with all of your rights
    #[arg(long)]
    trust: bool,
}

impl History {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let exit = match self {
            Self::Formats => formats(context, &host),
            Self::List { format: None, .. } => stored::search(context, &host, "", false),
            Self::List { format: Some(format), home, script } => {
                let opening = Opening { home, titles: true, ..Opening::default() };
                match script.open(context, &host, &format, opening).await? {
                    Some(source) => stoppable(importing::list(context, &source)).await,
                    None => Ok(Exit::ConsentNeeded),
                }
            }
            Self::Preview(choice) => stoppable(choice.preview(context, &host)).await,
            Self::Import(import) => import.run(context, &host).await,
            Self::Continue(handing) => handing.run(context, &host),
            Self::Show(which) => which.show(context, &host),
            Self::Search { phrase, text } => {
                stored::search(context, &host, &phrase.join(" "), text)
            }
            Self::Export(export) => export.run(context, &host),
            Self::Remove { id, yes } => stored::remove(context, &host, &id, yes).await,
        };
        host.shut_down().await;
        exit
    }
}

impl Script {
    /// `None` if there is a script, and no consent to it.
    async fn open(
        &self,
        context: &Context,
        host: &Host,
        format: &str,
        opening: Opening,
    ) -> anyhow::Result<Option<Source>> {
        if let Some(script) = &self.script {
            let action = format!("run {}, which is not sandboxed", script.display());
            let agreement = crate::consent::Agreement::trusting(self.trust);
            if agreement.obtain(context, Consent::Trusted, &action).await?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(
            host.open_history(format, Opening { trusted_script: self.script.clone(), ..opening })?,
        ))
    }
}

fn formats(context: &Context, host: &Host) -> anyhow::Result<Exit> {
    context.print(&host.history_sources()?, |sources| {
        let rows = sources.iter().map(|source| {
            let home = source.usual_home.as_ref().map(|home| home.display().to_string());
            [source.format.clone(), source.label.clone(), home.unwrap_or_default()]
        });
        print_columns(["FORMAT", "READS", "USUAL FOLDER"], rows)
    })
}

fn kind(mode: Mode) -> &'static str {
    if mode == Mode::Session { "session" } else { "archive" }
}

fn show_losses(losses: &[Loss]) -> io::Result<()> {
    losses.first().map_or(Ok(()), |_| say!("Not imported:"))?;
    let width = losses.iter().map(|loss| loss.count.to_string().len()).max().unwrap_or(0);
    losses.iter().try_for_each(|Loss { code, count, detail }| {
        say!("  {count:width$}  {} [{}]", summary(detail), summary(code))
    })
}

/// Asks on a terminal. Elsewhere it says which option answers.
async fn confirm(context: &Context, action: String) -> anyhow::Result<bool> {
    crate::consent::ask(context, &action, "--yes").await
}
