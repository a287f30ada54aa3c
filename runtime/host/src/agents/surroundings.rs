//! The values of a prompt's variables. A prompt gets these texts, and no way to ask for others.

use std::path::Path;
use std::{env, fs};

use jiff::Timestamp;
use plugpen_manifest::agent::{VARIABLES, Variables, fill};
use plugpen_manifest::{Dialect, text};
use plugpen_sandbox::is_secret_path;

use super::roster::{Member, folder};
use crate::error::{Error, Result};
use crate::host::Shared;
use crate::{Client, Host};

/// Of all the `AGENTS.md` files together. Codex stops at the same size.
const MAX_INSTRUCTION_BYTES: usize = 32 << 10;
const MAX_LISTED_NAMES: usize = 200;

/// `${base_prompt}`, and so the prompt of `extend: default`, where the client has none to put there.
const BASE_PROMPT: &str = "\
You are a coding agent, working with the user on their project.

Read the code that a task touches before you change it. Make the smallest change that does the job, in \
the project's own style, and check that it works. Ask before you do anything that cannot be undone. \
When you finish, say what you did and what is left.

The system is ${os}, and the working folder is `${cwd}`.";

/// The values in this workspace, now.
pub(super) fn here(host: &Host, member: &Member) -> Result<Variables> {
    let skill_tools = crate::texts::TOOLS.iter().map(|tool| host.tool_spellings(tool));
    let spellings = skill_tools.collect::<Result<Vec<_>>>()?;
    let has_skills = spellings.iter().any(|names| member.agent.tools.allows(names));
    let shared = &host.0;
    let own = [
        ("cwd", shared.workspace.path.to_string_lossy().into_owned()),
        ("cwd_listing", listing(shared)),
        ("agents_md", instructions(shared)),
        ("now", format!("{:.0}", Timestamp::now())),
        ("shell", env::var("SHELL").unwrap_or_else(|_| "/bin/sh".into())),
        ("skills", if has_skills { host.skill_listing()? } else { String::new() }),
        ("plugin_sections", host.plugin_sections()?),
    ];
    completed(own.into_iter().chain(paths(shared, member)).collect(), shared.client())
}

/// The values for a file that `client` uses in every project, so they hold nothing of this one.
pub(super) fn anywhere(host: &Shared, member: &Member, client: Client) -> Result<Variables> {
    let mut variables: Variables = paths(host, member).collect();
    variables.insert("CLAUDE_PROJECT_DIR", ".".into());
    if matches!(client, Client::Kimi | Client::Kiki) {
        variables.extend(VARIABLES.map(|(name, _)| (name, format!("${{{name}}}"))));
        return Ok(variables);
    }
    let stand_ins = [
        ("cwd", "."),
        ("cwd_listing", "(List the working folder to see its files.)"),
        ("agents_md", "(Follow the project's AGENTS.md, if it has one.)"),
        ("now", "(not given here)"),
        ("shell", "the user's shell"),
        ("skills", "(If you have a tool for skills, its description lists them.)"),
    ];
    variables.extend(stand_ins.map(|(name, value)| (name, value.to_owned())));
    completed(variables, Some(client))
}

/// Adds those that are the same everywhere, or are made of the others.
fn completed(mut variables: Variables, client: Option<Client>) -> Result<Variables> {
    variables.insert("os", if cfg!(target_os = "macos") { "macOS" } else { "Linux" }.into());
    variables.insert("product_name", client.map_or("plugpen", Client::title).into());
    let section = |heading: &str, name| {
        let text = variables.get(name).filter(|text| !text.is_empty());
        text.map(|text| format!("{heading}{text}"))
    };
    let skills = section("# Skills\n\n", "skills");
    let parts = [
        Some(fill(BASE_PROMPT, &variables).map_err(Error::Invalid)?),
        section("# Project instructions\n\n", "agents_md"),
        skills.clone(),
        section("", "plugin_sections"),
    ];
    variables.insert("base_prompt", parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n"));
    variables.insert("skills_section", skills.unwrap_or_default());
    Ok(variables)
}

/// A plugin's own paths, in every host's words. Settings are not among them, as some are secret.
fn paths(host: &Shared, member: &Member) -> impl Iterator<Item = (&'static str, String)> {
    let dialects = [Dialect::Kimi, Dialect::ClaudeCode];
    member
        .entry
        .into_iter()
        .flat_map(move |entry| dialects.map(|one| entry.variables(host, one)))
        .flatten()
}

/// The names in the workspace itself, without those of secret files.
fn listing(host: &Shared) -> String {
    if host.workspace.is_wide {
        return String::new();
    }
    let entries = fs::read_dir(&host.workspace.path).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .filter(|entry| !is_secret_path(entry.file_name().as_ref()))
        .map(|entry| {
            let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
            format!("{}{slash}", text::line(&entry.file_name().to_string_lossy()))
        })
        .collect();
    names.sort();
    if names.len() > MAX_LISTED_NAMES {
        let more = names.drain(MAX_LISTED_NAMES..).count();
        names.push(format!("(and {more} more)"));
    }
    names.join("\n")
}

/// Each `AGENTS.md` from the project's root down to the workspace, unless it is a link that leaves.
fn instructions(host: &Shared) -> String {
    let (root, project) = (host.project(), folder(host.project()));
    let below = host.workspace.path.strip_prefix(root).unwrap_or(Path::new(""));
    let files = below.ancestors().filter_map(|place| project.read(&place.join("AGENTS.md")).ok());
    let mut texts: Vec<_> = files.map(|text| text.trim().to_owned()).collect();
    texts.reverse();
    text::head(&texts.join("\n\n"), MAX_INSTRUCTION_BYTES).to_owned()
}
