use std::io;

use plugpen_host::{Permission, Refused, Suggestion, Surplus};
use plugpen_manifest::text;
use serde_json::json;

use crate::terminal::{self, note, say};

pub fn show(found: &Suggestion) -> io::Result<()> {
    let id = &found.plugin;
    if found.unreadable > 0 {
        note!("warning: {} records could not be read, so a use may be missing", found.unreadable);
    }
    match (found.full_access, found.has_component) {
        (true, false) => {
            return say!(
                "{id} has full access. Nothing that it does is recorded, and no permission limits it, so there is nothing to suggest."
            );
        }
        (false, false) => {
            return say!("{id} has no component, so it has no permissions to narrow.");
        }
        (true, true) => say!(
            "{id} also has code with full access, and nothing that does is recorded. This is about its component alone."
        )?,
        (false, true) => {}
    }
    let (Some(permissions), Some(first), Some(last)) =
        (&found.permissions, found.first, found.last)
    else {
        return say!(
            "No recorded call of {id} matches, so there is nothing to suggest. Use it for a while, and ask again."
        );
    };
    say!("This rests on {} of {id}, from {first:.0} to {last:.0}.", calls(found.calls))?;
    say!("Later calls may need more.")?;
    heading("The smallest permissions that cover them, for \"x-plugpen\" in its manifest:")?;
    terminal::write_text(
        io::stdout(),
        &text::json(&format!("\"permissions\": {:#}", json!(permissions))),
    )?;
    if !found.granted.is_empty() {
        heading("It also used these, which only your own grant can open:")?;
    }
    for permission in &found.granted {
        match permission {
            Permission::Read(path) => say!("  - read {}", path.display())?,
            Permission::Write(path) => say!("  - write {}", path.display())?,
            _ => {}
        }
    }
    show_unused(&found.unused)?;
    if !found.refused.is_empty() {
        heading("It was refused these, which are not suggested:")?;
    }
    for Refused { refusal, calls: count } in &found.refused {
        say!("  - {}, in {}: {}", refusal.target, calls(*count), refusal.reason)?;
    }
    match found.more_refused {
        0 => Ok(()),
        more => say!("  and {more} more; see `plugpen audit {id} --refused`"),
    }
}

fn show_unused(unused: &[Surplus]) -> io::Result<()> {
    heading(match unused {
        [] => "It used all that it holds.",
        _ => "It holds more than it used:",
    })?;
    for Surplus { permission, partly, note, .. } in unused {
        let extent = if *partly { "only partly used" } else { "never used" };
        say!("  - {permission}: {extent}{}", note.map(|it| format!("; {it}")).unwrap_or_default())?;
    }
    let mut commands = unused.iter().flat_map(|surplus| &surplus.commands).peekable();
    if commands.peek().is_some() {
        heading("To narrow it now, run these in order. A revocation holds in every workspace,")?;
        say!("and for file arguments too:")?;
    }
    commands.try_for_each(|command| say!("  {command}"))
}

fn heading(words: &str) -> io::Result<()> {
    say!("")?;
    say!("{words}")
}

fn calls(count: u64) -> String {
    format!("{count} call{}", if count == 1 { "" } else { "s" })
}
