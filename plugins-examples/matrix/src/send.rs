//! Sending. A text has no `format`, and always has `m.mentions`, so that `@room` in it alerts nobody.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use plugpen_sdk::http::{Method, StatusCode};
use plugpen_sdk::im::{Identity, Media, OutgoingMedia, OutgoingText, Receipt};
use plugpen_sdk::{Context, Error, Result, ensure};
use serde_json::{Value, json};

use crate::api::{self, Api, Refusal};
use crate::event::{MESSAGE, REPLACE, THREAD};
use crate::room::ENCRYPTION;

pub fn text(api: &Api, message: &OutgoingText) -> Receipt {
    deliver(api, &message.identity, || Ok(text_content(message)))
}

fn text_content(message: &OutgoingText) -> Value {
    let mentions = json!({"user_ids": message.mention_ids});
    let content = json!({"msgtype": "m.text", "body": message.text, "m.mentions": mentions});
    match &message.message_id {
        None => placed(content, &message.identity, message.reply_to_message_id.as_deref()),
        Some(id) => json!({
            "msgtype": "m.text",
            "body": format!("* {}", message.text),
            "m.mentions": {},
            "m.new_content": content,
            "m.relates_to": {"rel_type": REPLACE, "event_id": id},
        }),
    }
}

pub fn media(api: &Api, message: &OutgoingMedia) -> Receipt {
    let Media { name, media_type, bytes } = &message.media;
    deliver(api, &message.identity, || {
        let uploaded =
            api::send(Method::POST, &api.url("media/v3/upload", &[]), media_type, bytes)?;
        let content = json!({
            "msgtype": match &*message.kind {
                "image" => "m.image",
                "audio" | "voice" => "m.audio",
                "video" => "m.video",
                _ => "m.file",
            },
            "body": name,
            "url": uploaded["content_uri"].as_str().context("the upload got no address")?,
            "info": {"mimetype": media_type, "size": bytes.len()},
            "m.mentions": {},
        });
        Ok(placed(content, &message.identity, None))
    })
}

/// Puts `content` in its thread, and under the message that it answers.
fn placed(mut content: Value, identity: &Identity, reply_to: Option<&str>) -> Value {
    content["m.relates_to"] = match (identity.topic(), reply_to) {
        (None, None) => return content,
        (None, Some(id)) => json!({"m.in_reply_to": {"event_id": id}}),
        (Some(root), _) => json!({
            "rel_type": THREAD,
            "event_id": root,
            "is_falling_back": reply_to.is_none(),
            "m.in_reply_to": {"event_id": reply_to.unwrap_or(root)},
        }),
    };
    content
}

fn deliver(api: &Api, to: &Identity, content: impl FnOnce() -> Result<Value>) -> Receipt {
    let content = match ensure_unencrypted(api, &to.chat_id).and_then(|()| content()) {
        Ok(content) => content.to_string(),
        Err(error) => return refused(&error),
    };
    // A server takes a repeated transaction id for a repeat of the message.
    let transaction = format!("{:x}", RandomState::new().hash_one(SystemTime::now()));
    let url = api.url("client/v3/rooms/{}/send/{}/{}", &[&to.chat_id, MESSAGE, &transaction]);
    match api::send(Method::PUT, &url, "application/json", content.as_bytes()) {
        Ok(sent) => match sent["event_id"].as_str() {
            Some(id) => Receipt::delivered([id.into()]),
            None => Receipt::unknown("the homeserver's answer names no event"),
        },
        Err(error) => match error.downcast_ref::<Refusal>() {
            Some(refusal) if refusal.status.is_client_error() => refused(&error),
            _ => Receipt::unanswered(&error),
        },
    }
}

/// A server would take plain text in an encrypted room, whose members expect that it cannot read them.
fn ensure_unencrypted(api: &Api, room_id: &str) -> Result<()> {
    let url = api.url("client/v3/rooms/{}/state/{}/", &[room_id, ENCRYPTION]);
    let is_plain = api::find::<Value>(url, &[])?.is_none();
    ensure!(is_plain, "the room is encrypted, which this adapter does not support. Use another");
    Ok(())
}

fn refused(error: &Error) -> Receipt {
    let detail = format!("{error:#}");
    match error.downcast_ref() {
        Some(&Refusal { status: StatusCode::TOO_MANY_REQUESTS, pause: Some(pause), .. }) => {
            Receipt::rate_limited(detail, pause)
        }
        _ => Receipt::failed(detail),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_joins_its_thread_and_an_edit_names_only_its_original() {
        let mut message = OutgoingText {
            identity: Identity { topic_id: "$root".into(), ..Identity::new("!room", "@ann") },
            text: "new".into(),
            code: "answer".into(),
            message_id: None,
            reply_to_message_id: None,
            mention_ids: Vec::new(),
            buttons: Vec::new(),
        };
        let relation = &text_content(&message)["m.relates_to"];
        assert_eq!([&relation["rel_type"], &relation["event_id"]], [THREAD, "$root"]);
        assert_eq!(relation["is_falling_back"], true);

        message.message_id = Some("$old".into());
        let edit = text_content(&message);
        assert_eq!(edit["m.relates_to"], json!({"rel_type": REPLACE, "event_id": "$old"}));
        assert_eq!(edit["m.new_content"]["body"], "new");
    }
}
