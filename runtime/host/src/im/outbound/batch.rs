//! Sends a request's messages in order. Each is on record as pending before any of it leaves, so
//! that whatever then happens, the same request id never sends it again.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::json;
use tokio::sync::oneshot;

use super::{Fate, Item, MessageReceipt, Sending};
use crate::error::{Error, Result};
use crate::im::files::Folder;
use crate::im::store::RequestKey;
use crate::im::{Binding, Hub};
use crate::package::Digest;

type Receipts = Vec<MessageReceipt>;

impl Sending {
    pub(super) fn key(&self) -> Option<RequestKey> {
        let request = self.request_id.clone()?;
        let payload = json!([self.channels, self.items]).to_string();
        Some(RequestKey {
            request,
            owner: self.owner.clone(),
            session: self.session.clone(),
            payload: Digest::of(payload.as_bytes()).to_string(),
        })
    }
}

impl Hub {
    /// Dropping the future cancels the messages that have not been started on.
    pub(in crate::im) async fn send(self: &Arc<Self>, sending: Sending) -> Result<Receipts> {
        let key = sending.key();
        if let Some(earlier) = self.earlier(key.clone(), None).await? {
            return Ok(earlier);
        }
        let select = || -> Result<Vec<Binding>> {
            let chats = self.host.0.chats()?;
            Ok(chats.select(&sending.session, &sending.channels)?.into_iter().cloned().collect())
        };
        let bindings = select()?;
        // A request that could go nowhere must not use up its id.
        let reaching = bindings.iter().map(|it| Box::pin(self.reach(it, sending.patience)));
        futures_util::future::select_ok(reaching)
            .await
            .map_err(|why| Error::Invalid(format!("nothing was sent, as {why}")))?;
        // The adapter's first start may have given them their account.
        let bindings = select()?;
        let under_way = self.sends.subscribe();
        let (hub, (mut answer, answered)) = (self.clone(), oneshot::channel());
        // A task of its own, so that a message which has left gets its receipt.
        tokio::spawn(async move {
            let receipts = hub.send_each(&sending, key, &bindings, &mut answer).await;
            answer.send(receipts).ok();
            drop(under_way);
        });
        answered.await.map_err(|_| Error::Invalid("the daemon stopped during the send".into()))?
    }

    /// Unless there is an earlier send, `claim` is stored in the same step.
    async fn earlier(
        &self,
        key: Option<RequestKey>,
        claim: Option<Receipts>,
    ) -> Result<Option<Receipts>> {
        let Some(key) = key else { return Ok(None) };
        let finding = self.store.with(move |store| match (store.earlier_send(&key)?, claim) {
            (None, Some(claim)) => store.save_send(&key, &claim).map(|()| None),
            (earlier, _) => Ok(earlier),
        });
        finding.await
    }

    async fn send_each(
        &self,
        sending: &Sending,
        key: Option<RequestKey>,
        bindings: &[Binding],
        caller: &mut oneshot::Sender<Result<Receipts>>,
    ) -> Result<Receipts> {
        // Nothing is sent that could not be recorded.
        self.host.0.audit.prepare()?;
        let folder = Folder::of(&self.host.0.home, &sending.session);
        let mut receipts: Vec<_> = sending
            .items
            .iter()
            .enumerate()
            .map(|(index, it)| unsent(index, it, &folder))
            .collect();
        if let Some(earlier) = self.earlier(key.clone(), Some(receipts.clone())).await? {
            return Ok(earlier);
        }
        for (index, item) in sending.items.iter().enumerate() {
            let deliveries = bindings.iter().map(|binding| self.deliver(binding, sending, item));
            receipts[index].settle(join_all(deliveries).await);
            let (has_arrived, rest) =
                (receipts[index].delivery == Fate::Delivered, &mut receipts[index + 1..]);
            let goes_on = has_arrived && !caller.is_closed();
            match rest {
                [next, ..] if goes_on => next.delivery = Fate::Pending,
                rest if has_arrived => rest.iter_mut().for_each(|it| it.delivery = Fate::Cancelled),
                _ => {}
            }
            if let Some((key, receipts)) = key.clone().map(|key| (key, receipts.clone())) {
                self.store.with(move |store| store.save_send(&key, &receipts)).await?;
            }
            if !goes_on {
                break;
            }
        }
        Ok(receipts)
    }
}

fn unsent(index: usize, item: &Item, folder: &Folder) -> MessageReceipt {
    let attachments = item.files.iter().map(|(file, _)| {
        let path = file.id.as_ref().map(|id| folder.0.join(id).to_string_lossy().into_owned());
        json!({"blob_id": file.id, "path": path, "title": file.name, "mime_type": file.media_type, "size": file.size})
    });
    MessageReceipt {
        index: Some(index),
        message_id: hex::encode(crate::home::random::<12>()),
        delivery: if index == 0 { Fate::Pending } else { Fate::NotSent },
        delivered_to: Vec::new(),
        channels: Vec::new(),
        attachments: attachments.collect(),
        deduplicated: false,
    }
}
