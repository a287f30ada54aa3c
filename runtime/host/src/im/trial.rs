//! One exchange with an adapter, outside the daemon, for a plugin's own tests.

use plugpen_sandbox::im::{Happening, Identity, OutgoingText};
use serde_json::{Value, json};

use super::ChatMessage;
use super::adapter::{Adapter, Piece, Received};
use crate::Host;
use crate::daemon::Apps;
use crate::error::{Error, Result};

/// An adapter may spend its first waits on finding where to begin.
const MAX_EMPTY_BATCHES: usize = 8;

impl Host {
    /// Sends `text` to `chat` through the adapter `name`, and gives the receipt.
    pub async fn try_sending(&self, name: &str, chat: &str, text: &str) -> Result<Value> {
        let adapter = self.open_alone(name).await?;
        let identity = json!({"chatId": chat, "senderId": chat, "topicId": "0"});
        let identity: Identity = serde_json::from_value(identity).map_err(invalid)?;
        let (message_id, reply_to_message_id, mention_ids, buttons) = Default::default();
        let message = OutgoingText {
            identity,
            text: text.into(),
            code: "message".into(),
            message_id,
            reply_to_message_id,
            mention_ids,
            buttons,
        };
        let receipt = adapter.send(Piece::Text(message)).await;
        adapter.stop().await;
        Ok(json!({
            "status": receipt.status,
            "messageIds": receipt.message_ids,
            "detail": receipt.detail,
        }))
    }

    /// Starts the adapter `name` at `cursor`, and gives the first batch that has events.
    pub async fn try_receiving(&self, name: &str, cursor: Option<&str>) -> Result<Value> {
        let adapter = self.open_alone(name).await?;
        let batch = first_batch(&adapter, cursor.map(String::from)).await;
        adapter.stop().await;
        batch
    }

    async fn open_alone(&self, name: &str) -> Result<Adapter> {
        let (id, catalogue) = (self.adapter_id(name)?, self.0.catalogue()?);
        let (entry, definition) = id.find(&catalogue)?;
        Adapter::open(self, &Apps::new(self.clone()), entry, definition).await
    }
}

async fn first_batch(adapter: &Adapter, mut cursor: Option<String>) -> Result<Value> {
    let account = adapter.start(cursor.as_deref()).await.map_err(invalid)?.account_id;
    for _ in 0..MAX_EMPTY_BATCHES {
        let Received { events, refused, cursor: next, .. } =
            adapter.receive(cursor.as_deref(), Vec::new()).await.map_err(invalid)?;
        cursor = next.or(cursor);
        if let Some(refused) = refused.first() {
            return Err(invalid(&refused.reason));
        }
        if !events.is_empty() {
            let events = events.into_iter().map(|event| describe(event.happening));
            let events = events.collect::<Result<Vec<_>>>()?;
            return Ok(json!({"account": account, "events": events, "cursor": cursor}));
        }
    }
    Err(invalid(format!("the adapter gave no event in {MAX_EMPTY_BATCHES} batches")))
}

fn describe(happening: Happening) -> Result<Value> {
    Ok(match happening {
        Happening::Callback(press) => json!({"identity": press.identity, "button": press.data}),
        Happening::Message(message) => {
            let message = ChatMessage::new(message, |_| Ok(None))?;
            let mut described = json!(message);
            described["text"] = message.text().into();
            described
        }
    })
}

fn invalid(cause: impl ToString) -> Error {
    Error::Invalid(cause.to_string())
}
