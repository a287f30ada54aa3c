use plugpen_host::Verified;

use crate::context::{Context, Exit};
use crate::terminal::say;
use crate::wording::summary;

pub async fn run(context: &Context, id: Option<&str>) -> anyhow::Result<Exit> {
    let copies = context.host()?.verify(id).await?;
    let printed = context.print(&copies, |copies| {
        if copies.is_empty() {
            say!("No plugin is installed.")?;
        }
        copies.iter().try_for_each(describe)
    });
    if copies.iter().all(|copy| copy.ok) { printed } else { Ok(Exit::Failed) }
}

fn describe(copy: &Verified) -> std::io::Result<()> {
    let Verified { id, version, current, ok, problems, python_caches, .. } = copy;
    let version = version.as_deref().map(|version| format!(" {}", summary(version)));
    let which = if *current { "" } else { " (kept for rollback)" };
    let state = if *ok { "matches what was approved" } else { "DIFFERS from what was approved" };
    say!("{id}{}{which}: {state}", version.unwrap_or_default())?;
    problems.iter().try_for_each(|problem| say!("  {problem}"))?;
    if *python_caches > 0 {
        say!("  Not checked: the {python_caches} files that were added in __pycache__ folders.")?;
    }
    match (ok, current) {
        (true, _) => Ok(()),
        (false, true) => say!("  Install it again to restore it."),
        (false, false) => {
            say!("  Do not roll back to it; install that version from its source instead.")
        }
    }
}
