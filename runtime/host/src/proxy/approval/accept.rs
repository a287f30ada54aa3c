//! Shows the user what a server has changed, and approves exactly that.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::{Definition, Hold, ToolDifference, load, save, sum, vet};
use crate::audit::Witness;
use crate::catalogue::Entry;
use crate::error::{Error, Result};
use crate::proxy::Server;
use crate::{Host, Status};

/// What a held server offers in place of the approved tools. Its texts are the server's own, with
/// any hidden characters: escape them for the screen, and keep them from a model.
#[derive(Serialize)]
pub struct ToolChange {
    /// The plugin's id.
    pub plugin: String,
    /// The server's name.
    pub server: String,
    /// Names the list that is offered.
    pub sha256: String,
    /// The tools that are new or different.
    pub tools: Vec<ToolDifference>,
    /// The approved tools that it does not offer now.
    pub removed: Vec<String>,
    /// Why what was approved cannot be read, so that every tool is shown as new.
    pub damage: Option<String>,
    #[serde(skip)]
    offered: Vec<Definition>,
    #[serde(skip)]
    subject: (Arc<Server>, Witness),
}

/// What the user has approved of one server.
#[derive(Serialize)]
pub struct ApprovedTools {
    /// The server's name.
    pub server: String,
    /// Each as the server listed it: `name`, `description`, `inputSchema` and so on, with any
    /// hidden characters. `None` until it has listed any, or if they cannot be read.
    pub tools: Option<Vec<Value>>,
    /// Why it is held and what to do, for the user. It has none of the server's words.
    pub held: Option<String>,
    /// The change that waits.
    pub change: Option<ToolChange>,
}

impl Host {
    /// The approved tools of each of a plugin's MCP servers, and any change that waits. It starts nothing.
    pub fn approved_tools(&self, id: &str) -> Result<Vec<ApprovedTools>> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let describe = |server: &Arc<Server>| {
            let tools = server.gate.approval.as_ref()?.definitions().ok().flatten();
            server.settle();
            Some(ApprovedTools {
                server: server.spec.name.clone(),
                tools: tools.map(|tools| tools.into_iter().map(|it| it.tool).collect()),
                held: server.why_held(id),
                change: self.waiting(entry, server),
            })
        };
        Ok(entry.shown_servers(self.client()).filter_map(describe).collect())
    }

    /// The change for which a server is held. If none is known, the server is asked for its tools.
    pub async fn server_change(&self, id: &str, server: &str) -> Result<Option<ToolChange>> {
        let catalogue = self.0.catalogue()?;
        let entry = catalogue.entry(id)?;
        let mut named = entry.shown_servers(self.client()).filter(|it| it.spec.name == server);
        if let Some(change) = named.find_map(|server| self.waiting(entry, server)) {
            return Ok(Some(change));
        }
        let server = entry.server(&self.0, server)?;
        let problem = self.0.refresh(&catalogue, entry, server).await.problem;
        match (self.waiting(entry, server), problem) {
            (None, Some(problem)) => Err(Error::Invalid(problem)),
            (change, _) => Ok(change),
        }
    }

    /// Approves the tools in `change`, whatever its server has said since. Returns whether that
    /// ends the hold. Running hosts take it up by themselves.
    pub fn accept_change(&self, change: ToolChange) -> Result<bool> {
        let ToolChange { offered, sha256, subject: (server, witness), .. } = change;
        let Some(approval) = &server.gate.approval else { return Ok(true) };
        let list = Arc::new(vet(&server.spec, &offered));
        {
            let _lock = self.0.home.lock()?;
            witness.record(Status::Ok, format!("the user accepted its tools: {sha256}"))?;
            // First, so that a process which sees the approval finds the list too.
            server.memory.adopt(list);
            let mut approved = load(&approval.approved).ok().flatten().unwrap_or_default();
            let names: HashSet<_> = offered.iter().map(|it| it.name().to_owned()).collect();
            // What it says in other workspaces stays, or each would undo the other.
            approved.retain(|old| old.place != approval.place || !names.contains(old.name()));
            approved.extend(offered);
            save(&approval.approved, approved)?;
        }
        self.update_exports();
        Ok(approval.standing().hold.is_none())
    }

    fn waiting(&self, entry: &Entry, server: &Arc<Server>) -> Option<ToolChange> {
        let approval = server.gate.approval.as_ref()?;
        let standing = approval.standing();
        let damage = match standing.hold? {
            Hold::Changed(_) => None,
            Hold::Damaged(cause) => Some(cause),
        };
        let offered = load(&approval.offered).ok()??;
        let approved = approval.definitions().ok().flatten().unwrap_or_default();
        let mut by_name: HashMap<_, _> = approved.iter().map(|it| (it.name(), it)).collect();
        let differing = offered.iter().filter_map(|tool| {
            let before = by_name.remove(tool.name());
            let is_approved = standing.approved.iter().any(|seals| seals.contains(&tool.seal));
            (!is_approved).then(|| tool.difference(before))
        });
        let tools = differing.collect();
        let removed = approved.iter().map(Definition::name).filter(|it| by_name.contains_key(it));
        Some(ToolChange {
            plugin: entry.record.id.to_string(),
            server: server.spec.name.clone(),
            sha256: sum(&offered).to_string(),
            tools,
            removed: removed.map(Into::into).collect(),
            damage,
            subject: (server.clone(), Witness::new(&self.0, entry, &server.spec.name)),
            offered,
        })
    }
}
