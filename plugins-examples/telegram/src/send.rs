//! Sending. Nothing has a `parse_mode`, so Telegram finds no markup in a text.

use plugpen_sdk::http::Form;
use plugpen_sdk::im::{Identity, Media, OutgoingMedia, OutgoingText, Receipt};
use plugpen_sdk::{Context, Result};
use serde_json::{Map, Value, json};

use crate::api::{Api, Refusal};

const MAX_BUTTON_BYTES: usize = 64;

pub fn text(api: &Api, message: &OutgoingText) -> Receipt {
    if message.buttons.iter().any(|button| button.id.len() > MAX_BUTTON_BYTES) {
        return Receipt::unsupported("a button whose id has over 64 bytes");
    }
    let method = if message.message_id.is_some() { "editMessageText" } else { "sendMessage" };
    match text_parameters(message) {
        Ok(parameters) => receipt(api.call(method, &parameters)),
        Err(error) => Receipt::failed(error.to_string()),
    }
}

fn text_parameters(message: &OutgoingText) -> Result<Value> {
    let mut parameters = Value::Object(place(&message.identity)?);
    let (mut text, mut entities) = (String::new(), Vec::new());
    for id in &message.mention_ids {
        let user = json!({"id": number(id)?});
        let (offset, length) = (text.len(), id.len() + 1);
        entities.push(
            json!({"type": "text_mention", "offset": offset, "length": length, "user": user}),
        );
        text += &format!("@{id} ");
    }
    parameters["text"] = (text + &message.text).into();
    parameters["entities"] = entities.into();
    // For a preview Telegram would fetch the address, which could carry data out of the chat.
    parameters["link_preview_options"] = json!({"is_disabled": true});
    if let Some(id) = &message.message_id {
        parameters["message_id"] = number(id)?.into();
    } else if let Some(id) = &message.reply_to_message_id {
        parameters["reply_parameters"] = json!({"message_id": number(id)?});
    }
    if !message.buttons.is_empty() {
        let rows =
            message.buttons.iter().map(|it| json!([{"text": it.label, "callback_data": it.id}]));
        parameters["reply_markup"] = json!({"inline_keyboard": rows.collect::<Value>()});
    }
    Ok(parameters)
}

pub fn media(api: &Api, message: &OutgoingMedia) -> Receipt {
    let (method, field) = match &*message.kind {
        "image" => ("sendPhoto", "photo"),
        "voice" => ("sendVoice", "voice"),
        "audio" => ("sendAudio", "audio"),
        "video" => ("sendVideo", "video"),
        _ => ("sendDocument", "document"),
    };
    let place = match place(&message.identity) {
        Ok(place) => place,
        Err(error) => return Receipt::failed(error.to_string()),
    };
    let (mut form, Media { name, media_type, bytes }) = (Form::default(), &message.media);
    place.iter().for_each(|(key, number)| form.text(key, number));
    form.file(field, name, media_type, bytes);
    let (content_type, body) = form.finish();
    receipt(api.upload(method, &content_type, &body))
}

fn place(identity: &Identity) -> Result<Map<String, Value>> {
    let ids = [("chat_id", Some(&*identity.chat_id)), ("message_thread_id", identity.topic())];
    let given = ids.into_iter().filter_map(|(key, id)| Some((key, id?)));
    given.map(|(key, id)| Ok((key.into(), number(id)?.into()))).collect()
}

fn number(id: &str) -> Result<i64> {
    id.parse().with_context(|| format!("`{id}` is not one of Telegram's ids, which are numbers"))
}

fn receipt(answer: Result<Value>) -> Receipt {
    let error = match answer {
        Ok(sent) => {
            return Receipt::delivered(sent["message_id"].as_i64().map(|id| id.to_string()));
        }
        Err(error) => error,
    };
    match error.downcast_ref::<Refusal>().filter(|it| it.status.is_client_error()) {
        Some(&Refusal { pause: Some(pause), .. }) => {
            Receipt::rate_limited(error.to_string(), pause)
        }
        Some(_) => Receipt::failed(error.to_string()),
        None => Receipt::unanswered(&error),
    }
}

#[cfg(test)]
mod tests {
    use plugpen_sdk::im::{Button, Delivery};

    use super::*;

    #[test]
    fn an_edit_keeps_its_buttons_unless_one_cannot_be_sent() {
        let mut message = OutgoingText {
            identity: Identity { topic_id: "40".into(), ..Identity::new("-5", "7") },
            text: "Run it?".into(),
            code: "approval".into(),
            message_id: Some("3".into()),
            reply_to_message_id: None,
            mention_ids: Vec::new(),
            buttons: vec![Button { id: "yes".into(), label: "Allow".into() }],
        };
        let parameters = text_parameters(&message).unwrap();
        assert_eq!([&parameters["message_id"], &parameters["message_thread_id"]], [3, 40]);
        let keyboard = json!([[{"text": "Allow", "callback_data": "yes"}]]);
        assert_eq!(parameters["reply_markup"]["inline_keyboard"], keyboard);

        message.buttons[0].id = "é".repeat(33);
        let api = Api::new("https://bots.test").unwrap();
        assert_eq!(text(&api, &message).status, Delivery::Unsupported);
    }
}
