//! Shows a preview, and finds out whether the user agrees to it.

use std::io::{self, IsTerminal};

use plugpen_host::{Consent, Preview, wording};

use crate::context::Context;
use crate::terminal::{self, note};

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
        let option = if needed == Consent::Trusted { "--trust" } else { "--allow" };
        Ok(ask(context, &wording::with_consent(action, needed), option).await?.then_some(needed))
    }

    /// As if `--trust` were the only option.
    pub fn trusting(trust: bool) -> Self {
        Self { allow: false, trust }
    }
}

/// Asks on a terminal. Elsewhere it says which `option` answers, and that is a no.
pub async fn ask(context: &Context, action: &str, option: &str) -> anyhow::Result<bool> {
    let question = wording::question(action);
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

pub fn show(preview: &Preview) -> io::Result<()> {
    terminal::write_page(&wording::preview(preview, "`plugpen review`"))
}
