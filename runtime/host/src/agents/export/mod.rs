//! Plugins' agents as files in each client's own format.

mod formats;
mod names;
mod references;
mod tools;

use std::path::{Path, PathBuf};

use self::formats::Export;
use self::names::Names;
use self::references::References;
use super::roster::{AGENTS, Member, Roster};
use super::surroundings;
use crate::error::Result;
use crate::{Client, Host};

/// Starts the name of each file from [`Host::agent_files`].
pub const FILE_PREFIX: &str = "plugpen.";

/// A path and its content, or why an agent has none.
type Rendered = Result<(PathBuf, String), String>;

impl Host {
    /// Each enabled plugin's agents as `client` reads them, with paths relative to [`Client::folder`].
    ///
    /// No file allows more than its agent does. They hold the paths of installed copies and the
    /// names of served tools, so write them again when plugins change.
    pub fn agent_files(&self, client: Client) -> Result<Vec<(PathBuf, String)>> {
        Ok(self.render_agents(client)?.into_iter().flatten().collect())
    }

    /// The agents that [`agent_files`](Self::agent_files) leaves out, each with the reason.
    pub fn agents_left_out(&self, client: Client) -> Result<Vec<String>> {
        Ok(self.render_agents(client)?.into_iter().filter_map(Result::err).collect())
    }

    fn render_agents(&self, client: Client) -> Result<Vec<Rendered>> {
        let catalogue = self.0.catalogue()?;
        let mut roster = Roster::default();
        roster.add_plugins(&catalogue, Some(client));
        if roster.members.is_empty() {
            return Ok(Vec::new());
        }
        let served =
            self.served_tools()?.into_iter().map(|one| self.tool_spellings(&one.tool.name));
        let served = served.collect::<Result<Vec<_>>>()?;
        let mut names = Names::new(&self.0, client);
        let named: Vec<_> = roster.members.iter().map(|one| (one, names.assign(one))).collect();
        let references = References::new(&named);
        let render = |member: &Member, name: &str| {
            let agent = &references.in_agent(member, client);
            let variables =
                surroundings::anywhere(&self.0, member, client).map_err(|e| e.to_string())?;
            let prompt = member.prompt(&variables).map_err(|error| error.to_string())?;
            let export = Export {
                agent,
                name,
                overrides: names::is_built_in(client, name),
                prompt: references.in_text(&prompt),
                served: &served,
                variables: &variables,
            };
            let ending = if client == Client::Codex { "toml" } else { "md" };
            let path = Path::new(AGENTS).join(format!("{FILE_PREFIX}{name}.{ending}"));
            Ok((path, export.for_client(client)?))
        };
        let rendered = named.iter().map(|(member, name)| {
            render(member, name).map_err(|reason: String| {
                let (id, own) = (member.plugin().unwrap_or_default(), &member.agent.name);
                format!("{} does not get the agent {id}:{own}: {reason}", client.title())
            })
        });
        Ok(rendered.collect())
    }
}
