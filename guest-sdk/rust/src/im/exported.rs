//! What the host asks of a plugin's adapters, answered from the [`Adapter`] trait.
#![allow(missing_docs, reason = "only the macros use these")]

use std::cell::RefCell;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    Account, Adapter, Batch, Definition, Happening, HistoryPage, HistoryRequest, Identity, Message,
    OutgoingMedia, OutgoingText, Receipt,
};
use crate::settings;
use crate::text::fitting;

const MAX_TARGETS: usize = 1000;
/// For a title, a name or a receipt's detail.
const MAX_LABEL: usize = 4096;
const MAX_HISTORY_TEXT: usize = 16_384;
const MAX_HISTORY_MEDIA: usize = 4;

/// What `export!` records about an adapter.
pub struct Registration {
    id: &'static str,
    definition: fn() -> Definition,
    open: fn() -> Result<Box<dyn Opened>>,
}

impl Registration {
    pub const fn of<A: Adapter>() -> Self {
        Self { id: A::ID, definition: A::definition, open: || Ok(Box::new(A::open()?)) }
    }
}

/// An [`Adapter`] of any type.
trait Opened {
    fn start(&mut self) -> Result<Account>;
    fn receive(&mut self, cursor: Option<&str>) -> Result<Batch>;
    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt>;
    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt>;
    fn answer_callback(&mut self, query_id: &str) -> Result<()>;
    fn read_history(&mut self, request: HistoryRequest) -> Result<Option<HistoryPage>>;
}

impl<A: Adapter> Opened for A {
    fn start(&mut self) -> Result<Account> {
        Adapter::start(self)
    }

    fn receive(&mut self, cursor: Option<&str>) -> Result<Batch> {
        Adapter::receive(self, cursor)
    }

    fn send_text(&mut self, message: OutgoingText) -> Result<Receipt> {
        Adapter::send_text(self, message)
    }

    fn send_media(&mut self, message: OutgoingMedia) -> Result<Receipt> {
        Adapter::send_media(self, message)
    }

    fn answer_callback(&mut self, query_id: &str) -> Result<()> {
        Adapter::answer_callback(self, query_id)
    }

    fn read_history(&mut self, request: HistoryRequest) -> Result<Option<HistoryPage>> {
        Adapter::read_history(self, request)
    }
}

thread_local! {
    /// The host gives an instance only ever one adapter.
    static OPENED: RefCell<Option<Box<dyn Opened>>> = const { RefCell::new(None) };
}

/// What `export!` records about a plugin's adapters.
pub struct Adapters(pub &'static [Registration]);

impl Adapters {
    /// The definitions for the manifest, as JSON. It panics as a tool's does.
    pub fn describe(&self, settings_schema: Option<fn() -> Value>) -> String {
        let adapters = self.0.iter().map(|adapter| (adapter.definition)().into_json(adapter.id));
        settings::beside(json!({ "imAdapters": adapters.collect::<Value>() }), settings_schema)
    }

    pub fn start(&self, id: &str) -> Result<Account, String> {
        let mut account = self.with(id, |adapter| adapter.start())?;
        account.targets.truncate(MAX_TARGETS);
        account.targets.iter_mut().for_each(fit_identity);
        Ok(account)
    }

    pub fn receive(&self, id: &str, cursor: Option<&str>) -> Result<Batch, String> {
        let mut batch = self.with(id, |adapter| adapter.receive(cursor))?;
        for event in &mut batch.events {
            fit_identity(match &mut event.happening {
                Happening::Message(message) => &mut message.identity,
                Happening::Callback(callback) => &mut callback.identity,
            });
        }
        Ok(batch)
    }

    pub fn send_text(&self, id: &str, message: OutgoingText) -> Result<Receipt, String> {
        self.send(id, |adapter| adapter.send_text(message))
    }

    pub fn send_media(&self, id: &str, message: OutgoingMedia) -> Result<Receipt, String> {
        self.send(id, |adapter| adapter.send_media(message))
    }

    pub fn answer_callback(&self, id: &str, query_id: &str) -> Result<(), String> {
        self.with(id, |adapter| adapter.answer_callback(query_id))
    }

    pub fn read_history(
        &self,
        id: &str,
        request: HistoryRequest,
    ) -> Result<Option<HistoryPage>, String> {
        let mut page = self.with(id, |adapter| adapter.read_history(request))?;
        page.iter_mut().flat_map(|page| &mut page.messages).for_each(fit_for_history);
        Ok(page)
    }

    fn send(
        &self,
        id: &str,
        step: impl FnOnce(&mut dyn Opened) -> Result<Receipt>,
    ) -> Result<Receipt, String> {
        // An adapter that cannot be opened has surely sent nothing.
        let mut receipt = match self.with(id, |_| Ok(())) {
            Ok(()) => self.with(id, step)?,
            Err(error) => Receipt::failed(error),
        };
        fit(&mut receipt.detail, MAX_LABEL);
        Ok(receipt)
    }

    fn with<T>(
        &self,
        id: &str,
        step: impl FnOnce(&mut dyn Opened) -> Result<T>,
    ) -> Result<T, String> {
        let result = OPENED.with_borrow_mut(|slot| match slot {
            Some(adapter) => step(&mut **adapter),
            None => {
                let registration = self.0.iter().find(|it| it.id == id).with_context(|| {
                    format!("the component has no adapter `{id}`, so its manifest is out of date")
                })?;
                step(&mut **slot.insert((registration.open)()?))
            }
        });
        result.map_err(|error| format!("{error:#}"))
    }
}

fn fit(text: &mut Option<String>, units: usize) {
    if let Some(text) = text {
        text.truncate(fitting(text, units));
    }
}

fn fit_identity(identity: &mut Identity) {
    for label in [&mut identity.chat_title, &mut identity.sender_name, &mut identity.topic_title] {
        fit(label, MAX_LABEL);
    }
}

fn fit_for_history(message: &mut Message) {
    fit_identity(&mut message.identity);
    let (mut units, mut files) = (MAX_HISTORY_TEXT, 0);
    message.parts.retain_mut(|part| {
        fit(&mut part.text, units);
        units -= part.text.as_ref().map_or(0, |text| text.encode_utf16().count());
        match &mut part.media {
            Some(media) => {
                media.bytes = Vec::new();
                files += 1;
                files <= MAX_HISTORY_MEDIA
            }
            None => part.text.as_ref().is_some_and(|text| !text.is_empty()),
        }
    });
}
