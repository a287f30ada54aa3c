//! The one contract for adapters. A component's and a Node entry's answers are both checked here.

mod backend;
mod check;
mod component;
mod kiki;
mod node;

use std::sync::Arc;

use plugpen_manifest::kiki::ImAdapter;
use plugpen_sandbox::im::{
    Account, Delivery, Event, HistoryPage, HistoryRequest, Identity, OutgoingMedia, OutgoingText,
    Receipt, Report, Trouble,
};

use self::backend::{Arrival, Backend};
pub(crate) use self::node::BYTES_METHOD;
use crate::Host;
use crate::catalogue::Entry;
use crate::daemon::Apps;
use crate::error::Result;

pub(super) struct Adapter {
    pub definition: ImAdapter,
    backend: Arc<dyn Backend>,
}

/// What one wait brought, with all that breaks the contract set apart.
#[derive(Default)]
pub(super) struct Received {
    pub events: Vec<Event>,
    pub reports: Vec<Report>,
    pub refused: Vec<Refused>,
    pub cursor: Option<String>,
    /// For the next [`Adapter::receive`].
    pub refusals: Vec<Option<String>>,
}

pub(super) struct Refused {
    pub event_id: Option<String>,
    pub code: Trouble,
    pub reason: String,
}

/// One thing to send.
#[derive(Clone)]
pub(super) enum Piece {
    Text(OutgoingText),
    Media(OutgoingMedia),
}

impl Piece {
    pub fn place(&self) -> &Identity {
        match self {
            Self::Text(text) => &text.identity,
            Self::Media(media) => &media.identity,
        }
    }
}

impl Adapter {
    pub async fn open(
        host: &Host,
        apps: &Apps,
        entry: &Entry,
        definition: &ImAdapter,
    ) -> Result<Self> {
        let backend = match entry.node() {
            Some(_) => node::open(host, apps, entry, definition).await?,
            None => component::open(host, entry, definition).await?,
        };
        Ok(Self { definition: definition.clone(), backend })
    }

    pub async fn start(&self, cursor: Option<&str>) -> Result<Account, String> {
        let account = self.backend.start(cursor).await?;
        check::account(&account).map(|()| account).map_err(breach)
    }

    /// Acknowledges the last events, and waits for more. An outbound adapter only ever fails here.
    pub async fn receive(
        &self,
        cursor: Option<&str>,
        refusals: Vec<Option<String>>,
    ) -> Result<Received, String> {
        if !self.definition.inbound {
            return Err(self.backend.ended().await);
        }
        let arrivals = self.backend.receive(cursor, refusals).await?;
        check::arrivals(&arrivals).map_err(breach)?;
        let mut received =
            Received { reports: arrivals.reports, cursor: arrivals.cursor, ..Received::default() };
        let (mut highest, mut is_held) = (cursor.and_then(|it| it.parse::<u64>().ok()), false);
        for Arrival { event, offset } in arrivals.events {
            let event = event.map_err(|reason| {
                let is_large = reason.starts_with(kiki::OVERSIZED);
                let code =
                    if is_large { Trouble::MessageTooLarge } else { Trouble::AdmissionFailed };
                Refused { event_id: None, code, reason }
            });
            match event.and_then(|event| self.checked(event)) {
                Ok(event) => {
                    received.events.push(event);
                    received.refusals.push(None);
                    if !is_held && offset > highest {
                        (highest, received.cursor) = (offset, offset.map(|it| it.to_string()));
                    }
                }
                Err(refused) => {
                    // The adapter has not heard of this yet, and may want to give it again.
                    is_held |= refused.code == Trouble::AdmissionFailed;
                    received.refusals.push(Some(refused.reason.clone()));
                    received.refused.push(refused);
                }
            }
        }
        Ok(received)
    }

    fn checked(&self, event: Event) -> Result<Event, Refused> {
        let most = self.definition.max_inbound_bytes.get() as usize;
        let size = check::size(&event, most).map_err(|reason| (Trouble::MessageTooLarge, reason));
        match size.and(check::event(&event).map_err(|reason| (Trouble::AdmissionFailed, reason))) {
            Ok(()) => Ok(event),
            Err((code, reason)) => Err(Refused {
                event_id: Some(event.event_id),
                code,
                reason: format!("the whole message was refused, as {}", breach(reason)),
            }),
        }
    }

    /// An agent may have read the adapter's token, which neither the adapter nor the chat may get.
    pub fn scrub(&self, text: String) -> String {
        self.backend.scrub(text)
    }

    /// Whatever goes wrong, the platform may have taken it.
    pub async fn send(&self, piece: Piece) -> Receipt {
        let answer = match piece {
            Piece::Text(message) => self.backend.send_text(message).await,
            Piece::Media(message) => self.backend.send_media(message).await,
        };
        let checked = answer.and_then(|it| check::receipt(&it).map(|()| it).map_err(breach));
        checked.unwrap_or_else(|reason| receipt(Delivery::Unknown, reason))
    }

    pub async fn answer_callback(&self, query_id: String) -> Result<(), String> {
        self.backend.answer_callback(query_id).await
    }

    /// `None` if it cannot.
    pub async fn read_history(
        &self,
        request: HistoryRequest,
    ) -> Result<Option<HistoryPage>, String> {
        if !self.definition.inbound || self.definition.supports_history != Some(true) {
            return Ok(None);
        }
        let page = self.backend.read_history(request.clone()).await?;
        page.iter().try_for_each(|page| check::history(page, &request)).map_err(breach)?;
        Ok(page)
    }

    pub async fn stop(&self) {
        self.backend.stop().await;
    }
}

pub(super) fn receipt(status: Delivery, detail: String) -> Receipt {
    let (message_ids, unsupported, retry_after_ms) = Default::default();
    Receipt { status, detail: Some(detail), message_ids, unsupported, retry_after_ms }
}

fn breach(problem: String) -> String {
    format!("the adapter {problem}")
}
