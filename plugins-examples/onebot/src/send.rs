//! Sending. A message is always an array of segments, so a CQ code in a text stays text.

use base64::prelude::{BASE64_STANDARD, Engine};
use plugpen_sdk::http::Url;
use plugpen_sdk::im::{OutgoingMedia, OutgoingText, Receipt};
use serde_json::{Value, json};

use crate::event::Chat;
use crate::link::Link;

pub fn text(server: &Url, message: &OutgoingText) -> Receipt {
    let reply = message.reply_to_message_id.iter().map(|id| segment("reply", "id", id));
    let mut segments: Vec<_> = reply.collect();
    for id in &message.mention_ids {
        // `all` would alert the whole group.
        if !id.parse::<u64>().is_ok_and(|number| number > 0) {
            return Receipt::failed(format!("`{id}` cannot be mentioned, as it is no QQ number"));
        }
        segments.extend([segment("at", "qq", id), segment("text", "text", " ")]);
    }
    segments.push(segment("text", "text", &message.text));
    deliver(server, &message.identity.chat_id, segments)
}

pub fn media(server: &Url, message: &OutgoingMedia) -> Receipt {
    let kind = match &*message.kind {
        "voice" | "audio" => "record",
        kind @ ("image" | "video") => kind,
        other => return Receipt::unsupported(other),
    };
    let mut file = String::from("base64://");
    BASE64_STANDARD.encode_string(&message.media.bytes, &mut file);
    deliver(server, &message.identity.chat_id, vec![segment(kind, "file", &file)])
}

fn segment(kind: &str, key: &str, value: &str) -> Value {
    json!({"type": kind, "data": {key: value}})
}

fn deliver(server: &Url, chat_id: &str, segments: Vec<Value>) -> Receipt {
    let mut params = match Chat::parse(chat_id) {
        Some(Chat::Private(id)) => json!({"message_type": "private", "user_id": id}),
        Some(Chat::Group(id)) => json!({"message_type": "group", "group_id": id}),
        None => return Receipt::failed("a chat's id must be private:NUMBER or group:NUMBER"),
    };
    params["message"] = segments.into();
    // A socket that was kept might have died unseen, which would leave the send in doubt.
    let answer = match Link::open(server) {
        Ok(mut link) => link.call("send_msg", params),
        Err(error) => return Receipt::failed(error.to_string()),
    };
    let answer = match answer {
        Ok(answer) => answer,
        Err(error) => return Receipt::unknown(error.to_string()),
    };
    let reason = answer["wording"].as_str().or(answer["message"].as_str()).unwrap_or_default();
    let detail = format!("the server answered with the code {}. {reason}", answer["retcode"]);
    match answer["retcode"].as_i64() {
        Some(0) => {
            Receipt::delivered(answer["data"]["message_id"].as_i64().map(|id| id.to_string()))
        }
        // These refuse the call itself. Any other code may stand for a timeout on the way to QQ.
        Some(1400 | 1401 | 1403 | 1404) => Receipt::failed(detail.trim_end()),
        _ => Receipt::unknown(detail.trim_end()),
    }
}
