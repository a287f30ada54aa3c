//! Shows a preview, and finds out whether the user agrees to it.

use std::collections::HashSet;
use std::io::{self, IsTerminal};

use plugpen_host::{Ask, Consent, Preview};
use plugpen_manifest::AccessLevel;

use crate::context::Context;
use crate::terminal::{self, note, say};
use crate::wording::{contribution_lines, summary, tool_lines};

#[derive(clap::Args)]
pub struct Agreement {
    /// Agree to the sandboxed permissions that are asked for
    #[arg(long)]
    allow: bool,
    /// Agree to those, and to code that runs with all of your rights
    #[arg(long)]
    trust: bool,
}

impl Agreement {
    /// The consent that was given, by an option or at the terminal, if it is at least `needed`.
    pub async fn obtain(
        &self,
        context: &Context,
        needed: Consent,
        action: &str,
    ) -> anyhow::Result<Option<Consent>> {
        let given = match (self.trust, self.allow) {
            (true, _) => Consent::Trusted,
            (false, true) => Consent::Given,
            (false, false) => Consent::NotGiven,
        };
        if given >= needed {
            return Ok(Some(given));
        }
        let (option, warning) = if needed == Consent::Trusted {
            ("--trust", ", and trust it with all of your rights")
        } else {
            ("--allow", "")
        };
        Ok(ask(context, &format!("{action}{warning}"), option).await?.then_some(needed))
    }

    /// As if `--trust` were the only option.
    pub fn trusting(trust: bool) -> Self {
        Self { allow: false, trust }
    }
}

/// Asks on a terminal. Elsewhere it says which `option` answers, and that is a no.
pub async fn ask(context: &Context, action: &str, option: &str) -> anyhow::Result<bool> {
    let question = format!("Do you want to {action}?");
    // Nobody may be asked about a preview that they were not shown.
    let answer = match io::stdout().is_terminal() && !context.json {
        // On another thread, so that Ctrl-C still clears away what was staged.
        true => tokio::task::spawn_blocking(move || terminal::confirm(&question)).await??,
        false => None,
    };
    match answer {
        Some(true) => {}
        Some(false) => note!("Nothing was changed."),
        None => note!("Nothing was changed. To {action}, add {option}."),
    }
    Ok(answer == Some(true))
}

/// What is asked for comes last, so that no amount of the plugin's own text scrolls it away.
pub fn show(preview: &Preview) -> io::Result<()> {
    let Preview { metadata, location, difference, .. } = preview;
    let is_update = difference.is_update;
    let before = difference
        .installed_version
        .as_deref()
        .filter(|_| is_update)
        .map(|version| format!(" (installed: {})", summary(version)));
    say!(
        "{} {}{}",
        metadata.id,
        summary(metadata.version.as_deref().unwrap_or_default()),
        before.unwrap_or_default()
    )?;
    metadata.description.iter().try_for_each(|description| say!("  {}", summary(description)))?;
    say!("From: {location}")?;
    for line in
        tool_lines(&preview.tools).into_iter().chain(contribution_lines(&preview.contributions))
    {
        say!("{line}")?;
    }
    preview.diagnostics.iter().try_for_each(|diagnostic| say!("{diagnostic}"))?;
    let review = || terminal::write_page(&terminal::screen().preview(&preview.findings));
    if !preview.asks.is_empty() {
        review()?;
    }
    if let Some(other) = difference.replaces.as_ref().filter(|_| !is_update) {
        say!(
            "It replaces the plugin from {other}, and gets none of its grants, settings, secrets or storage."
        )?;
    }
    difference
        .dropped_permissions
        .iter()
        .try_for_each(|ask| say!("It no longer asks to {ask}."))?;
    match preview.access {
        AccessLevel::None => say!("Access: none. It has no code that plugpen runs."),
        AccessLevel::Sandboxed if preview.asks.is_empty() => {
            say!("Access: sandboxed. It reaches none of your files, and no network.")
        }
        AccessLevel::Sandboxed => say!("Access: sandboxed. It may only:"),
        AccessLevel::Full => {
            say!("Access: FULL. It is not sandboxed, and can do all that you can. It may:")
        }
    }?;
    let new: HashSet<_> =
        difference.new_permissions.iter().filter(|_| is_update).map(Ask::key).collect();
    let (added, known): (Vec<_>, Vec<_>) =
        preview.asks.iter().partition(|ask| new.contains(&ask.key()));
    known.iter().try_for_each(|ask| say!("  - {ask}"))?;
    added.iter().try_for_each(|ask| say!("  - NEW: {ask}"))?;
    if preview.asks.is_empty() { review() } else { Ok(()) }
}
