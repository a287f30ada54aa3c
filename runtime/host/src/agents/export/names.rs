//! Names for plugins' agents that every client takes, and that displace no other agent.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use plugpen_manifest::agent::key;
use plugpen_manifest::frontmatter::read_text;
use plugpen_manifest::text;

use super::FILE_PREFIX;
use crate::Client;
use crate::agents::roster::{AGENTS, Member, users_folder};
use crate::host::Shared;

/// Leaves room for a number, within the 64 characters of a tool's name.
const MAX_STEM_BYTES: usize = 56;

pub(super) struct Names {
    client: Client,
    taken: HashSet<String>,
}

pub(super) fn is_built_in(client: Client, name: &str) -> bool {
    let names = match client {
        Client::Kimi => "agent coder explore plan",
        Client::Kiki => "agent coder explore general plan",
        Client::Claude => {
            "bash claude claude-code-guide explore fork general-purpose plan statusline-setup"
        }
        Client::Codex => "default explorer worker",
        // An agent is a tool there. Its other agents and tools have `_` in their names, as ours never do.
        Client::Gemini => "generalist glob replace",
        Client::OpenCode => "build compaction explore general plan scout summary title",
    };
    names.split(' ').any(|built_in| built_in == name)
}

impl Names {
    /// The user's own agents keep their names, though ours go in the same folder.
    pub fn new(host: &Shared, client: Client) -> Self {
        let places = host.user_home.iter().flat_map(|home| {
            let other = match client {
                Client::Kimi | Client::Kiki => Some(home.join(".agents").join(AGENTS)),
                Client::OpenCode => Some(client.folder(home).join("agent")),
                _ => None,
            };
            [client.folder(home).join(AGENTS)].into_iter().chain(other)
        });
        Self {
            client,
            taken: places.flat_map(|place| names_in(&place)).map(|name| key(&name)).collect(),
        }
    }

    /// Its own name if that is free, and otherwise one that starts with its plugin's.
    pub fn assign(&mut self, member: &Member) -> String {
        let own = portable(&member.agent.name);
        let may_override = member.agent.overrides && member.is_trusted();
        if !own.is_empty()
            && (may_override || !is_built_in(self.client, &own))
            && self.taken.insert(own.clone())
        {
            return own;
        }
        let stem = portable(&format!("{}-{own}", member.plugin().unwrap_or_default()));
        let (mut name, mut number) = (stem.clone(), 1);
        while is_built_in(self.client, &name) || !self.taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }
}

fn portable(name: &str) -> String {
    let ascii = key(&name.replace(|c: char| !c.is_ascii(), "-"));
    text::head(&ascii, MAX_STEM_BYTES).trim_end_matches('-').to_owned()
}

/// A client may load a file that plugpen cannot, so the files' own names count too.
fn names_in(place: &Path) -> Vec<String> {
    let (agents, _) = users_folder(place).load([Path::new("")]);
    let entries = fs::read_dir(place).into_iter().flatten().flatten();
    let files = entries.filter(|file| !file.file_name().to_string_lossy().starts_with(FILE_PREFIX));
    let of_file = |file: fs::DirEntry| {
        let path = file.path();
        let stem = path.file_stem().map(|stem| stem.to_string_lossy().into_owned());
        stem.into_iter().chain(name_in_toml(&path))
    };
    agents.into_iter().map(|agent| agent.name).chain(files.flat_map(of_file)).collect()
}

fn name_in_toml(path: &Path) -> Option<String> {
    path.extension().filter(|ending| *ending == "toml")?;
    let document: toml_edit::DocumentMut = read_text(path).ok()?.parse().ok()?;
    document.get("name")?.as_str().map(Into::into)
}
