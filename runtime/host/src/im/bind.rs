//! Binding a chat to a session, and undoing that.

use std::collections::BTreeSet;

use plugpen_manifest::bounds;
use schemars::JsonSchema;
use serde::Deserialize;

use super::files::Folder;
use super::store::Store;
use super::{Agent, Audience, Binding, Chats, Policy};
use crate::database::Tables;
use crate::error::{Error, Result};
use crate::{Consent, Host};

/// Each message is compared with all of them.
const MAX_BINDINGS: usize = 1000;
const MAX_ID: usize = 1024;

/// What the user asks for. See [`Binding`].
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct BindRequest {
    /// `PLUGIN/ADAPTER`.
    pub adapter: String,
    /// The platform's id of the chat.
    pub chat: String,
    /// Only this topic.
    pub topic: Option<String>,
    /// The default, for the scope of one sender, is the one who has written in the chat.
    pub sender: Option<String>,
    /// The default is one sender.
    pub scope: Option<Audience>,
    /// None means the default.
    #[serde(default)]
    pub policy: Vec<Policy>,
    /// It implies [`Policy::Prefix`].
    pub prefix: Option<String>,
    /// The command of an agent, which starts in this host's workspace.
    pub agent: Option<String>,
    /// Whether the sender is asked about what the agent wants to do.
    #[serde(default)]
    pub approvals: bool,
}

fn refusal<T>(words: impl Into<String>) -> Result<T> {
    Err(Error::Invalid(words.into()))
}

impl BindRequest {
    fn check(&self) -> Result<()> {
        let named = [
            ("chat", Some(&self.chat)),
            ("topic", self.topic.as_ref()),
            ("sender", self.sender.as_ref()),
            ("prefix", self.prefix.as_ref()),
        ];
        for (what, value) in named {
            let checked =
                value.iter().try_for_each(|value| bounds::filled(what, value.trim(), MAX_ID));
            checked.or_else(|problem| refusal(format!("you {problem}")))?;
        }
        let has = |policy| self.policy.contains(&policy);
        match () {
            _ if self.agent.as_ref().is_some_and(|it| it.trim().is_empty()) => {
                refusal("the agent's command is empty")
            }
            _ if self.scope == Some(Audience::Topic) && self.topic.is_none() => {
                refusal("the scope of a topic needs --topic")
            }
            _ if self.scope == Some(Audience::Chat) && self.topic.is_some() => {
                refusal("with --topic, the scope must be sender or topic")
            }
            _ if has(Policy::Prefix) && self.prefix.is_none() => {
                refusal("the policy prefix needs --prefix")
            }
            _ if has(Policy::Record) && (self.policy.len() > 1 || self.prefix.is_some()) => {
                refusal("the policy record goes with no other")
            }
            _ if self.approvals && self.agent.is_none() => {
                refusal("only a binding with --agent has anything to approve")
            }
            _ => Ok(()),
        }
    }
}

impl Host {
    /// The binding to this host's session that `request` would make, to be shown to the user.
    pub fn propose_binding(&self, request: BindRequest) -> Result<Binding> {
        request.check()?;
        let BindRequest {
            adapter,
            chat,
            topic,
            sender,
            scope,
            mut policy,
            prefix,
            agent,
            approvals,
        } = request;
        if agent.is_some() && self.0.workspace.is_wide {
            return refusal(
                "the agent would start in your home or above it; name a project's folder with --workspace",
            );
        }
        if prefix.is_some() && !policy.contains(&Policy::Prefix) {
            policy.push(Policy::Prefix);
        }
        let (via, trimmed) = (self.adapter_id(&adapter)?, |it: String| it.trim().to_owned());
        let store = Store::open(&self.0.home)?;
        let account = store.last_account(&via)?;
        let (workspace, path) = (self.workspace().into(), std::env::var("PATH").ok());
        let mut binding = Binding {
            account: account.as_ref().map(|account| account.id.clone()),
            chat: trimmed(chat),
            topic: topic.map(trimmed),
            sender: sender.map(trimmed),
            scope: scope.unwrap_or(Audience::Sender),
            session: self.0.session.id().to_string(),
            agent: agent.map(|command| Agent { command, workspace, path }),
            via,
            policy,
            prefix,
            approvals,
        };
        if binding.sender.is_some() {
            return Ok(binding);
        }
        if binding.scope != Audience::Sender {
            return if approvals {
                refusal("approvals need --sender, who alone may answer them")
            } else {
                Ok(binding)
            };
        }
        let mut seen = account.map_or(Ok(Vec::new()), |account| store.targets(&account))?;
        seen.retain(|(place, _)| binding.has_place(place));
        let senders: BTreeSet<_> = seen.iter().map(|(place, _)| &place.sender_id).collect();
        let senders: Vec<_> =
            senders.into_iter().filter(|it| Some(*it) != binding.account.as_ref()).collect();
        let choice = "name one with --sender, or admit everyone with --scope chat";
        match senders[..] {
            // The one who has written in a group need not be the user.
            [only] if seen.iter().any(|(place, _)| !binding.adopts(place)) => {
                return refusal(format!(
                    "this is a group, where only {only} has written so far; {choice}"
                ));
            }
            [only] => binding.sender = Some(only.clone()),
            [] if seen.iter().all(|(place, _)| binding.adopts(place)) => {}
            [] => return refusal(format!("nobody has written in this group yet; {choice}")),
            _ => {
                return refusal(format!(
                    "several people have written in this chat, as `plugpen im targets` shows; {choice}"
                ));
            }
        }
        Ok(binding)
    }

    /// Makes a binding, in place of any of the same chat to the same session. One with an agent lets
    /// its adapter drive that agent, and so needs [`Consent::Trusted`]. Returns the one that it replaces.
    pub fn bind(&self, binding: Binding, consent: Consent) -> Result<Option<Binding>> {
        if binding.agent.is_some() && consent < Consent::Trusted {
            return refusal("a binding with an agent needs the user's trust");
        }
        let (store, channel) = (Store::open(&self.0.home)?, binding.channel());
        let old = Chats::update(&self.0.home, |Chats { bindings, unbound, .. }| {
            unbound.retain(|it| it.channel() != channel);
            let old = bindings.extract_if(.., |it| it.is_replaced_by(&binding)).next();
            unbound.extend(old.clone().filter(|old| old.channel() != channel));
            bindings.iter().try_for_each(|other| check_beside(&binding, other))?;
            if bindings.len() >= MAX_BINDINGS {
                return refusal(format!("{MAX_BINDINGS} chats are bound already; unbind one"));
            }
            let audience = |it: &Binding| {
                (
                    it.agent.is_some(),
                    it.scope,
                    it.sender.clone(),
                    it.topic.clone(),
                    it.account.clone(),
                )
            };
            if old.as_ref().map(audience) != Some(audience(&binding)) {
                store.stop_waiting(&channel)?;
            }
            // An agent that another chat has started must not be restarted over a mere difference in this.
            let path = binding.agent.as_ref().map(|agent| &agent.path);
            let shared = bindings
                .iter_mut()
                .filter(|it| it.session == binding.session)
                .flat_map(|it| &mut it.agent);
            shared
                .zip(path.into_iter().cycle())
                .for_each(|(agent, path)| agent.path.clone_from(path));
            bindings.push(binding);
            Ok(old)
        })?;
        self.start_services().map(|()| old)
    }

    /// Removes the bindings of a chat, or only that to `session`. Their records stay for when the chat
    /// is bound to the same session again, unless they are to be `purged`.
    pub fn unbind(
        &self,
        adapter: &str,
        chat: &str,
        session: Option<&str>,
        purged: bool,
    ) -> Result<Vec<Binding>> {
        let is_named = |it: &Binding| {
            it.via.is_called(adapter.trim())
                && it.chat == chat.trim()
                && session.is_none_or(|only| it.session == only)
        };
        let chats = self.0.chats()?;
        if !chats.bindings.iter().chain(chats.unbound.iter().filter(|_| purged)).any(is_named) {
            return Err(Error::NotFound(format!(
                "{chat:?} is not bound through {adapter}, or not to that session; `plugpen im list` shows what is"
            )));
        }
        self.remove_bindings(is_named, purged)
    }

    fn remove_bindings(
        &self,
        is_named: impl Fn(&Binding) -> bool,
        purged: bool,
    ) -> Result<Vec<Binding>> {
        let (home, store) = (&self.0.home, Store::open(&self.0.home)?);
        let removed = Chats::update(home, |Chats { bindings, unbound, .. }| {
            unbound.extend(bindings.iter().filter(|it| is_named(it)).cloned());
            Ok(bindings.extract_if(.., |it| is_named(it)).collect::<Vec<_>>())
        })?;
        removed.iter().try_for_each(|binding| store.stop_waiting(&binding.channel()))?;
        if !purged {
            return Ok(removed);
        }
        let removed = Chats::update(home, |Chats { bindings, unbound, .. }| {
            let removed: Vec<_> = unbound.extract_if(.., |it| is_named(it)).collect();
            for binding in &removed {
                store.erase(&binding.channel())?;
                // A session's chats share one folder.
                let others =
                    bindings.iter().chain(&*unbound).filter(|it| it.session == binding.session);
                let kept = others
                    .map(|other| store.files(&other.channel()))
                    .collect::<Result<Vec<_>>>()?;
                Folder::of(home, &binding.session)
                    .keep_only(&kept.concat().into_iter().collect())?;
            }
            Ok(removed)
        })?;
        Ok(removed)
    }

    /// Removes all that is kept of the chats of `plugin`.
    pub(crate) fn forget_chats_of(&self, plugin: &str) -> Result<()> {
        let Some(store) = Store::existing(&self.0.home)? else { return Ok(()) };
        self.remove_bindings(|binding| binding.via.plugin == plugin, true)?;
        Chats::update(&self.0.home, |chats| {
            chats.connections.retain(|connection| connection.id.plugin != plugin);
            Ok(())
        })?;
        store.forget_accounts(plugin)
    }
}

fn check_beside(new: &Binding, other: &Binding) -> Result<()> {
    let audience = |it: &Binding| {
        (it.scope, it.topic.clone(), it.sender.clone().filter(|_| it.scope == Audience::Sender))
    };
    if (&new.via, &new.chat, audience(new)) == (&other.via, &other.chat, audience(other)) {
        return refusal(format!(
            "this chat is bound to the session {:?} already; unbind it first",
            other.session
        ));
    }
    match new.agent.as_ref().zip(other.agent.as_ref()).filter(|_| new.session == other.session) {
        Some((own, Agent { command, workspace, .. }))
            if (&own.command, &own.workspace) != (command, workspace) =>
        {
            refusal(format!(
                "this session's agent is {command:?} in {}; name the same, or use another session",
                workspace.display()
            ))
        }
        _ => Ok(()),
    }
}
