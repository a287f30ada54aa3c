//! An IM adapter: instances that take many steps, and wait for the network in between.
//!
//! Like a call, a step starts on its caller's event loop and leaves it if it computes or blocks.

mod types;

use std::sync::Arc;
use std::time::{Duration, Instant};

use plugpen_manifest::Limit;
use wasmtime::component::{ComponentNamedList, Lift, Linker, Lower};

pub use self::types::*;
use crate::program::allow_answers_of;
use crate::resident::Resident;
use crate::schedule::Lane;
use crate::state::State;
use crate::{Capabilities, Failure, Journal, Program};

pub(crate) const INTERFACE: &str = "plugpen:plugin/im-adapters@0.1.0";
pub(crate) const FUNCTIONS: [&str; 6] =
    ["start", "receive", "send-text", "send-media", "answer-callback", "read-history"];

/// What `receive` may return beyond the output limit. A message may have 32 MiB of media, and one
/// that is somewhat over must be refused by itself, without ending the connection.
const MEDIA_BYTES: u64 = 48 << 20;
/// The deadline of a step that may wait as long as it likes.
const FOR_EVER: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// Says whether a message from there would be admitted.
pub type IsBound = Arc<dyn Fn(&Identity) -> bool + Send + Sync>;

pub(crate) fn add_chats(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut chats = linker.instance("plugpen:plugin/chats@0.1.0")?;
    chats.func_wrap("is-bound", |store, (chat_id, topic_id, sender_id)| {
        let (chat_kind, chat_title, sender_name, topic_title) = Default::default();
        let from = Identity {
            chat_id,
            sender_id,
            topic_id,
            chat_kind,
            chat_title,
            sender_name,
            topic_title,
        };
        Ok((store.data().is_bound.as_ref().is_some_and(|is_bound| is_bound(&from)),))
    })
}

/// In the order of [`FUNCTIONS`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Start,
    Receive,
    SendText,
    SendMedia,
    AnswerCallback,
    ReadHistory,
}

/// One instance of one adapter of a [`Program`]: a listener or a sender. What it answers has not
/// been checked or scrubbed.
///
/// After a step that gives anything but an answer or [`Failure::Tool`], or whose future is dropped,
/// the instance is gone, and the next step starts a fresh one.
pub struct Adapter {
    program: Arc<Program>,
    capabilities: Arc<Capabilities>,
    journal: Arc<Journal>,
    id: Arc<str>,
    is_bound: IsBound,
    running: Option<(Resident, Lane)>,
}

impl Adapter {
    /// Nothing runs until the first step.
    pub fn new(
        program: Arc<Program>,
        capabilities: Arc<Capabilities>,
        journal: Arc<Journal>,
        id: &str,
        is_bound: IsBound,
    ) -> Self {
        Self { program, capabilities, journal, id: id.into(), is_bound, running: None }
    }

    /// Asks who the account is.
    pub async fn start(&mut self) -> Result<Account, Failure> {
        self.step(Step::Start, (self.id.clone(),)).await
    }

    /// Waits for what comes after `cursor`. Only the time that the guest runs is limited.
    pub async fn receive(&mut self, cursor: Option<String>) -> Result<Batch, Failure> {
        self.step(Step::Receive, (self.id.clone(), cursor)).await
    }

    /// Sends or edits a text.
    pub async fn send_text(&mut self, message: OutgoingText) -> Result<Receipt, Failure> {
        self.step(Step::SendText, (self.id.clone(), message)).await
    }

    /// Sends a file.
    pub async fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt, Failure> {
        self.step(Step::SendMedia, (self.id.clone(), message)).await
    }

    /// Says that a button's press has arrived.
    pub async fn answer_callback(&mut self, query_id: String) -> Result<(), Failure> {
        self.step(Step::AnswerCallback, (self.id.clone(), query_id)).await
    }

    /// Asks for a page of the platform's own history.
    pub async fn read_history(
        &mut self,
        request: HistoryRequest,
    ) -> Result<Option<HistoryPage>, Failure> {
        self.step(Step::ReadHistory, (self.id.clone(), request)).await
    }

    async fn step<P, T>(&mut self, step: Step, input: P) -> Result<T, Failure>
    where
        P: ComponentNamedList + Lower + Send + Sync + 'static,
        T: Send + Sync + 'static,
        Result<T, String>: Lift,
    {
        let interface = self.program.adapters.as_ref().ok_or_else(|| Failure::lacks(INTERFACE))?;
        let (function, limits) = (interface.functions[step as usize], self.capabilities.limits);
        let (mut resident, lane) = self.running.take().unwrap_or_else(|| self.fresh());
        let (patience, extra_bytes) = match step {
            Step::Receive => (FOR_EVER, MEDIA_BYTES),
            _ => (Duration::from_secs(limits.get(Limit::Timeout).into()), 0),
        };
        allow_answers_of(&mut resident.store, limits.bytes(Limit::Output) + extra_bytes);
        lane.return_to_event_loop();
        let work = async move {
            resident.store.data_mut().limiter.leave_event_loop_if_large().await;
            resident.step(function, input).await
        };
        let ended = lane.run(Instant::now() + patience, work).await;
        let (resident, result) = ended.ok_or(Failure::Limit(Limit::Timeout, limits))?;
        self.running = resident.map(|resident| (resident, lane));
        result
    }

    fn fresh(&self) -> (Resident, Lane) {
        let (program, capabilities) = (self.program.clone(), self.capabilities.clone());
        let (journal, lane) = (self.journal.clone(), Lane::default());
        let mut resident = Resident::new(program, capabilities, journal, Vec::new(), lane.clone());
        resident.store.data_mut().is_bound = Some(self.is_bound.clone());
        (resident, lane)
    }
}
