//! An adapter in a plugin's component. Its listener lives as long as the connection, and its sender
//! only while there is something to send.

mod instance;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::future::BoxFuture;
use plugpen_manifest::kiki::ImAdapter;
use plugpen_sandbox::im::{
    Account, Adapter as Guest, Batch, Happening, HistoryPage, HistoryRequest, Message,
    OutgoingMedia, OutgoingText, Receipt,
};
use plugpen_sandbox::{Failure, Scrubber};
use tokio::sync::Mutex;
use tokio::time::sleep;

use self::instance::{Instance, Opened, Task};
use super::backend::{Answer, Arrival, Arrivals, Backend};
use crate::Host;
use crate::catalogue::Entry;
use crate::error::Result;
use crate::im::AdapterId;

/// Long enough that the messages of one answer share an instance and its sockets.
const SENDER_IDLE: Duration = Duration::from_secs(60);

/// Emptied for the length of a step, so one that is cancelled leaves nothing behind.
type Slot = Mutex<Option<Instance>>;

struct Component {
    opened: Arc<Opened>,
    is_inbound: bool,
    listener: Slot,
    sender: Arc<Slot>,
    /// Drops the sender once it is idle.
    idle_timer: parking_lot::Mutex<Option<Task>>,
    is_stopped: AtomicBool,
}

pub(super) async fn open(
    host: &Host,
    entry: &Entry,
    adapter: &ImAdapter,
) -> Result<Arc<dyn Backend>> {
    Ok(Arc::new(Component {
        opened: Arc::new(Opened::new(host, entry, AdapterId::new(entry, adapter)).await?),
        is_inbound: adapter.inbound,
        listener: Slot::default(),
        sender: Arc::default(),
        idle_timer: Default::default(),
        is_stopped: AtomicBool::new(false),
    }))
}

impl Backend for Component {
    fn start<'a>(&'a self, _: Option<&'a str>) -> Answer<'a, Account> {
        Box::pin(async {
            let account = self.step(&self.listener, |guest| Box::pin(guest.start())).await;
            if !self.is_inbound {
                end_unless_busy(&self.listener);
            }
            account
        })
    }

    fn receive<'a>(
        &'a self,
        cursor: Option<&'a str>,
        _: Vec<Option<String>>,
    ) -> Answer<'a, Arrivals> {
        Box::pin(async move {
            let cursor = cursor.map(String::from);
            let batch = self.step(&self.listener, |guest| Box::pin(guest.receive(cursor))).await?;
            let Batch { events, reports, cursor } = self
                .scrubbed(batch, |batch| {
                    texts(batch.events.iter_mut().filter_map(|event| match &mut event.happening {
                        Happening::Message(message) => Some(message),
                        Happening::Callback(_) => None,
                    }))
                })
                .await?;
            let events = events.into_iter().map(|event| Arrival { event: Ok(event), offset: None });
            Ok(Arrivals { events: events.collect(), reports, cursor })
        })
    }

    fn scrub(&self, mut text: String) -> String {
        self.opened.scrub(&mut text);
        text
    }

    fn send_text(&self, message: OutgoingText) -> Answer<'_, Receipt> {
        self.deliver(|guest| Box::pin(guest.send_text(message)))
    }

    fn send_media(&self, mut message: OutgoingMedia) -> Answer<'_, Receipt> {
        let opened = self.opened.clone();
        let scrubbing = tokio::task::spawn_blocking(move || {
            message.media.bytes = opened.scrub_bytes(message.media.bytes);
            message
        });
        Box::pin(async {
            let message = scrubbing.await.map_err(|error| error.to_string())?;
            self.deliver(|guest| Box::pin(guest.send_media(message))).await
        })
    }

    fn answer_callback(&self, query_id: String) -> Answer<'_, ()> {
        Box::pin(self.ask_sender(|guest| Box::pin(guest.answer_callback(query_id))))
    }

    fn read_history(&self, request: HistoryRequest) -> Answer<'_, Option<HistoryPage>> {
        Box::pin(async move {
            let page = self.ask_sender(|guest| Box::pin(guest.read_history(request))).await?;
            self.scrubbed(page, |page| texts(page.iter_mut().flat_map(|it| &mut it.messages))).await
        })
    }

    /// A step that is under way may end by itself, so that a send's outcome is known.
    fn stop(&self) -> BoxFuture<'_, ()> {
        self.is_stopped.store(true, SeqCst);
        end_unless_busy(&self.listener);
        end_unless_busy(&self.sender);
        Box::pin(async {})
    }
}

type Step<'a, T> = BoxFuture<'a, Result<T, Failure>>;

impl Component {
    async fn step<T>(
        &self,
        slot: &Slot,
        ask: impl FnOnce(&mut Guest) -> Step<'_, T>,
    ) -> Result<T, String> {
        let mut slot = slot.lock().await;
        if self.is_stopped.load(SeqCst) {
            return Err("the connection has been closed".into());
        }
        let mut instance = slot.take().unwrap_or_else(|| Instance::new(self.opened.clone()));
        let answer = ask(instance.begin_step()).await;
        let answer = instance.end_step(answer);
        *slot = (instance.is_alive() && !self.is_stopped.load(SeqCst)).then_some(instance);
        answer
    }

    async fn ask_sender<T>(
        &self,
        ask: impl FnOnce(&mut Guest) -> Step<'_, T>,
    ) -> Result<T, String> {
        let answer = self.step(&self.sender, ask).await;
        let sender = Arc::downgrade(&self.sender);
        *self.idle_timer.lock() = Some(Task::spawn(async move {
            sleep(SENDER_IDLE).await;
            if let Some(sender) = sender.upgrade() {
                end_unless_busy(&sender);
            }
        }));
        answer
    }

    fn deliver<'a>(
        &'a self,
        ask: impl FnOnce(&mut Guest) -> Step<'_, Receipt> + Send + 'a,
    ) -> Answer<'a, Receipt> {
        Box::pin(async move {
            let receipt = self.ask_sender(ask).await?;
            self.scrubbed(receipt, |receipt| receipt.detail.iter_mut().collect()).await
        })
    }

    /// A guest may know a revealed secret, and these words go to a model.
    async fn scrubbed<T: Send + 'static>(
        &self,
        mut answer: T,
        words: fn(&mut T) -> Vec<&mut String>,
    ) -> Result<T, String> {
        let bytes: usize = words(&mut answer).iter().map(|text| text.len()).sum();
        let opened = self.opened.clone();
        let scrub = move || {
            words(&mut answer).into_iter().for_each(|text| opened.scrub(text));
            answer
        };
        if bytes <= Scrubber::EVENT_LOOP_BYTES {
            return Ok(scrub());
        }
        tokio::task::spawn_blocking(scrub).await.map_err(|error| error.to_string())
    }
}

fn texts<'a>(messages: impl Iterator<Item = &'a mut Message>) -> Vec<&'a mut String> {
    messages.flat_map(|message| &mut message.parts).flat_map(|part| &mut part.text).collect()
}

fn end_unless_busy(slot: &Slot) {
    if let Ok(mut slot) = slot.try_lock() {
        *slot = None;
    }
}
