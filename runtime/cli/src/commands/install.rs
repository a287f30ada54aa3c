use std::io::{self, Write};
use std::path::PathBuf;

use plugpen_host::{AccessLevel, Consent, Preview};

use crate::context::{Context, Exit};
use crate::terminal::{self, note, write_line};
use crate::wording::{summary, tool_lines};

#[derive(clap::Args)]
pub struct Install {
    /// A plugin's folder, or a .wasm component
    source: PathBuf,
    /// Agree to what it asks for
    #[arg(long)]
    allow: bool,
    /// The same as --allow for a sandboxed plugin
    #[arg(long)]
    trust: bool,
    /// Also turn it on
    #[arg(long)]
    enable: bool,
}

impl Install {
    pub async fn run(self, context: &Context) -> anyhow::Result<Exit> {
        let host = context.host()?;
        let preview = host.preview(&self.source).await?;
        let id = preview.metadata.id.to_string();
        context.print(&preview, |preview| describe(io::stdout(), preview))?;

        let mut agreed = self.allow || self.trust;
        if !agreed && !preview.new_asks.is_empty() {
            use io::IsTerminal;
            // Nobody may be asked about a preview that they were not shown.
            let was_shown = io::stdout().is_terminal() && !context.json;
            match was_shown
                .then(|| terminal::confirm(&format!("Install {id} and allow this?")))
                .transpose()?
                .flatten()
            {
                Some(true) => agreed = true,
                answer => {
                    note!(
                        "{id} was not installed.{}",
                        if answer.is_none() { " To agree to the above, add --allow." } else { "" }
                    );
                    return Ok(Exit::ConsentNeeded);
                }
            }
        }
        host.install(preview, if agreed { Consent::Given } else { Consent::NotGiven })?;
        if self.enable {
            host.set_enabled(&id, true)?;
        }
        let say = |line: String| {
            if context.json {
                write_line(io::stderr(), &line)
            } else {
                write_line(io::stdout(), &line)
            }
        };
        match host.info(&id)?.summary.enabled {
            true => say(format!("Installed {id}. It is on."))?,
            false => {
                say(format!("Installed {id}. It is off; turn it on with `plugpen enable {id}`."))?
            }
        }
        if let Err(problems) = host.check_settings(&id) {
            problems.to_string().lines().try_for_each(|problem| say(problem.to_owned()))?;
        }
        Ok(Exit::Done)
    }
}

/// What is asked for comes last, so that no amount of the plugin's own text scrolls it away.
fn describe(mut out: impl Write, preview: &Preview) -> io::Result<()> {
    let mut say = |line: String| write_line(&mut out, &line);
    let metadata = &preview.metadata;
    say(format!("{} {}", metadata.id, summary(metadata.version.as_deref().unwrap_or_default())))?;
    metadata
        .description
        .iter()
        .try_for_each(|description| say(format!("  {}", summary(description))))?;
    say(format!("From: {}", preview.source))?;
    tool_lines(&preview.tools).into_iter().try_for_each(&mut say)?;
    preview.diagnostics.iter().try_for_each(|diagnostic| say(diagnostic.to_string()))?;
    if let Some(other) = preview.replaces.as_ref().filter(|other| **other != preview.source) {
        say(format!(
            "It replaces the plugin from {other}, and gets none of its grants, settings, secrets or storage."
        ))?;
    }
    say(match preview.access {
        AccessLevel::None => "Access: none. It has no code that plugpen runs.",
        AccessLevel::Sandboxed if preview.asks.is_empty() => {
            "Access: sandboxed. It reaches none of your files, and no network."
        }
        AccessLevel::Sandboxed => "Access: sandboxed. It may only:",
    }
    .into())?;
    let is_update = preview.replaces.as_ref() == Some(&preview.source);
    for ask in &preview.asks {
        let is_new =
            is_update && preview.new_asks.iter().any(|new| new.includes(ask) && ask.includes(new));
        say(format!("  - {}{ask}", if is_new { "NEW: " } else { "" }))?;
    }
    Ok(())
}
