//! The words that the command line and the managers share.
//!
//! A [`Line`] is safe to print. A `String` may hold a plugin's own words, and is not yet escaped.

mod pages;

use plugpen_manifest::text;
pub use plugpen_review::render::{Line, Tone};

pub use self::pages::{access, details, preview};
use crate::error::Result;
use crate::{Consent, Download, Host, PluginSummary, State};

const SUMMARY_BYTES: usize = 160;

/// The start of a plugin's own words, without the runs of spaces that could fake a line of ours.
pub fn summary(words: &str) -> String {
    let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
    match words.len() > SUMMARY_BYTES {
        true => format!("{}…", text::head(&words, SUMMARY_BYTES)),
        false => words,
    }
}

/// What a plugin says of itself, set in from our own words.
pub fn description(words: &str) -> Line {
    Line::new("  ", &summary(words), Tone::Plain)
}

/// A plugin's name, and its version if it has one.
pub fn title(id: &str, version: Option<&str>) -> String {
    version.map_or_else(|| id.into(), |version| format!("{id} {}", summary(version)))
}

/// `on`, `off` or `error`.
pub fn state(plugin: &PluginSummary) -> &'static str {
    match (plugin.state, plugin.enabled) {
        (State::Error, _) => "error",
        (State::Ok, true) => "on",
        (State::Ok, false) => "off",
    }
}

/// Installing or updating, as the action that a [`question`] is about.
pub fn taking(verb: &str, id: &str) -> String {
    format!("{verb} {id} with this access")
}

/// An action, and what agreeing to it also means.
pub fn with_consent(action: &str, needed: Consent) -> String {
    match needed {
        Consent::Trusted => format!("{action}, and trust it with all of your rights"),
        _ => action.into(),
    }
}

/// Asks whether to do `action`.
pub fn question(action: &str) -> String {
    format!("Do you want to {action}?")
}

/// Where a plugin stands after a change, such as "Installed".
pub fn changed(done: &str, plugin: &PluginSummary, reason: &str) -> String {
    format!("{done} {}. It is {reason}.", title(&plugin.id, plugin.version.as_deref()))
}

/// The dependencies and settings that a plugin still needs, a line each.
pub fn shortfalls(host: &Host, id: &str) -> Result<Vec<String>> {
    let catalogue = host.0.catalogue()?;
    let settings = host.check_settings(id).err().map(|problems| problems.to_string());
    let all = catalogue.unmet(catalogue.entry(id)?).into_iter().chain(settings.as_deref());
    Ok(all.flat_map(str::lines).map(String::from).collect())
}

/// An update has found the same files.
pub fn up_to_date(id: &str) -> String {
    format!("{id} is up to date.")
}

/// Asks before a removal.
pub fn removal(id: &str, purge: bool) -> String {
    let data = if purge { " and delete its settings, secrets and storage" } else { "" };
    format!("Remove {id}{data}?")
}

/// What a removal did.
pub fn removed(id: &str, purge: bool) -> String {
    match purge {
        true => format!("Removed {id} and its data."),
        false => format!(
            "Removed {id}. Any settings and storage stay until `plugpen remove {id} --purge`."
        ),
    }
}

/// One of a plugin's MCP servers was turned on or off.
pub fn server_switched(id: &str, server: &str, is_on: bool) -> String {
    format!("The MCP server {server} of {id} is {}.", if is_on { "on" } else { "off" })
}

/// How far a download is.
pub fn downloading(Download { received, total }: Download) -> String {
    let mib = |bytes: u64| bytes as f64 / f64::from(1 << 20);
    let total = total.map(|total| format!(" of {:.1}", mib(total)));
    format!("Downloading: {:.1}{} MiB", mib(received), total.unwrap_or_default())
}
