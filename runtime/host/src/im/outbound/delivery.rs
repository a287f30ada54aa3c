//! Sends one message to one chat: in its turn, at the adapter's pace, and only while it is bound.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use plugpen_sandbox::im::{Delivery, Identity, Media, OutgoingMedia, PartKind, Receipt};
use tokio::time::{Instant, timeout_at};

use super::{ChannelReceipt, Item, PATIENCE, Sending, pieces};
use crate::error::{Error, Result};
use crate::im::adapter::{Piece, receipt};
use crate::im::files::{open_file, read_attachment};
use crate::im::link::Live;
use crate::im::message::attachment_kind;
use crate::im::store::{Addition, Seen, Stage};
use crate::im::{AdapterId, Binding, ChatMessage, Hub, MessagePart};
use crate::{AuditRecord, Status};

const MAX_RETRIES: usize = 2;
const MAX_WAITING: usize = 1024;

/// When a chat may next be sent to. Whoever holds it has the chat's turn.
type Lane = Arc<tokio::sync::Mutex<Instant>>;

/// A queue for each chat, so that a slow or flooded one holds up no other.
#[derive(Default)]
pub(in crate::im) struct Lanes(Mutex<HashMap<(AdapterId, String), Lane>>);

impl Lanes {
    fn of(&self, binding: &Binding) -> Result<Lane> {
        let mut lanes = self.0.lock();
        let lane = lanes.entry((binding.via.clone(), binding.chat.clone()));
        let lane = lane.or_insert_with(|| Arc::new(Instant::now().into()));
        match Arc::strong_count(lane) {
            ..=MAX_WAITING => Ok(lane.clone()),
            _ => Err(Error::Invalid(format!("{MAX_WAITING} messages wait for this chat already"))),
        }
    }
}

impl Hub {
    /// The connection through which the chat is bound now.
    pub(in crate::im) async fn reach(
        &self,
        binding: &Binding,
        patience: Duration,
    ) -> Result<Live, String> {
        self.current(binding, patience).await.map(|(live, _)| live)
    }

    /// With the binding as it is now.
    async fn current(
        &self,
        binding: &Binding,
        patience: Duration,
    ) -> Result<(Live, Binding), String> {
        let live = self.link(&binding.via)?.live(patience).await?;
        let chats = self.host.0.chats().map_err(|error| error.to_string())?;
        let current = chats.bindings.iter().find(|it| binding.is_replaced_by(it));
        let current = current.ok_or("the chat is no longer bound")?;
        match [binding, current].iter().flat_map(|it| &it.account).all(|id| *id == live.account.id)
        {
            true => Ok((live, current.clone())),
            false => Err(format!("the chat was bound for another account of {}", binding.via)),
        }
    }

    pub(super) async fn deliver(
        &self,
        binding: &Binding,
        sending: &Sending,
        item: &Item,
    ) -> ChannelReceipt {
        let (began, mut receipts) = (Instant::now(), Vec::new());
        if let Err(error) = self.send_pieces(binding, sending, item, &mut receipts).await {
            receipts.push(receipt(Delivery::Failed, error.to_string()));
        }
        let receipt = ChannelReceipt::of(binding.channel(), receipts);
        let (tool, status) =
            (format!("im:{}", binding.via.adapter), format!("{:?}", receipt.status).to_lowercase());
        let cause = format!(
            "{} sent {} bytes of text and {} files to {}: {status}",
            sending.owner,
            item.text.len(),
            item.files.len(),
            binding.chat
        );
        let record = AuditRecord {
            duration_ms: began.elapsed().as_micros() as f64 / 1000.0,
            outcome: if receipt.status == Delivery::Delivered {
                Status::Ok
            } else {
                Status::Failed
            },
            ..AuditRecord::event(&binding.via.plugin, &tool, &sending.session, cause)
        };
        // The log could be written just before, and the receipt matters more than its failure.
        self.host.0.record(&record).ok();
        receipt
    }

    /// It stops at the first piece that may not have arrived, so that none is read out of context.
    async fn send_pieces(
        &self,
        binding: &Binding,
        sending: &Sending,
        item: &Item,
        receipts: &mut Vec<Receipt>,
    ) -> Result<()> {
        let lane = self.lanes.of(binding)?;
        let mut next = lane.lock().await;
        let (live, binding) = self.current(binding, PATIENCE).await.map_err(Error::Invalid)?;
        let (definition, account, binding) =
            (live.adapter.definition.clone(), live.account.clone(), &binding);
        let item = &Item { text: live.adapter.scrub(item.text.clone()), ..item.clone() };
        drop(live);
        receipts.extend(pieces::lacking(&definition, item));
        if !receipts.is_empty() {
            return Ok(());
        }
        let place = match &sending.place {
            Some(place) => place.clone(),
            None => self.place(binding, &account, item.reply_to.clone()).await?,
        };
        let mut texts = pieces::texts(&definition, item, &place, &sending.code).into_iter();
        let mut files = item.files.iter();
        loop {
            let (piece, part) = match (texts.next(), &mut files) {
                (Some(text), _) => {
                    let part = MessagePart {
                        kind: PartKind::Text,
                        text: Some(text.text.clone()),
                        file: None,
                    };
                    (Piece::Text(text), part)
                }
                (None, files) => {
                    let Some((file, chosen)) = files.next() else { return Ok(()) };
                    let kind = match pieces::kind(&definition, file, chosen.as_deref()) {
                        Ok(kind) => kind,
                        Err(receipt) => {
                            receipts.push(receipt);
                            continue;
                        }
                    };
                    let (session, id) =
                        (binding.session.clone(), file.id.clone().unwrap_or_default());
                    let bytes = self
                        .host
                        .on_own_thread(move |host| {
                            read_attachment(open_file(&host.0.home, &session, &id)?)
                        })
                        .await?;
                    let media = Media {
                        name: file.name.clone(),
                        media_type: file.media_type.clone(),
                        bytes,
                    };
                    let part = MessagePart {
                        kind: attachment_kind(&kind),
                        text: None,
                        file: Some(file.clone()),
                    };
                    (Piece::Media(OutgoingMedia { identity: place.clone(), kind, media }), part)
                }
            };
            let receipt = self.send_piece(binding, &piece, &mut next).await?;
            let (status, ids) = (receipt.status, receipt.message_ids.clone());
            receipts.push(receipt);
            match status {
                Delivery::Delivered | Delivery::Partial => {
                    self.record_own(binding, &account, &piece, part, ids).await
                }
                Delivery::Unsupported => {}
                Delivery::Failed | Delivery::Unknown => return Ok(()),
            }
        }
    }

    async fn send_piece(
        &self,
        binding: &Binding,
        piece: &Piece,
        next: &mut Instant,
    ) -> Result<Receipt> {
        let mut retries = 0..MAX_RETRIES;
        loop {
            if *next > Instant::now() {
                let link = self.link(&binding.via).map_err(Error::Invalid)?;
                timeout_at(*next, link.unwanted()).await.ok();
            }
            let (live, current) = self.current(binding, PATIENCE).await.map_err(Error::Invalid)?;
            if !current.has_place(piece.place()) {
                return Err(Error::Invalid("the topic is no longer bound".into()));
            }
            let mut receipt = live.adapter.send(piece.clone()).await;
            let interval = live.adapter.definition.min_send_interval_ms.unwrap_or(0).into();
            let pause = receipt.retry_after_ms.filter(|_| receipt.status == Delivery::Failed);
            *next = Instant::now() + Duration::from_millis(pause.unwrap_or(0).max(interval).into());
            if pause.is_none() || retries.next().is_none() {
                pause.inspect(|_| {
                    _ = receipt.detail.get_or_insert("the platform limits its rate".into())
                });
                return Ok(receipt);
            }
        }
    }

    /// So that the history has both sides, and a reply to it is known for one.
    async fn record_own(
        &self,
        binding: &Binding,
        account: &Seen,
        piece: &Piece,
        part: MessagePart,
        ids: Vec<String>,
    ) {
        let text = if let Piece::Text(text) = piece { Some(text) } else { None };
        let message = ChatMessage {
            edited: false,
            source_message_id: ids.into_iter().next(),
            identity: Identity {
                sender_id: account.id.clone(),
                sender_name: None,
                ..piece.place().clone()
            },
            parts: vec![part],
            is_self: true,
            timestamp: jiff::Timestamp::now().as_millisecond().try_into().ok(),
            mentioned: false,
            mention_ids: text.map(|text| text.mention_ids.clone()).unwrap_or_default(),
            reply_to_message_id: text.and_then(|text| text.reply_to_message_id.clone()),
            retracted: false,
        };
        let (channel, account) = (binding.channel(), account.clone());
        let recording = self.store.with(move |store| {
            let addition = Addition {
                channel: &channel,
                event: None,
                message: &message,
                stage: Stage::Recorded,
            };
            store.record(&account, |recorder| recorder.add(addition))
        });
        if let Err(error) = recording.await {
            self.log(
                &binding.via,
                &format!("a message that was sent is missing from the history: {error}"),
            );
        }
    }
}
