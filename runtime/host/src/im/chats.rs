//! `chats.json`: the adapters that the user has connected, and the chats that are bound.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use plugpen_manifest::kiki::ImAdapter;
use plugpen_sandbox::im::{ChatKind, Identity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::catalogue::{Catalogue, Entry};
use crate::error::{Error, Result};
use crate::home::Home;
use crate::host::Shared;
use crate::package::Digest;
use crate::stored::{self, Version};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Chats {
    version: Version,
    pub connections: Vec<Connection>,
    pub bindings: Vec<Binding>,
    /// Those that were removed, and whose records are kept.
    #[serde(default)]
    pub unbound: Vec<Binding>,
}

/// One of a plugin's adapters. A plugin of the same name from another source has other ones.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct AdapterId {
    /// The plugin's id.
    pub plugin: String,
    /// Its id within the plugin.
    pub adapter: String,
    /// A digest of where the plugin came from.
    pub source: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Connection {
    #[serde(flatten)]
    pub id: AdapterId,
    /// When the user last asked for it, which starts it anew.
    pub since: Timestamp,
}

/// A chat whose messages go to a session, and which that session can write to.
// The keys that narrow it must be written out, so that a misspelt one widens nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    /// The adapter that it is reached through.
    #[serde(flatten)]
    pub via: AdapterId,
    /// It holds only for this account. `None` until the adapter first connects.
    #[serde(deserialize_with = "Option::deserialize")]
    pub account: Option<String>,
    /// The platform's id of the chat.
    pub chat: String,
    /// Only this topic of it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub topic: Option<String>,
    /// Whose words count as the user's own. `None` if nobody's do, or not yet.
    #[serde(deserialize_with = "Option::deserialize")]
    pub sender: Option<String>,
    /// Whose messages are admitted.
    pub scope: Audience,
    /// Which of them wake the agent. None means the default.
    pub policy: Vec<Policy>,
    /// For [`Policy::Prefix`].
    pub prefix: Option<String>,
    /// The session's id.
    pub session: String,
    /// Without one, messages wait for an embedding program.
    pub agent: Option<Agent>,
    /// Whether `sender` is asked about what the agent wants to do. Otherwise that is refused.
    pub approvals: bool,
}

/// A program that speaks the Agent Client Protocol, and runs with the user's rights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    /// For `sh -c`.
    pub command: String,
    /// Where it starts.
    pub workspace: PathBuf,
    /// The `PATH` that the user had, since the daemon's may lack the program.
    pub path: Option<String>,
}

/// Whose messages a binding admits, from the narrowest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Audience {
    /// One person's.
    Sender,
    /// Everyone's in one topic.
    Topic,
    /// Everyone's.
    Chat,
}

/// Which admitted messages wake the agent. The others are recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    /// One that mentions the account.
    Mention,
    /// A reply to a message of the account's.
    Reply,
    /// One that starts with the binding's prefix.
    Prefix,
    /// Each.
    Always,
    /// None.
    Record,
}

impl fmt::Display for AdapterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.plugin, self.adapter)
    }
}

impl AdapterId {
    pub(super) fn new(entry: &Entry, adapter: &ImAdapter) -> Self {
        let (plugin, source) = (entry.record.id.to_string(), entry.source_digest().into());
        Self { plugin, adapter: adapter.id.to_string(), source }
    }

    /// Kiki's name for it.
    pub(super) fn instance(&self) -> String {
        format!("plugin:{self}")
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        let name = name.strip_prefix("plugin:").unwrap_or(name);
        name == self.plugin || name.split_once('/') == Some((&self.plugin, &self.adapter))
    }

    pub(super) fn key(&self) -> String {
        format!("{self}@{}", self.source)
    }

    /// Fails, with the reason, unless its plugin can be used.
    pub(crate) fn find<'a>(&self, catalogue: &'a Catalogue) -> Result<(&'a Entry, &'a ImAdapter)> {
        let entry = catalogue.usable_entry(&self.plugin)?;
        let adapter = entry.im_adapters().iter().find(|it| Self::new(entry, it) == *self);
        let gone = || Error::NotFound(format!("{self} is not in the plugin that is installed now"));
        Ok((entry, adapter.ok_or_else(gone)?))
    }
}

impl Entry {
    pub(super) fn im_adapters(&self) -> &[ImAdapter] {
        self.plugin.package().map_or(&[], |package| package.manifest.im_adapters())
    }
}

impl Binding {
    /// What receipts and records call it. It stays when the account's chat is bound to the session again.
    pub fn channel(&self) -> String {
        let whole =
            serde_json::json!([self.via.key(), self.account, self.chat, self.session]).to_string();
        Digest::of(whole.as_bytes()).as_str()[..16].into()
    }

    /// Whether the next to write will become its sender. In a group that could be anybody, who must
    /// not come to drive an agent by being quick.
    pub(super) fn adopts(&self, from: &Identity) -> bool {
        (self.scope, &self.sender) == (Audience::Sender, &None)
            && (self.agent.is_none() || from.chat_kind != Some(ChatKind::Group))
    }

    pub(super) fn has_place(&self, place: &Identity) -> bool {
        self.chat == place.chat_id && self.topic.as_ref().is_none_or(|only| *only == place.topic_id)
    }

    pub(super) fn is_users(&self, from: &Identity) -> bool {
        self.sender.as_ref() == Some(&from.sender_id)
    }

    pub(super) fn admits(&self, from: &Identity, is_self: bool) -> bool {
        self.has_place(from)
            && match self.scope {
                Audience::Sender if is_self => from.chat_kind == Some(ChatKind::Private),
                Audience::Sender => self.is_users(from) || self.adopts(from),
                Audience::Topic | Audience::Chat => true,
            }
    }

    /// Whether a recorded message is still its session's to read, as the binding may have been narrowed.
    pub(super) fn shows(&self, from: &Identity, is_self: bool) -> bool {
        if is_self { self.has_place(from) } else { self.admits(from, false) }
    }

    pub(super) fn is_replaced_by(&self, other: &Self) -> bool {
        (&self.via, &self.chat, &self.session) == (&other.via, &other.chat, &other.session)
    }

    /// Its policy, or the default for a chat of this kind.
    pub fn policy_in(&self, kind: Option<ChatKind>) -> &[Policy] {
        match &self.policy[..] {
            [] if self.scope == Audience::Sender || kind == Some(ChatKind::Private) => {
                &[Policy::Always]
            }
            [] => &[Policy::Mention, Policy::Reply],
            chosen => chosen,
        }
    }
}

impl Chats {
    /// Applies `change` under the home's lock, and saves the result unless it fails.
    pub(super) fn update<T>(home: &Home, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = home.lock()?;
        let mut chats = stored::read(&home.chats())?.unwrap_or_default();
        let result = change(&mut chats)?;
        stored::write(&home.chats(), &chats).map(|()| result)
    }

    pub(super) fn is_connected(&self, id: &AdapterId) -> bool {
        self.connections.iter().any(|connection| connection.id == *id)
    }

    pub(super) fn of_session<'a>(&'a self, session: &'a str) -> impl Iterator<Item = &'a Binding> {
        self.bindings.iter().filter(move |binding| binding.session == session)
    }

    /// The narrowest of this account's bindings that admits a message.
    pub(super) fn route(
        &self,
        (via, account): (&AdapterId, &str),
        from: &Identity,
        is_self: bool,
    ) -> Option<&Binding> {
        let admitting = self.bindings.iter().filter(|it| {
            it.admits(from, is_self) && it.via == *via && it.account.as_deref() == Some(account)
        });
        admitting.min_by_key(|it| (it.scope, it.sender.is_none(), it.topic.is_none()))
    }
}

impl Shared {
    pub fn chats(&self) -> Result<Arc<Chats>> {
        self.chats.get(|chats, _| chats)
    }

    /// Whether a chat is bound to this session.
    pub fn is_bound(&self) -> bool {
        self.chats().is_ok_and(|chats| chats.of_session(&self.session.id()).next().is_some())
    }

    /// While the file is damaged, any chat may be.
    pub(super) fn may_be_bound(&self, via: &AdapterId, from: &Identity) -> bool {
        let is_it = |it: &Binding| {
            it.shows(from, it.account.as_ref() == Some(&from.sender_id)) && it.via == *via
        };
        self.chats().map_or(true, |chats| chats.bindings.iter().any(is_it))
    }

    /// Whether the daemon runs an adapter of `entry`.
    pub fn has_connection(&self, entry: &Entry) -> bool {
        entry.im_adapters().iter().any(|adapter| {
            self.chats().is_ok_and(|chats| chats.is_connected(&AdapterId::new(entry, adapter)))
        })
    }
}
