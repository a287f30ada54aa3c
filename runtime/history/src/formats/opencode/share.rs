//! A shared session, which is one flat array of its pieces.

use std::collections::HashMap;

use serde_json::Value;

use super::message::Message;
use super::no_export;
use crate::Losses;
use crate::error::{Result, refuse};
use crate::formats::fields::take;
use crate::losses::Lost;

const FIX: &str = "save the whole share again";

/// The session, and its messages with their parts.
pub(super) fn gather(items: Vec<Value>, losses: &mut Losses) -> Result<(Value, Vec<Message>)> {
    let (mut sessions, mut infos, mut parts) = (Vec::new(), Vec::new(), Vec::new());
    for mut item in items {
        let data = take(&mut item, "data");
        match item["type"].as_str() {
            Some("session") if data.is_object() => sessions.push(data),
            Some("message") if data.is_object() => infos.push(data),
            Some("part") if data.is_object() => parts.push(data),
            Some("session_diff" | "model") => losses.lose(Lost::STATE, 1),
            _ => losses.lose(Lost::UNKNOWN_RECORD, 1),
        }
    }
    let session = match <[_; 1]>::try_from(latest(sessions, losses).0) {
        Ok([session]) => session,
        Err(all) if !all.is_empty() => {
            refuse!("it holds several sessions; give each a file of its own")
        }
        Err(_) if infos.is_empty() && parts.is_empty() => return Err(no_export()),
        Err(_) => refuse!("it is a share with no `session`; {FIX}"),
    };
    if infos.is_empty() {
        refuse!("it is a share with no `message`; {FIX}");
    }
    let (infos, places) = latest(infos, losses);
    let mut messages: Vec<_> =
        infos.into_iter().map(|info| Message { info, parts: Vec::new() }).collect();
    for part in latest(parts, losses).0 {
        match part["messageID"].as_str().and_then(|id| places.get(id)) {
            Some(place) => messages[*place].parts.push(part),
            None => refuse!("it has a part of a message that it does not have; {FIX}"),
        }
    }
    Ok((session, messages))
}

/// The last copy of each piece in the place of its first, and those places by id.
fn latest(copies: Vec<Value>, losses: &mut Losses) -> (Vec<Value>, HashMap<String, usize>) {
    let (mut pieces, mut places) = (Vec::new(), HashMap::new());
    for copy in copies {
        let place = copy["id"].as_str().map(|id| *places.entry(id.into()).or_insert(pieces.len()));
        match place.and_then(|place| pieces.get_mut(place)) {
            Some(earlier) => {
                *earlier = copy;
                losses.lose(Lost::DUPLICATE, 1);
            }
            None => pieces.push(copy),
        }
    }
    (pieces, places)
}
