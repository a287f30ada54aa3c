//! A room's or a thread's past, the newest first.

use plugpen_sdk::Result;
use plugpen_sdk::im::{Coverage, HistoryEnd, HistoryPage, HistoryRequest, Identity, NO_TOPIC};
use serde::Deserialize;
use serde_json::json;

use crate::api::{self, Api};
use crate::event::{Events, MESSAGE, REPLACE, RoomEvent, STICKER, THREAD};

#[derive(Default, Deserialize)]
pub struct Page {
    pub chunk: Events,
    #[serde(alias = "next_batch")]
    pub end: Option<String>,
}

pub fn page(api: &Api, request: &HistoryRequest) -> Result<HistoryPage> {
    let HistoryRequest { chat_id, topic_id, cursor, limit } = request;
    let (limit, filter) = (limit.to_string(), json!({"types": [MESSAGE, STICKER]}).to_string());
    let mut query = vec![("dir", "b"), ("limit", &limit)];
    query.extend(cursor.as_deref().map(|cursor| ("from", cursor)));
    let url = if topic_id == NO_TOPIC {
        query.push(("filter", &filter));
        api.url("client/v3/rooms/{}/messages", &[chat_id])
    } else {
        api.url("client/v1/rooms/{}/relations/{}/{}", &[chat_id, topic_id, THREAD])
    };
    let (me, Page { chunk, end }) = (api.user_id()?, api::get(url, &query)?);
    let events = chunk.iter().filter(|it| it.topic() == topic_id && it.related(REPLACE).is_none());
    let messages = events.filter_map(|mut event| {
        let latest = event.unsigned.relations.take().and_then(|it| it.latest_edit);
        if let Some(edit) = latest.and_then(|raw| RoomEvent::parse(&raw)) {
            event.apply(edit);
        }
        let identity = Identity::new(chat_id, &event.sender);
        Some(event.into_message(Identity { topic_id: topic_id.clone(), ..identity }, &me)?.0)
    });
    Ok(HistoryPage {
        messages: messages.take(request.limit as usize).collect(),
        newest_first: true,
        // A room may hide what was said before the account joined.
        coverage: Coverage::Unknown,
        end: if end.is_some() { HistoryEnd::More } else { HistoryEnd::Reached },
        next_cursor: end,
    })
}
