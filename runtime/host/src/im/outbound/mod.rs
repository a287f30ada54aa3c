//! Sending to bound chats.
//!
//! `input` checks a request and saves its files in the caller's process. In the daemon, `batch` keeps
//! its receipts, and `delivery` sends each of its items to one chat, as the `pieces` that fit there.

mod batch;
mod delivery;
mod input;
mod pieces;
mod place;
mod receipt;

use std::time::Duration;

use plugpen_sandbox::im::{Button, Identity};
use serde::{Deserialize, Serialize};

pub(super) use self::delivery::Lanes;
pub use self::input::Files;
pub(super) use self::input::{Reading, schema};
pub use self::receipt::{ChannelReceipt, Fate, MessageReceipt, SendReceipt};
use super::{Binding, ChatFile, Chats};
use crate::error::{Error, Result};

/// Long enough for the daemon and an adapter to start.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
pub(crate) struct Sending {
    /// Whose request ids these are: a plugin's, or plugpen's own.
    pub owner: String,
    pub session: String,
    pub request_id: Option<String>,
    /// Each names a binding by its channel, its chat or its adapter. None means all.
    pub channels: Vec<String>,
    /// The default is where the chat was last written to.
    pub place: Option<Identity>,
    pub code: String,
    /// For a connection that is down.
    pub patience: Duration,
    pub items: Vec<Item>,
}

/// One message.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Item {
    pub text: String,
    /// Each with its kind, if the sender has chosen one.
    pub files: Vec<(ChatFile, Option<String>)>,
    pub reply_to: Option<String>,
    pub mention_ids: Vec<String>,
    /// Left out where the adapter has none, so the text must do without them.
    #[serde(skip)]
    pub buttons: Vec<Button>,
}

impl Item {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Sending {
    pub fn new(owner: &str, session: &str, items: Vec<Item>) -> Self {
        let (owner, session, (request_id, channels, place)) =
            (owner.into(), session.into(), Default::default());
        Self {
            owner,
            session,
            request_id,
            channels,
            place,
            code: "message".into(),
            patience: PATIENCE,
            items,
        }
    }
}

impl Chats {
    /// The session's bindings that `names` select. No error says how to bind, as a model may read it.
    pub(super) fn select<'a>(
        &'a self,
        session: &'a str,
        names: &[String],
    ) -> Result<Vec<&'a Binding>> {
        let own: Vec<_> = self.of_session(session).collect();
        if own.is_empty() {
            return Err(Error::NotFound("no chat is bound to this session".into()));
        }
        let is_called = |binding: &Binding, name: &String| {
            binding.chat == *name || binding.via.is_called(name) || binding.channel() == *name
        };
        if let Some(name) = names.iter().find(|name| !own.iter().any(|it| is_called(it, name))) {
            let known: Vec<_> = own
                .iter()
                .map(|it| format!("{} ({} {:?})", it.channel(), it.via, it.chat))
                .collect();
            let (name, known) = (plugpen_manifest::text::head(name, 100), known.join(", "));
            return Err(Error::NotFound(format!(
                "{name:?} is not bound to this session, which has {known}"
            )));
        }
        Ok(own
            .into_iter()
            .filter(|it| names.is_empty() || names.iter().any(|name| is_called(it, name)))
            .collect())
    }
}
