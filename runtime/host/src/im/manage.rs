//! Connecting adapters, and seeing what is connected, bound and waiting to be bound.

use jiff::Timestamp;
use plugpen_manifest::AccessLevel;
use plugpen_sandbox::im::Identity;
use schemars::JsonSchema;
use serde::Serialize;

use super::chats::Connection;
use super::hub::{HubStatus, Request};
use super::store::Store;
use super::{AdapterId, Binding, Chats, ConnectionState, LinkStatus};
use crate::Host;
use crate::error::{Error, Result};

/// An IM adapter, and what the user has done with it.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AdapterInfo {
    /// `PLUGIN/ADAPTER`.
    pub id: String,
    /// As its plugin gives it.
    pub label: String,
    /// That of its plugin.
    pub access: AccessLevel,
    /// Whether it receives.
    pub inbound: bool,
    /// Whether it sends.
    pub outbound: bool,
    /// Its connection.
    #[serde(flatten)]
    pub status: LinkStatus,
    /// Its chats.
    pub bindings: Vec<BindingInfo>,
}

/// A binding, and how it fares.
#[derive(Debug, Serialize, JsonSchema)]
pub struct BindingInfo {
    /// What the user chose.
    #[serde(flatten)]
    pub binding: Binding,
    /// What receipts and records call it.
    pub channel: String,
    /// How many messages are on record.
    pub messages: u64,
    /// Why it admits nothing, or why its agent does not answer.
    pub problem: Option<String>,
}

/// Somebody who has written in a chat, or a chat that an adapter has named.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ChatTarget")]
pub struct Target {
    /// `PLUGIN/ADAPTER`.
    pub adapter: String,
    /// Who and where. The names are their own word.
    #[serde(flatten)]
    pub identity: Identity,
    /// When, most recently.
    #[schemars(with = "String")]
    pub seen_at: Timestamp,
    /// The session that their messages go to.
    pub session: Option<String>,
}

impl Host {
    /// `PLUGIN/ADAPTER`, or `PLUGIN` if that has only one.
    pub(super) fn adapter_id(&self, name: &str) -> Result<AdapterId> {
        let (catalogue, name) = (self.0.catalogue()?, name.trim());
        let plugin = name.trim_start_matches("plugin:").split('/').next().unwrap_or_default();
        let entry = catalogue.entry(plugin)?;
        entry.plugin.package()?;
        let all: Vec<_> = entry.im_adapters().iter().map(|it| AdapterId::new(entry, it)).collect();
        match &all.iter().filter(|id| id.is_called(name)).collect::<Vec<_>>()[..] {
            [only] => Ok((*only).clone()),
            _ if all.is_empty() => Err(Error::NotFound(format!("{plugin} has no IM adapter"))),
            _ => {
                let all: Vec<_> = all.iter().map(AdapterId::to_string).collect();
                Err(Error::NotFound(format!(
                    "{name:?} does not name one adapter; write {}",
                    all.join(" or ")
                )))
            }
        }
    }

    /// Every adapter of the installed plugins. It starts nothing.
    pub async fn im_adapters(&self) -> Result<Vec<AdapterInfo>> {
        let mut hub: Option<HubStatus> = self.ask_running_hub(Request::Status).await?;
        let (catalogue, chats, store) =
            (self.0.catalogue_everywhere()?, self.0.chats()?, Store::existing(&self.0.home)?);
        let mut all = Vec::new();
        for (entry, adapter) in catalogue
            .entries
            .iter()
            .flat_map(|it| it.im_adapters().iter().map(move |one| (it, one)))
        {
            let id = AdapterId::new(entry, adapter);
            let known =
                hub.iter_mut().flat_map(|hub| &mut hub.links).find(|(known, _)| *known == id);
            let mut status = known.map(|(_, status)| std::mem::take(status)).unwrap_or_default();
            if !chats.is_connected(&id) {
                (status.state, status.problem) = (ConnectionState::Disconnected, None);
            } else if let Err(error) = id.find(&catalogue) {
                (status.state, status.problem) =
                    (ConnectionState::Stopped, Some(error.to_string()));
            } else if hub.is_none() {
                let problem =
                    format!("the daemon is not running; `plugpen im connect {id}` starts it");
                (status.state, status.problem) = (ConnectionState::Stopped, Some(problem));
            }
            status.account =
                store.as_ref().map_or(Ok(None), |it| it.last_account(&id))?.map(|it| it.id);
            let bindings = chats.bindings.iter().filter(|it| it.via == id).map(|binding| {
                let other = binding
                    .account
                    .as_ref()
                    .filter(|own| status.account.as_ref().is_some_and(|now| now != *own));
                let other =
                    other.map(|own| format!("it was bound for the account {own}; bind it again"));
                let of_agent =
                    hub.as_ref().and_then(|hub| hub.agent_problems.get(&binding.session));
                Ok(BindingInfo {
                    messages: store
                        .as_ref()
                        .map_or(Ok(0), |store| store.count(&binding.channel()))?,
                    problem: other.or(of_agent.filter(|_| binding.agent.is_some()).cloned()),
                    channel: binding.channel(),
                    binding: binding.clone(),
                })
            });
            all.push(AdapterInfo {
                bindings: bindings.collect::<Result<_>>()?,
                id: id.to_string(),
                label: adapter.label.to_string(),
                access: entry.record.current.access,
                inbound: adapter.inbound,
                outbound: adapter.outbound,
                status,
            });
        }
        Ok(all)
    }

    /// Has the daemon keep an adapter connected, and waits for how the first try ends.
    pub async fn connect_adapter(&self, name: &str) -> Result<(AdapterId, LinkStatus)> {
        let id = self.adapter_id(name)?;
        let catalogue = self.0.catalogue_everywhere()?;
        let (entry, _) = id.find(&catalogue)?;
        // A missing setting is said here, and leaves nothing trying in the background.
        match entry.node() {
            Some(_) => entry.entry_settings().map(drop),
            None => entry.capabilities(&self.0).map(drop),
        }?;
        Chats::update(&self.0.home, |chats| {
            chats.connections.retain(|connection| connection.id != id);
            chats.connections.push(Connection { id: id.clone(), since: Timestamp::now() });
            Ok(())
        })?;
        Ok((id.clone(), self.ask_hub(Request::Settle(id)).await?))
    }

    /// Whether the user has connected it, however the connection fares.
    pub fn is_connected(&self, id: &AdapterId) -> Result<bool> {
        Ok(self.0.chats()?.is_connected(id))
    }

    /// Ends an adapter's connection, and says whether it had one. Its bindings and its cursor stay.
    pub async fn disconnect_adapter(&self, name: &str) -> Result<bool> {
        let is_named = |it: &Connection| it.id.is_called(name.trim());
        if !self.0.chats()?.connections.iter().any(is_named) {
            return self.adapter_id(name).map(|_| false);
        }
        let ended: Vec<_> = Chats::update(&self.0.home, |chats| {
            Ok(chats.connections.extract_if(.., |it| is_named(it)).collect())
        })?;
        for Connection { id, .. } in ended {
            // A daemon that has nothing left to do ends without an answer.
            self.ask_running_hub::<LinkStatus>(Request::Settle(id)).await.ok();
        }
        Ok(true)
    }

    /// Of one adapter or of all, the latest first.
    pub fn chat_targets(&self, name: Option<&str>) -> Result<Vec<Target>> {
        let (only, catalogue, chats) =
            (name.map(|it| self.adapter_id(it)).transpose()?, self.0.catalogue()?, self.0.chats()?);
        let (Some(store), mut all) = (Store::existing(&self.0.home)?, Vec::new()) else {
            return Ok(Vec::new());
        };
        let ids = catalogue
            .entries
            .iter()
            .flat_map(|it| it.im_adapters().iter().map(|one| AdapterId::new(it, one)));
        for id in ids.filter(|id| only.as_ref().is_none_or(|only| only == id)) {
            let Some(account) = store.last_account(&id)? else { continue };
            all.extend(store.targets(&account)?.into_iter().map(|(identity, seen_at)| Target {
                session:
                    chats.route((&id, &account.id), &identity, false).map(|it| it.session.clone()),
                adapter: id.to_string(),
                identity,
                seen_at,
            }));
        }
        all.sort_by_key(|target| std::cmp::Reverse(target.seen_at));
        Ok(all)
    }

    /// Fails unless the daemon has reason to run for one of the bindings that `names` select.
    pub(super) fn check_connected(&self, session: &str, names: &[String]) -> Result<()> {
        let (chats, catalogue) = (self.0.chats()?, self.0.catalogue_everywhere()?);
        let bindings = chats.select(session, names)?;
        if bindings.iter().any(|it| chats.is_connected(&it.via) && it.via.find(&catalogue).is_ok())
        {
            return Ok(());
        }
        let names: Vec<_> = bindings.iter().map(|binding| binding.via.to_string()).collect();
        Err(Error::NotFound(format!(
            "{} is not connected, or its plugin is off",
            names.join(" or ")
        )))
    }
}
