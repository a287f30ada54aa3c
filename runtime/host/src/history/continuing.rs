//! Hands a session to an agent.
//!
//! - `ledger` keeps what the user has handed to a workspace, and who is to get it.
//! - `delivery` gives it to the next session, and `excerpt` chooses what fits there.
//! - `tool` pages through the rest, and `markup` keeps all of it from being taken for anything else.

mod delivery;
mod excerpt;
mod ledger;
mod markup;
mod tool;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use plugpen_history::Mode;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::delivery::Moment;
use self::excerpt::Room;
use self::ledger::{Handed, Ledger, Pending};
pub use self::tool::HISTORY_TOOL;
use super::store::Store;
use super::{Conversation, Stored};
use crate::error::{Error, Result};
use crate::host::Workspace;
use crate::{Client, Host};

/// The served prompt that brings a session into the conversation that asks for it.
pub const CONTINUE_PROMPT: &str = "plugpen_continue";

/// A session that waits for an agent.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handover {
    /// The session's id.
    pub id: String,
    /// Its name for people.
    pub title: String,
    /// Where it waits.
    pub workspace: PathBuf,
    /// The connected agents that may take it.
    pub agents: Vec<Client>,
    /// Another session that waited there, and no longer does.
    pub replaces: Option<String>,
}

/// What [`Host::cancel_handover`] took back.
#[derive(Debug, Serialize)]
pub struct Withdrawal {
    /// The session's id. `None` if there was nothing to take back.
    pub cancelled: Option<String>,
    /// From where.
    pub workspace: PathBuf,
}

impl Host {
    /// Has the next session that an agent starts in `workspace` begin with this one's turns.
    ///
    /// The default is the session's own workspace. If this host has a [client](Self::client), only
    /// that agent takes it.
    pub fn hand_over(&self, id: &str, workspace: Option<&Path>) -> Result<Handover> {
        let stored = self.session_to_continue(id)?;
        let workspace = workspace_for(&stored.conversation, workspace)?;
        let (mut agents, mut without_hooks) = (Vec::new(), Vec::new());
        for agent in Client::ALL.into_iter().filter(|it| self.client().is_none_or(|to| to == *it)) {
            if let Some(runs_hooks) = self.runs_hooks(agent)? {
                agents.push(agent);
                without_hooks.extend((!runs_hooks).then_some(agent));
            }
        }
        let (handed, Conversation { id, title, .. }) = (Handed::of(&stored)?, stored.conversation);
        let pending =
            Pending { id: id.clone(), agent: self.client(), without_hooks, started: Vec::new() };
        let replaced = Ledger::change(&self.0.home, &workspace, |ledger| {
            ledger.add(handed.clone());
            ledger.wait(pending.clone())
        })?;
        Ok(Handover { id, title, workspace, agents, replaces: replaced })
    }

    /// Takes a session back from a workspace, so that it neither waits there nor can be read there.
    ///
    /// Without `id` it is the one that waits, and the default is this host's workspace.
    pub fn cancel_handover(
        &self,
        id: Option<&str>,
        workspace: Option<&Path>,
    ) -> Result<Withdrawal> {
        let session = id.map(|id| self.session_to_continue(id)).transpose()?;
        let session = session.map(|stored| stored.conversation);
        let workspace = match &session {
            Some(session) => workspace_for(session, workspace)?,
            None => Workspace::open(workspace.unwrap_or(self.workspace()))?.path,
        };
        let cancelled = Ledger::change(&self.0.home, &workspace, |ledger| {
            let waiting = ledger.pending.as_ref().map(|pending| pending.id.clone());
            let id = session.as_ref().map(|session| session.id.clone()).or(waiting)?;
            ledger.withdraw(&id).then_some(id)
        })?;
        Ok(Withdrawal { cancelled, workspace })
    }

    /// The text of [`CONTINUE_PROMPT`], which also hands the session to this workspace.
    ///
    /// Without `id` it is this workspace's session that was last spoken in.
    pub async fn continue_here(&self, id: Option<String>) -> Result<String> {
        self.on_own_thread(move |host| {
            let id = id.filter(|id| !id.trim().is_empty());
            let stored =
                host.session_to_continue(&id.map_or_else(|| host.latest_session(), Ok)?)?;
            let (handed, session) = (Handed::of(&stored)?, host.0.session.id());
            Ledger::change(&host.0.home, host.workspace(), |ledger| {
                ledger.add(handed.clone());
                ledger.give(&handed.id, &session);
            })?;
            excerpt::of(&stored, &handed, Room::PROMPT)
        })
        .await
    }

    fn session_to_continue(&self, id: &str) -> Result<Stored> {
        let stored = self.conversation(id, None)?;
        match stored.conversation.mode {
            Mode::Session => Ok(stored),
            Mode::Archive => Err(Error::Invalid(format!(
                "{} is an archive, which cannot be continued; import the conversation again without --archive",
                stored.conversation.id
            ))),
        }
    }

    fn latest_session(&self) -> Result<String> {
        let mut sessions = Vec::new();
        if let Some(store) = Store::snapshot(self)? {
            let is_here = |it: &Conversation| it.workspace.as_deref() == self.workspace().to_str();
            for (key, it) in store.latest()?.into_iter().filter(|(_, it)| is_here(it)) {
                // Of many that were imported together, any may have been stored last.
                let last = store.read((key, it.mode), it.messages.saturating_sub(1), |last| {
                    ControlFlow::Break(last.timestamp)
                })?;
                let spoken = last.flatten().and_then(|time| time.parse::<Timestamp>().ok());
                sessions.push((spoken.unwrap_or(it.imported_at), it.imported_at, it.id));
            }
        }
        sessions.into_iter().max().map(|(.., id)| id).ok_or_else(|| {
            Error::NotFound("no session was imported into this workspace; give one's id".into())
        })
    }
}

fn workspace_for(session: &Conversation, given: Option<&Path>) -> Result<PathBuf> {
    let own = Path::new(session.workspace.as_deref().unwrap_or_default());
    if given.is_none() && !own.is_dir() {
        return Err(Error::NotFound(format!(
            "its workspace {} is no longer there; name another with --workspace",
            own.display()
        )));
    }
    Ok(Workspace::open(given.unwrap_or(own))?.path)
}
