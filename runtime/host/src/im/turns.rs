//! Hands waiting messages to a session's agent or embedding program, each of them at most once.

use std::sync::Arc;
use std::time::Duration;

use plugpen_sandbox::im::Identity;

use super::files::Folder;
use super::hub::Request;
use super::outbound::{Item, Sending};
use super::prompt::Prompt;
use super::questions::is_verdict;
use super::store::{Stage, Store, Waiting};
use super::{Binding, ChatMessage, Hub, MessageReceipt, PromptPart, SendReceipt};
use crate::Host;
use crate::database::Tables;
use crate::error::Result;
use crate::host::Shared;

/// While the daemon is away, nothing can arrive.
const DAEMON_RETRY: Duration = Duration::from_millis(500);
/// An answer waits this long for a connection that is down.
const ANSWER_PATIENCE: Duration = Duration::from_secs(3600);

/// One or more messages from one topic of one chat, to be answered together.
#[derive(Clone, Debug)]
pub struct Turn {
    /// What admitted them.
    pub binding: Binding,
    /// Where the last of them is, and whose.
    pub place: Identity,
    /// As they were recorded.
    pub messages: Vec<ChatMessage>,
    /// The same for a model, after what else was said there since its last turn.
    pub parts: Vec<PromptPart>,
    keys: Vec<i64>,
}

impl Turn {
    /// Of the session's bindings that have an agent, or of those that have none.
    fn find(
        host: &Shared,
        store: &Store,
        session: &str,
        has_agent: bool,
        stage: Stage,
    ) -> Result<Option<Self>> {
        let chats = host.chats()?;
        let own = chats.of_session(session).filter(|it| it.agent.is_some() == has_agent);
        let bindings: Vec<_> = own.filter(|it| !has_agent || chats.is_connected(&it.via)).collect();
        let channels: Vec<_> = bindings.iter().map(|binding| binding.channel()).collect();
        Ok(store.waiting(&channels, stage)?.and_then(
            |Waiting { channel, keys, messages, mut background }| {
                let (binding, place) = (bindings[channel], messages.last()?.identity.clone());
                background
                    .retain(|it| binding.shows(&it.identity, false) && !is_verdict(&it.text()));
                let parts = Prompt::new(Folder::of(&host.home, session), Some(binding))
                    .of_turn(&background, &messages);
                Some(Self { binding: binding.clone(), place, messages, parts, keys })
            },
        ))
    }

    fn promotion(&self, from: Stage, to: Stage) -> impl FnOnce(&Store) -> Result<bool> + use<> {
        let (channel, keys) = (self.binding.channel(), self.keys.clone());
        move |store| store.promote(&channel, &keys, from, to)
    }

    /// `item` for this turn's topic. With `is_last`, it is the one thing that ends the turn: the
    /// same again gets the first receipt, and any other is an error, even after a restart.
    pub(super) fn sending(&self, item: Item, code: &str, is_last: bool) -> Sending {
        Sending {
            request_id: self.keys.first().filter(|_| is_last).map(i64::to_string),
            channels: vec![self.binding.channel()],
            place: Some(self.place.clone()),
            code: code.into(),
            patience: ANSWER_PATIENCE,
            ..Sending::new("plugpen:turn", &self.binding.session, vec![item])
        }
    }
}

impl Hub {
    /// Waits for the agent's next turn. Until it is [taken](Self::take), it stays the next.
    pub(super) async fn next_turn(&self, session: &str) -> Result<Turn> {
        self.wait_for_turn(session, true).await
    }

    pub(super) async fn wait_for_turn(&self, session: &str, has_agent: bool) -> Result<Turn> {
        let mut arrivals = self.arrivals(session);
        loop {
            if let Some(turn) = self.find_turn(session, has_agent, Stage::Waiting).await? {
                return Ok(turn);
            }
            // The hub keeps the sender while this listens.
            arrivals.changed().await.ok();
        }
    }

    /// A turn that was taken and never finished. The agent may have acted on it.
    pub(super) async fn interrupted_turn(&self, session: &str) -> Result<Option<Turn>> {
        self.find_turn(session, true, Stage::Taken).await
    }

    async fn find_turn(
        &self,
        session: &str,
        has_agent: bool,
        stage: Stage,
    ) -> Result<Option<Turn>> {
        let (host, session) = (self.host.clone(), session.to_owned());
        self.store.with(move |store| Turn::find(&host.0, store, &session, has_agent, stage)).await
    }

    /// `false` if it has been retracted or unbound meanwhile, and must not be prompted.
    pub(super) async fn take(&self, turn: &Turn) -> Result<bool> {
        self.store.with(turn.promotion(Stage::Waiting, Stage::Taken)).await
    }

    pub(super) async fn finish(&self, turn: &Turn) -> Result<()> {
        self.store.with(turn.promotion(Stage::Taken, Stage::Finished)).await.map(drop)
    }

    /// Sends into the turn's topic. See [`Turn::sending`].
    pub(super) async fn say(
        self: &Arc<Self>,
        turn: &Turn,
        item: Item,
        code: &str,
        is_last: bool,
    ) -> Result<Vec<MessageReceipt>> {
        self.send(turn.sending(item, code, is_last)).await
    }
}

impl Host {
    /// Waits for messages from the chats that are bound to this session with no agent. They are
    /// given again, even after a restart, until they are [taken](Self::take_chat_turn).
    pub async fn next_chat_turn(&self) -> Result<Turn> {
        loop {
            let finding = self.on_own_thread(|host| {
                let (store, session) = (Store::existing(&host.0.home)?, host.0.session.id());
                store.map_or(Ok(None), |it| {
                    Turn::find(&host.0, &it, &session, false, Stage::Waiting)
                })
            });
            if let Some(turn) = finding.await? {
                return Ok(turn);
            }
            let request = Request::Wait { session: self.0.session.id().to_string() };
            if !matches!(self.ask_running_hub::<()>(request).await, Ok(Some(()))) {
                self.start_services()?;
                tokio::time::sleep(DAEMON_RETRY).await;
            }
        }
    }

    /// Marks a turn as had. `false` if another has taken it, or it has been retracted or unbound.
    pub async fn take_chat_turn(&self, turn: &Turn) -> Result<bool> {
        let promotion = turn.promotion(Stage::Waiting, Stage::Finished);
        self.on_own_thread(|host| promotion(&Store::open(&host.0.home)?)).await
    }

    /// Sends the turn's answer to where it came from. A turn has only one.
    pub async fn answer_chat_turn(&self, turn: &Turn, text: &str) -> Result<SendReceipt> {
        let sending = turn.sending(Item::text(text), "answer", true);
        Ok(SendReceipt::new(self.dispatch(sending).await?, false))
    }
}
